"""The loop's decisions, with the step and validation mocked."""

import shutil
import signal
from unittest import mock

from data_prep.common.files import read_json, write_json
from data_prep.vocabulary.codec import Codec
from data_prep.vocabulary.symbols import EOS
from tests.support import toy
from tests.support.base import TestCase
from tests.support.releases import FIXTURES
from unmt_tf.storage.models import read_card
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.learner import Learner
from unmt_tf.training.loop import Loop
from unmt_tf.training.step import Report
from unmt_tf.training.validation import Validation, validate
from unmt_tf.translation.tensorflow_backend import TensorFlowBackend
from unmt_tf.translation.translator import Translator


def either_language(ids, decode=Codec.decode):
    """A real model has only its output language's ids, and would copy by those."""
    return [token for codec in toy.prepared().pipeline.codecs for token in decode(codec, ids)]


class LoopTest(TestCase):
    def train(self, norms, validations=validate, losses=None, **overrides):
        steps = overrides.pop("train__steps", None) or len(norms)
        config = toy.config(train__steps=steps, **{"train__validate_every": 2} | overrides)
        losses = [
            loss if isinstance(loss, dict) else {"denoising/aa": loss}
            for loss in losses or [1.0] * steps
        ]
        with (
            mock.patch.object(Learner, "learn", side_effect=map(Report, losses, norms)),
            mock.patch("unmt_tf.training.recorder.validate", side_effect=validations),
        ):
            Loop(self.folder, config, toy.prepared(), Cluster()).train()

    @TestCase.cases(
        copier=(lambda sources, *_: sources, "copies its input"),
        silent=(lambda sources, *_: [[EOS]] * len(sources), "empty"),
    )
    def test_a_failing_model_is_named_and_keeps_training_but_is_never_the_best(self, case):
        with (
            mock.patch.object(TensorFlowBackend, "translate", side_effect=case[0]),
            mock.patch.object(Codec, "decode", lambda _, ids: either_language(ids)),
            self.assertLogs("unmt_tf", "WARNING") as logs,
        ):
            self.train([1.0] * 4)
        self.assertRegex("".join(logs.output), f"step 2: .*{case[1]}.*step 4: .*{case[1]}")
        self.assertFalse((self.folder / "best").exists())
        self.assertIn(case[1], read_card(self.folder / "last").caveats[-1])

    def test_a_model_whose_loss_diverges_is_named_and_never_the_best(self):
        validations = [Validation({"round_trip": {"x": score}}, []) for score in (1, 2, 3)]
        losses = [2.0] * 50 + [2.0, 2.8] * 25 + [9.0] * 50
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            self.train([1.0] * 150, validations, losses, train__validate_every=50)
        self.assertRegex("".join(logs.output), "step 150: its loss diverges")
        self.assertEqual(read_card(self.folder / "best").step, 100)

    @TestCase.cases(
        stopped=({"train__epochs": 2, "denoising__last_epoch": 1}, [2.0] * 30 + [20.0] * 30),
        started=({"denoising__weight": [[0.5, 0], [0.5, 1]]}, [9.0] * 60),
    )
    def test_a_loss_counts_towards_divergence_only_while_it_is_trained(self, case):
        losses = [{"denoising/aa": loss, "back_translation/aa-bb": 2.0} for loss in case[1]]
        validations = [Validation({"round_trip": {"x": 1}}, [])]
        self.train([1.0] * 60, validations, losses, train__validate_every=60, **case[0])
        self.assertEqual(read_card(self.folder / "best").step, 60)

    def test_a_model_whose_weights_or_subwords_are_damaged_is_refused(self):
        self.train([1.0], [Validation({"round_trip": {"x": 1}}, [])])
        for name in ("model.weights.h5", "pieces.aa.model"):
            path = self.folder / "best" / name
            whole = path.read_bytes()
            quarter = len(whole) // 4
            path.write_bytes(whole[: 2 * quarter] + bytes(quarter) + whole[3 * quarter :])
            with self.assertRefused(name, "damaged"):
                Translator.load(self.folder)
            path.write_bytes(whole)
        self.assertEqual(Translator.load(self.folder).languages, ["aa", "bb"])

    @TestCase.cases(empty=b"", other=b"no model")
    def test_a_stored_model_with_damaged_subwords_is_refused(self, content):
        model = shutil.copytree(FIXTURES / "format_1" / "run" / "best", self.folder / "model")
        (model / "pieces.aa.model").write_bytes(content)
        with self.assertRefused("pieces.aa.model", "damaged"):
            Translator.load(model)

    def test_a_model_that_only_denoised_does_not_pass_for_a_translator(self):
        self.train([1.0], [Validation({"round_trip": {"x": 1}}, [])], back_translation__weight=0)
        with self.assertRefused("only pre-trained", "--init"):
            Translator.load(self.folder)

    @TestCase.cases(round_trip=("round_trip", 4), dev=("dev", 2))
    def test_the_best_model_follows_the_criterion_and_is_never_a_failing_one(self, case):
        validations = [
            Validation({"round_trip": {"x": round_trip}, "dev": {"x": dev}}, faults)
            for round_trip, dev, faults in [
                (5, 9, []),
                (7, 8, []),
                (99, 99, ["copies"]),
                (6, 1, []),
            ]
        ]
        self.train([1.0] * 8, validations, train__select=case[0])
        card = read_json(self.folder / "best" / "model.json")
        self.assertEqual(
            (card["step"], "parallel" in card["chosen_by"]), (case[1], case[0] == "dev")
        )
        self.assertLen(list(self.folder.glob("checkpoints/*")), 2)

    @TestCase.cases(
        ctrl_c=(signal.SIGINT, KeyboardInterrupt()), terminate=(signal.SIGTERM, SystemExit(143))
    )
    def test_a_signal_saves_before_it_stops(self, case):
        number, expected = case

        def norms():
            yield 1.0
            signal.raise_signal(number)
            yield from [1.0] * 8

        with self.assertRaises(type(expected)) as stop:
            self.train(norms(), train__steps=9, train__validate_every=9)
        self.assertEqual(stop.exception.args, expected.args)
        self.assertEqual(read_card(self.folder / "last").step, 2)
        self.assertLen(list(self.folder.glob("checkpoints/step-*2")), 1)

    def test_many_bad_gradients_in_a_row_stop_the_run_with_its_checkpoint_intact(self):
        validations = [Validation({"round_trip": {"x": 1}}, [])] * 99
        with self.assertRefused("20 gradients"):
            self.train([float("nan")] * 19 + [1.0] + [float("inf")] * 30, validations)
        progress = read_json(max(self.folder.glob("checkpoints/*")) / "progress.json")
        self.assertEqual((progress["step"], progress["skipped"]), (38, 37))


