"""The loop's decisions, with stand-ins for the step and for validation."""

import contextlib
import dataclasses
import shutil
import signal
from unittest import mock

from data_prep.common.files import read_json, sha256
from data_prep.vocabulary.codec import Codec
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.symbols import EOS
from tests.support import toy
from tests.support.base import TestCase
from tests.support.releases import FIXTURES, INTERFACE
from unmt_tf.api.planning import fit_length
from unmt_tf.config.aliases import CURRENT_NAME
from unmt_tf.storage.models import read_card
from unmt_tf.storage.runs import open_run, read_config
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
    def test_a_failing_model_is_named_and_trains_on_but_is_never_the_best(self, case):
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
    def test_so_is_a_released_model_with_damaged_subwords(self, content):
        model = shutil.copytree(FIXTURES / "format_1" / "run" / "best", self.folder / "model")
        (model / "pieces.aa.model").write_bytes(content)
        with self.assertRefused("pieces.aa.model", "damaged"):
            Translator.load(model)

    def test_a_models_card_keeps_the_released_key_names(self):
        self.train([1.0], [Validation({"round_trip": {"x": 1}}, [])], model__embeddings="untied")
        stored = read_json(self.folder / "best" / "model.json")["model"]
        keys = [f"model.{key}" for key in stored]
        self.assertContainsSubset(
            [k for k in INTERFACE["defaults"] if k.startswith("model.")], keys
        )
        self.assertNoCommonElements(CURRENT_NAME.values(), keys)
        self.assertEqual(stored["tables"], "untied")
        self.assertEqual(read_card(self.folder / "best").model.embeddings, "untied")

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

    def test_many_bad_gradients_in_a_row_stop_the_run_with_its_checkpoint_whole(self):
        validations = [Validation({"round_trip": {"x": 1}}, [])] * 99
        with self.assertRefused("20 gradients"):
            self.train([float("nan")] * 19 + [1.0] + [float("inf")] * 30, validations)
        progress = read_json(max(self.folder.glob("checkpoints/*")) / "progress.json")
        self.assertEqual((progress["step"], progress["skipped"]), (38, 37))


class RunFolderTest(TestCase):
    def open(self, **overrides):
        return open_run(self.folder / "run", toy.config(**overrides), toy.prepared())

    def setUp(self):
        super().setUp()
        self.enterContext(contextlib.chdir(self.folder))

    def test_a_run_in_use_is_refused_with_its_holder(self):
        with self.open(), self.assertRefused("in use by process"), self.open():
            pass

    def test_other_text_is_refused_with_both_hashes(self):
        other = dataclasses.replace(toy.prepared(), corpus_folder=self.folder / "other")
        shutil.copytree(toy.prepared().corpus_folder, other.corpus_folder)
        self.file("other/train.aa", "changed\n")
        hashes = [sha256(data.corpus_folder / "train.aa") for data in (toy.prepared(), other)]
        with self.open():
            pass
        with self.assertRefused(*hashes), open_run(self.folder / "run", toy.config(), other):
            pass

    def test_data_that_was_prepared_anew_must_have_the_vocabulary_of_the_checkpoint(self):
        with self.open():
            shutil.copytree(FIXTURES / "format_1" / "run" / "best", self.folder / "run" / "last")
        with self.assertRefused("another vocabulary", "--init"), self.open():
            pass
        toy.prepared().pipeline.save(self.folder / "run" / "last")
        with self.assertNoLogs("unmt_tf", "WARNING"), self.open():
            pass
        without_lexicon = TextPipeline.load(toy.prepared().ids_folder)
        without_lexicon.save(self.folder / "run" / "last")
        with self.assertLogs("unmt_tf", "WARNING") as logs, self.open():
            self.assertIn("another initial lexicon", logs.output[0])

    def test_a_working_folder_that_cannot_be_written_only_loses_the_latest_run(self):
        self.file("runs", "in the way")
        with self.assertLogs("unmt_tf", "WARNING") as logs, self.open():
            self.assertIn("--model", logs.output[0])

    def test_other_vectors_are_refused(self):
        old, new = (
            dataclasses.replace(toy.prepared(), external_hashes={"vectors.bb": n}) for n in "12"
        )
        with open_run(self.folder / "run", toy.config(), old):
            pass
        with self.assertRefused("vectors.bb"), open_run(self.folder / "run", toy.config(), new):
            pass

    def test_the_length_follows_the_text_up_to_the_recipes(self):
        def steps(**overrides):
            return fit_length(toy.config(**overrides), toy.prepared()).train.steps

        tokens = max(len(text.ids) + len(text) for text in toy.prepared().real())
        self.assertNear(steps(train__max_passes=5), 5 * tokens / 200, 1)
        self.assertEqual([steps(train__max_passes=n) for n in (0.1, 999)], [300, 2500])
        self.assertEqual(steps(train__steps=77_777), 77_777)

    def test_its_record_keeps_the_released_key_names(self):
        with self.open(model__embeddings="untied"):
            stored = read_json(self.folder / "run" / "run.json")["config"]
        self.assertContainsSubset(INTERFACE["defaults"], stored)
        self.assertNoCommonElements(CURRENT_NAME.values(), stored)
        self.assertEqual(stored["model.tables"], "untied")
        self.assertEqual(read_config(self.folder / "run"), toy.config(model__embeddings="untied"))

    def test_a_run_may_grow_longer_but_not_shorter(self):
        with self.open(train__steps=10):
            pass
        with self.assertLogs("unmt_tf", "WARNING"), self.open(train__steps=20, pair="bb-aa"):
            pass
        with self.assertRefused("train.steps=20, not 10"), self.open(train__steps=10):
            pass
