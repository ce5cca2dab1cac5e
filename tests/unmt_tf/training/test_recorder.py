"""The caveats that the recorder puts on a model's card. No model is trained or saved."""

from unittest import mock

from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.evaluation.caveats import FAILS, NO_BETTER, NOT_VALIDATED, SEEMS_NO_BETTER
from unmt_tf.storage.models import Card, write_card
from unmt_tf.training import recorder
from unmt_tf.training.checkpoints import Progress
from unmt_tf.training.step import LEFT_OUT, Report
from unmt_tf.training.validation import Validation

LOSES = f"{SEEMS_NO_BETTER} the untranslated source in aa-bb"


class CaveatTest(TestCase):
    def setUp(self):
        super().setUp()
        self.progress = Progress()

    def record(self, step, validation=None, report=None, **overrides):
        """Resumes a recorder just before `step`, and returns each card saved there, by folder."""
        config = toy.config(train__steps=9, train__validate_every=2, **overrides)
        progress = self.progress
        progress.step = step - 1
        with (
            mock.patch.object(recorder, "save_model") as save_model,
            mock.patch.object(recorder, "save_checkpoint"),
            mock.patch.object(recorder, "validate", return_value=validation),
        ):
            under_test = recorder.Recorder(
                self.folder, config, toy.prepared(), mock.Mock(), progress, validates=True
            )
            progress.step = step
            under_test.after_step(report)
            under_test.checkpoint()
        return {call.args[0].name: call.args[-1] for call in save_model.call_args_list}

    def test_losing_to_a_baseline_is_a_caveat_that_survives_a_resume_and_picks_no_model(self):
        with self.assertLogs("unmt_tf", "WARNING"):
            cards = self.record(2, Validation({"round_trip": {"x": 1}}, [], comparisons=[LOSES]))
        self.assertEqual(cards["best"].caveats, (LOSES,))
        self.assertEqual(self.record(3)["last"].caveats, (LOSES,))
        self.assertEmpty(self.record(4, Validation({"round_trip": {"x": 1}}, []))["best"].caveats)

    def test_weights_saved_before_the_first_validation_say_so(self):
        self.assertEqual(self.record(1)["last"].caveats, (NOT_VALIDATED,))
        cards = self.record(2, Validation({"round_trip": {"x": 1}}, []))
        self.assertEmpty(cards["best"].caveats + self.record(3)["last"].caveats)

    def test_skipping_much_text_is_a_caveat_that_survives_a_resume(self):
        with self.assertLogs("unmt_tf", "WARNING"):
            self.record(3, report=Report({LEFT_OUT: 0.25}, 1.0), train__log_every=1)
        (caveat,) = self.record(4, Validation({"round_trip": {"x": 1}}, []))["best"].caveats
        self.assertIn("skipped up to 25%", caveat)

    def test_a_continued_model_inherits_how_its_parent_was_trained_but_not_its_faults(self):
        config = toy.config()
        caveats = ("it had a dictionary", f"{NO_BETTER} its source", f"{FAILS}it repeats words")
        write_card(
            self.folder / "init", Card(config.model, config.search, 1, "luck", caveats, True)
        )
        inherited = self.record(1, train__init="parent")["last"].caveats
        self.assertEqual(inherited[0], caveats[0])
        self.assertNoCommonElements(inherited, caveats[1:])
