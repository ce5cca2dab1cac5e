"""Checks what the benchmarks count and run. Nothing here is timed."""

import subprocess
from unittest import mock

import pytest
import tensorflow as tf

from benchmarks import default_recipe, default_workload, ours, probe, workload
from benchmarks.commands import generated_lines, measure
from data_prep.common.lines import UTF8
from data_prep.corpora.format_checks import find_wrong_formats
from data_prep.corpora.formats import PLAIN
from tests.support import shell, toy
from tests.support.base import ROOT, TestCase
from tests.support.trained import TrainedCase
from unmt_tf.training.learner import Learner


class WorkloadTest(TestCase):
    def test_padding_is_not_counted_and_ids_fit_the_larger_vocabulary(self):
        size = workload.LARGE
        with mock.patch.object(workload, "demo", toy.prepared):
            batches = workload.batches(size, size.config(), 2)
            tokens = workload.tokens(size.config(), [2])
        self.assertEqual(tokens, tuple((batch.ids > 0).sum() for batch in batches.values()))
        for ids, subword_ids in zip(batches["back_translation"].ids, size.subword_ids, strict=True):
            self.assertAllInSet(ids[ids >= size.subword_ids[0].start], subword_ids)

    def test_the_recipe_is_compared_with_itself_without_its_shortcuts(self):
        usual = default_workload.config()
        plain = default_workload.config(*default_recipe._WITHOUT_SHORTCUTS)
        self.assertEqual(plain.model, usual.model)
        self.assertTrue(usual.train.packing and usual.train.sampled_softmax)
        self.assertFalse(plain.train.packing or plain.train.sampled_softmax)

    def test_the_baselines_can_be_imported_without_tensorflow(self):
        code = "import benchmarks.__main__, benchmarks.ct2, benchmarks.probe, benchmarks.serving"
        shell.python(code, self.folder, without=("tensorflow",))

    def test_our_untrained_model_writes_as_many_tokens_as_it_reads(self):
        sentences = [[20, 21, 22], [23]]
        with mock.patch.object(workload, "sentences", return_value=sentences):
            outputs = ours.translate(workload.Size(16, 1, 60), beam=1)()
        self.assertEqual(list(map(len, outputs)), [3, 1])

    def test_invented_lines_are_parts_of_real_ones_with_a_new_word(self):
        real = " ".join(f"w{number}" for number in range(40))
        lines = list(generated_lines([real], 50))
        self.assertLen(lines, 50)
        for line in lines:
            self.assertIn(line.rsplit(" ", 1)[0], real)
        self.assertGreater(len({line.split()[-1] for line in lines}), 20)

    def test_invented_lines_pass_for_running_text(self):
        path = self.file("text", "\n".join(generated_lines(toy.lines("mono", "aa"), 500)))
        self.assertEmpty(list(find_wrong_formats([(path, PLAIN)], "aa", UTF8)))

    def test_a_measured_command_gets_its_variables_and_must_end_as_expected(self):
        arguments = str(self.folder), "-c", "import os, sys; sys.exit(int(os.environ['CODE']))"
        measure(*arguments, status=3, CODE="3")
        with self.assertRaises(subprocess.CalledProcessError):
            measure(*arguments, CODE="3")


class ReplayTest(TrainedCase):
    @pytest.mark.full
    def test_the_stored_answers_take_the_place_of_the_model(self):
        def translated():
            flags = "--model=fast", "--to=bb", "--input=text", "--output=result"
            measure(str(self.folder), "-P", ROOT / "benchmarks/replay.py", answers, *flags)
            return (self.folder / "result").replace(self.folder / "read").read_text().splitlines()

        self.succeed("export", "--model", self.run_folder, "--output=fast")
        self.file("text", "\n".join(self.lines[:20]))
        answers = self.folder / "answers.json"
        first = translated()
        self.assertEqual(translated(), first)
        answers.write_text("{}")
        with self.assertRaises(subprocess.CalledProcessError) as failure:
            translated()
        self.assertIn("KeyError", failure.exception.__notes__[0])


class ProbeTest(TestCase):
    def test_the_weight_scales_only_the_gradient_of_the_regularizer(self):
        configs = [toy.config("naive", reg__weight=w, train__precision="float32") for w in (1, 3)]
        learner = Learner(configs[0], toy.prepared(), tf.distribute.get_strategy())
        learner.step.objectives["back_translation"].before_step(1)
        once, thrice = (probe.embedding_gradients(learner, config, 0) for config in configs)
        self.assertAllEqual(thrice[0], once[0])
        self.assertAllClose(thrice[1], 3 * once[1], atol=1e-5)
        self.assertGreater(abs(once[1]).max(), 1e-3)

    @pytest.mark.xdist_group("trained")
    def test_the_probe_reads_the_initial_weights_and_each_checkpoint(self):
        pairs = zip(*(toy.dictionary(language).values() for language in toy.LANGUAGES), strict=True)
        first, *_, last = probe.rows(shell.trained()[1], "bb", list(pairs))
        self.assertEqual((first["step"], last["step"]), (0, 600))
        self.assertGreater(last["precision"], 0.8)
        self.assertBetween(last["gradient ratio"], 1e-6, first["gradient ratio"] * 0.9)
