"""A supervised model's shape and dropout follow its text and its time."""

from unittest import mock

from tests.support.base import TestCase, compose
from unmt_tf.api import sizing

CONFIG = compose("parallel", values={"data.parallel": ["pairs.tmx"]})


class SizingTest(TestCase):
    def fitted(self, fit, steps, tokens, explicit=()):
        with mock.patch.object(sizing, "_tokens", return_value=tokens):
            return fit(CONFIG.with_steps(steps), None, explicit).model

    @TestCase.cases(
        little_time=(5000, 10**8, (), (128, 2)),
        much_time=(100_000, 10**8, (), (192, 3)),
        little_text=(100_000, 10**5, (), (128, 2)),
        the_users_shape=(100_000, 10**8, ["model.layers"], (128, 2)),
    )
    def test_the_shape_grows_only_with_both(self, case):
        model = self.fitted(sizing.with_fitting_shape, *case[:3])
        self.assertEqual((model.width, model.layers), case[3])

    def test_dropout_rises_with_the_passes_unless_the_user_set_it(self):
        fit = sizing.with_fitting_dropout
        rates = [self.fitted(fit, steps, 10**6).dropout for steps in (1000, 5000, 20_000)]
        self.assertEqual(rates, [0, 0.1, 0.2])
        self.assertEqual(self.fitted(fit, 20_000, 10**6, ["model.dropout"]).dropout, 0)
