"""Trains once on the toy pair, and tests each command on that run."""

import gc
import json
import shutil
import subprocess

import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from data_prep.common.normalization import normalise
from tests.support import shell, strategies, toy
from tests.support.base import TestCase
from unmt_tf.translation.translator import Translator


@pytest.mark.xdist_group("trained")
class TrainedTest(TestCase):
    def setUp(self):
        super().setUp()
        self.home, self.run_folder, self.result = shell.trained()

    def output(self, name, *arguments, **options):
        result = shell.run(name, *arguments, cwd=self.home, **options)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def test_the_pair_is_learned_without_parallel_text(self):
        scores = json.loads(self.output("evaluate", "--json"))
        self.assertCountEqual(scores, ["aa-bb", "bb-aa"])
        for found in scores.values():
            self.assertGreater(found["bleu"], max(60, found["word_by_word"]["bleu"] + 20))
            self.assertLess(found["untranslated"]["bleu"], found["word_by_word"]["bleu"])
            self.assertEmpty(found["caveats"])
            self.assertIn("monolingual", found["chosen_by"])
            self.assertIn(f"{found['bleu']:.2f}", self.result.stdout)
            self.assertContainsSubset(["chrf", "ter", "bleu_tok", "bleu_tok_lc"], found)

    def test_training_names_its_device_early_and_prints_samples(self):
        # `auto` first cleans the text to choose the recipe, unless an earlier test has cached that.
        self.assertRegex(
            self.result.stderr, r"\A(Preparing: checking and cleaning the text\n)?Training on "
        )
        self.assertIn("left", self.result.stderr)
        self.assertIn(toy.lines("test", "bb")[0], self.result.stdout)

    def test_each_named_loss_is_in_the_metrics_and_in_tensorboard(self):
        lines = (self.run_folder / "metrics.jsonl").read_text().splitlines()
        first, *_, last = (row for row in map(json.loads, lines) if "gradient_norm" in row)
        names = ["denoising/aa", "back_translation/aa-bb", "back_translation/bb-aa", "bow/aa-bb"]
        board = EventAccumulator(str(self.run_folder / "tensorboard")).Reload()
        for name in names:
            self.assertLess(last[f"loss/{name}"], first[f"loss/{name}"])
            self.assertIn(f"loss/{name}", board.Tags()["tensors"])

    def test_the_lexicon_is_written_and_scored_before_and_after_training(self):
        pairs = zip(*(toy.dictionary(language).values() for language in toy.LANGUAGES), strict=True)
        lines = [f"{source}\t{target}" for source, target in pairs]
        wrong = [f"{line[:4]} {lines[-1][5:]}" for line in lines[:13]]
        dictionary, output = self.file("d", "\n".join(wrong + lines[13:])), self.folder / "out"
        flags = ["--to=bb", "--dictionary", dictionary, "--json"]
        for more in (["--initial"], ["--output", output]):
            score = json.loads(self.output("lexicon", *flags, *more))
            self.assertEqual(score["words"], 39)
            self.assertBetween(score["precision_at_1"], 0.55, 2 / 3)
        self.assertGreater(len(set(output.read_text("utf-8").splitlines()) & set(lines)), 33)

    def test_the_initial_lexicon_needs_no_tensorflow(self):
        self.file("tensorflow.py", "raise SystemExit('TensorFlow was imported')")
        flags = ["--model", self.run_folder, "--to=bb", "--initial"]
        initial = shell.run("lexicon", *flags, cwd=self.folder)
        self.assertGreater(len(initial.stdout.splitlines()), 33, initial.stderr)

    def test_a_finished_run_takes_no_more_steps(self):
        self.file("tensorflow.py", "raise SystemExit('TensorFlow was imported')")
        flags = [*shell.toy_flags(*shell.TRAINED_FLAGS), "--pair=bb-aa", "--run", self.run_folder]
        result = shell.run("train", *flags, cwd=self.folder)
        self.assertIn("already taken its 600 steps", result.stderr)
        self.assertEqual(result.stdout, self.result.stdout)

    @pytest.mark.full
    def test_training_continues_from_it_on_new_text_with_another_regularizer(self):
        first = shutil.copytree(self.run_folder / "best", self.folder / "first")
        flags = ["--pair=aa-bb", "--init=first", "--reg=naive", "--set=data.cache=cache"]
        for language in toy.LANGUAGES:
            self.file(language, "\n".join(toy.lines("dev", language)))
            flags += [f"--mono={language}={language}", "--set=train.buckets=1"]
        refused = shell.run("train", *flags, "--set=model.width=64", cwd=self.folder)
        self.assertRegex(refused.stderr, "^error.*model.width=48")
        flags += ["--set=train.steps=2", "--set=optimizer.scale=0.001", "--run=second"]
        result = shell.run("train", *flags, cwd=self.folder)
        self.assertIn("continued from a model", result.stdout, result.stderr)
        moved = abs(shell.weights(self.folder, "second/best/*.h5") - shell.weights(first, "*.h5"))
        self.assertBetween(moved.max(), 1e-7, 1e-3)
        self.assertRegex((self.folder / "second" / "metrics.jsonl").read_text(), "loss/naive")
        shutil.rmtree(first)
        self.assertEqual(shell.run("train", *flags, cwd=self.folder).stdout, result.stdout)

    def test_another_config_is_refused_with_the_difference(self):
        flags = shell.toy_flags(*shell.TRAINED_FLAGS, "model.dropout=0.3")
        self.assertRegex(shell.run("train", *flags, cwd=self.home).stderr, "^error.*model.dropout")

    def test_translate_gives_what_validation_scored_from_a_moved_model(self):
        model = shutil.copytree(self.run_folder / "last", self.folder / "moved")
        source, target = toy.folder() / "dev.aa", self.folder / "out.txt"
        self.output("translate", "--model", model, "--to=bb", "--input", source, "--output", target)
        scored = self.run_folder / "validation" / "step-600" / "aa-bb.txt"
        self.assertEqual(target.read_bytes(), scored.read_bytes())

    def test_translate_keeps_lines_names_and_numbers(self):
        sentence = toy.lines("test", "aa")[0]
        lines = ["\ufeff" + sentence + "\r", "", "  ", "***", "Müller 3,5 🙂 <unk>"]
        text = "\n".join([*lines, " ".join([sentence] * 700)])
        first, *middle, foreign, long = self.output("translate", "--to=bb", text=text).splitlines()
        self.assertEqual(middle, ["", "", "***"])
        self.assertContainsSubset(["Müller", "3,5", "🙂", "unk"], _parts(foreign))
        self.assertEqual(long, " ".join([first] * 700))

    def test_empty_input_adds_nothing_to_a_file_that_the_shell_appends_to(self):
        command = shell.command("translate", "--to=aa", "--output=/dev/stdout")
        with self.file("all", "earlier\n").open("a") as file:
            options = {"cwd": self.home, "env": shell.ENVIRONMENT, "stdout": file}
            result = subprocess.run(command, input=b"", stderr=subprocess.PIPE, **options)
        self.assertEqual((result.returncode, result.stderr), (0, b""))
        self.assertEqual((self.folder / "all").read_text(), "earlier\n")

    def test_translate_answers_each_line_and_stops_quietly_when_its_reader_leaves(self):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = shell.command("translate", "--to=bb")
        with subprocess.Popen(command, cwd=self.home, env=shell.ENVIRONMENT, **pipes) as process:
            process.stdin.write(b"42\n")
            process.stdin.flush()
            self.assertIn(b"42", process.stdout.readline())
            process.stdout.close()
            process.stdin.write(b"43\n")
            process.stdin.flush()
            self.assertEqual(process.stderr.read(), b"")

    def test_any_text_gives_one_line_for_each_line_whatever_the_batch(self):
        translator = Translator.load(self.run_folder)

        @settings(max_examples=25)
        @given(st.lists(strategies.lines(toy.dictionary("aa").values()), max_size=4))
        def check(lines):
            outputs = translator.translate(lines, "bb")
            self.assertEqual(outputs, [translator.translate([line], "bb")[0] for line in lines])
            for line, output in zip(lines, outputs, strict=True):
                self.assertLen(output.splitlines(), bool(normalise(line)))
                self.assertEqual(output.count("▁"), line.count("▁"))

        check()

    def test_translating_again_and_again_builds_no_more_graphs(self):
        """Validation translates often, and a graph for each new shape would fill the memory."""
        translator, lines = Translator.load(self.run_folder), toy.lines("dev", "aa")
        counts = []
        for sizes in ([1], range(2, 30)):
            for size in sizes:
                translator.translate(lines[:size], "bb")
            gc.collect()
            counts.append(sum(issubclass(type(item), tf.Graph) for item in gc.get_objects()))
        self.assertLessEqual(counts[1], counts[0])

    def test_a_newer_or_damaged_model_is_named(self):
        model = shutil.copytree(self.run_folder / "best", self.folder / "model")
        (model / "model.weights.h5").write_bytes(b"cut")
        with self.assertRefused(model, "damaged"):
            Translator.load(model)
        (model / "model.json").write_text('{"format": 99}')
        with self.assertRefused("format 99"):
            Translator.load(model)


def _parts(line):
    """Returns the words of a line, without angle brackets and the final stop."""
    return line.replace("<", " ").replace(">", " ").rstrip(".").split()
