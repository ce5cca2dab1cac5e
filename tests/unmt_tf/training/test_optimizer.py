import keras
import numpy as np
import tensorflow as tf

from tests.support.base import TestCase, compose
from unmt_tf.config.schema import Config, OptimizerConfig, TrainConfig
from unmt_tf.training.optimizers import Adam, Muon, orthogonalised
from unmt_tf.training.schedules import learning_rate, round_of, scheduled_values, value_at


def rates(steps, **optimizer):
    config = Config(optimizer=OptimizerConfig(**optimizer), train=TrainConfig(steps=steps))
    return np.array([learning_rate(config, step) for step in range(1, steps + 1)])


class ScheduleTest(TestCase):
    def test_the_rate_follows_vaswanis_formula(self):
        step = np.arange(1, 1001)
        expected = 2 * 128**-0.5 * np.minimum(step**-0.5, step * 100**-1.5)
        self.assertAllClose(rates(1000, warmup=100, scale=2), expected, atol=0)

    def test_the_cool_down_is_linear(self):
        ratio = rates(100, warmup=10, cooldown=0.2) / rates(100, warmup=10)
        self.assertAllClose(ratio, np.r_[np.ones(80), np.linspace(1, 0.05, 20)])

    def test_the_scale_can_cool_the_rate_down_and_raise_it_again(self):
        scale = ((0, 1), (0.5, 0), (0.5, 0.5))
        self.assertAllClose(rates(8, rate=0.1, scale=scale), [0.1, 0.075, 0.05, 0.025] + [0.05] * 4)

    @TestCase.cases(one=1, two=2, fifty=50)
    def test_a_short_run_still_reaches_the_peak(self, steps):
        self.assertAllClose(rates(steps, warmup=5000).max(), (128 * 5000) ** -0.5, atol=0)

    def test_lambda_is_constant_or_piecewise_linear_in_the_share_of_the_run(self):
        self.assertEqual(value_at(0.3, 7, 10), 0.3)
        annealed = [value_at(((0, 0), (0.5, 1)), step, 8) for step in range(1, 9)]
        self.assertAllClose(annealed, [0, 0.25, 0.5, 0.75, 1, 1, 1, 1])
        switched = [value_at(((0.5, 1), (0.5, 0)), step, 4) for step in range(1, 5)]
        self.assertAllClose(switched, [1, 1, 0, 0])

    def test_the_rate_of_rwths_recipe_is_constant(self):
        config = compose("rwth-online", "paper")
        self.assertEqual({learning_rate(config, step) for step in (1, 999, 500_000)}, {3e-4})

    def test_rounds_are_ten_steps_or_an_epoch(self):
        def rounds(recipe, steps):
            config = compose(recipe, values={"train.steps": steps})
            found = [round_of(config, step) for step in range(1, steps + 1)]
            self.assertTrue(all(step in steps for step, steps in enumerate(found, 1)))
            return list(map(len, dict.fromkeys(found)))

        self.assertEqual(rounds("rwth-online", 25), [10, 10, 5])
        self.assertEqual(rounds("rwth-batch", 800), [160] * 5)
        self.assertEqual(rounds("rwth-batch", 12), [3, 2, 3, 2, 2])
        self.assertEqual(rounds("rwth-batch", 2), [1, 1])

    def test_the_first_epoch_is_word_by_word_and_noise_stops_after_last_epoch(self):
        config = compose("rwth-batch", values={"train.steps": 12, "denoising.last_epoch": 4})
        values = [scheduled_values(config, step) for step in range(1, 13)]
        self.assertEqual([v["back_translation.word_by_word"] for v in values], [1] * 3 + [0] * 9)
        for key in ("noise", "denoising.weight"):
            self.assertEqual([scheduled[key] for scheduled in values], [1] * 10 + [0] * 2)


class AdamTest(TestCase):
    def test_adam_matches_numpy_and_a_skipped_update_leaves_no_trace(self):
        variable = keras.Variable(np.ones(3, np.float32))
        adam = Adam(OptimizerConfig(), [variable])
        expected, m, v = np.ones(3), 0, 0
        for t, gradient in enumerate(np.random.default_rng(0).normal(size=(5, 3)), 1):
            adam.apply([variable], [tf.constant(gradient, tf.float32)], 0.1, True)
            adam.apply([variable], [tf.fill([3], np.nan)], 0.1, False)
            m, v = 0.9 * m + 0.1 * gradient, 0.98 * v + 0.02 * gradient**2
            expected -= 0.1 * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.98**t)) + 1e-9)
            self.assertAllClose(variable.numpy(), expected, atol=1e-5)


class MuonTest(TestCase):
    @TestCase.cases(wide=(4, 9), tall=(9, 4))
    def test_singular_values_come_near_one_and_vectors_stay(self, shape):
        matrices = np.random.default_rng(0).normal(size=(3, *shape)).astype(np.float32) * 1e-4
        u, _, vt = np.linalg.svd(matrices, full_matrices=False)
        found = u.mT @ orthogonalised(tf.constant(matrices)).numpy() @ vt.mT
        self.assertAllInRange(np.diagonal(found, axis1=1, axis2=2), 0.65, 1.2)
        self.assertAllClose(found * (1 - np.eye(4)), np.zeros_like(found), atol=1e-4)

    def test_muon_matches_numpy_and_a_skipped_update_leaves_no_trace(self):
        def newton_schulz(matrix):
            u, s, vt = np.linalg.svd(matrix / np.linalg.norm(matrix), full_matrices=False)
            for _ in range(5):
                s = 3.4445 * s - 4.7750 * s**3 + 2.0315 * s**5
            return u * s @ vt

        shapes, rng = [(4, 2), (2, 3), (4, 2)], np.random.default_rng(0)
        variables = [keras.Variable(np.zeros(shape, np.float32)) for shape in shapes]
        muon = Muon(0.5, variables)
        expected, momenta = ([np.zeros(shape) for shape in shapes] for _ in range(2))
        for _ in range(3):
            gradients = [rng.normal(size=shape).astype(np.float32) for shape in shapes]
            muon.apply(variables, list(map(tf.constant, gradients)), 0.1, True)
            muon.apply(variables, [tf.fill(shape, np.nan) for shape in shapes], 0.1, False)
            for weights, momentum, gradient in zip(expected, momenta, gradients, strict=True):
                momentum[:] = 0.9 * momentum + gradient
                weights -= (
                    0.05 * max(weights.shape) ** 0.5 * newton_schulz(gradient + 0.9 * momentum)
                )
        self.assertAllClose([variable.numpy() for variable in variables], expected, atol=1e-4)