class ShardCountTest(TestCase):
    """Packed rows and a sampled softmax make updates depend on devices times accumulation."""

    def train(self, steps, devices=1, **overrides):
        config = toy.config(train__steps=steps, train__checkpoint_every=1, **overrides)
        names = [f"CPU:{index}" for index in range(devices)]
        with (
            mock.patch.object(Learner, "learn", return_value=Report({}, 1.0)),
            mock.patch("unmt_tf.training.cluster.local_devices", return_value=names),
            self.assertLogs("unmt_tf") as logs,
        ):
            Loop(self.folder, config, toy.prepared(), Cluster(), validates=False).train()
        return "".join(logs.output)

    @TestCase.cases(packed={"train.packing": 48}, sampled={"train.sampled_softmax": 20})
    def test_a_run_resumes_only_with_the_same_number_of_shards(self, keys):
        self.assertIn("split into 2 parts", self.train(1, devices=2, **keys))
        with self.assertRefused("was 2", "is now 1", *keys, "--set train.accumulation=2"):
            self.train(2, **keys)
        with self.assertRefused("is now 4", "--set train.accumulation=1"):
            self.train(2, devices=2, train__accumulation=2, **keys)
        self.assertIn("already taken", self.train(1, **keys))
        self.assertIn("Resuming after step 1", self.train(2, train__accumulation=2, **keys))

    def test_other_runs_resume_with_any_number(self):
        self.train(1, train__sampled_softmax=10_000)  # That covers the whole output layer.
        messages = self.train(2, train__sampled_softmax=10_000, train__accumulation=3)
        self.assertIn("Resuming after step 1", messages)
        self.assertNotIn("split into", messages)

    def test_a_checkpoint_without_the_number_resumes_and_then_records_it(self):
        self.train(1, train__packing=48)
        (path,) = self.folder.glob("checkpoints/*/progress.json")
        write_json(path, {key: value for key, value in read_json(path).items() if key != "shards"})
        self.train(2, train__packing=48, train__accumulation=3)
        with self.assertRefused("was 3", "one device", "train.accumulation=3"):
            self.train(3, devices=2, train__packing=48)
