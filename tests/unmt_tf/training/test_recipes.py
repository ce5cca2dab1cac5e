"""Real compiled steps of the papers' systems, through the one loop."""

import dataclasses
import itertools
import json
import math
import re
import shlex
import shutil
from unittest import mock

import numpy as np
import pytest
import tensorflow as tf
import yaml

from data_prep.stages.prepared import Prepared
from data_prep.vocabulary.symbols import FIRST_SUBWORD
from tests.support import relatives, shell, toy
from tests.support.base import TestCase, compose
from tests.support.isolation import in_own_process
from tests.support.manual import PAGES
from unmt_tf.config.files import choices
from unmt_tf.config.keys import from_flat, to_flat
from unmt_tf.model.saving import load_model
from unmt_tf.model.transformer import Transformer
from unmt_tf.storage import pretraining
from unmt_tf.storage.runs import Record
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.learner import Learner
from unmt_tf.training.phases import train
from unmt_tf.translation.translator import Translator

# `xlm-r` needs a download, and `corrections` a trained model. Both have tests of their own.
RECIPES = [name for name in choices("recipe") if name not in ("xlm-r", "corrections")]
TINY = {
    "text.vocabulary_size": 200,
    "train.steps": 3,
    "train.precision": "float32",
    "pretraining.batch_tokens": 100,
    "agreement.hidden": 16,
    "search.beam": 1,
}
# Between them: each recipe, each regularizer, and most further keys of the tables.
COVER = {
    "ubwe": ("gan", {"adversarial.weight": 1, "agreement.weight": 1, "reg.weight": 5}),
    "xlm": ("naive", {"text.vocabulary": "words"}),
    "mass": ("bow", {"agreement.weight": 1, "agreement.form": "regularization"}),
    "mbart": ("none", {}),
    "random": ("autoencoder", {}),
    "teacher": ("bow", {"teacher.rounds": 1}),
    "teacher-strong": ("none", {"teacher.rounds": 1, "back_translation.ahead": 1}),
    "related": ("bow", {"back_translation.word_by_word": 0.5, "back_translation.ahead": 1}),
    "parallel": ("bow", {"back_translation.ahead": 1, "parallel.batch_tokens": 200}),
    "rwth-online": ("none", {"text.vocabulary": "unshared_words", "model.frozen": True}),
    "rwth-batch": ("naive", {f"model.{key}": True for key in ("frozen", "gate", "weight_norm")}),
}
# The rows of the manual's tables, by their flags.
ROWS = {
    re.sub(r"\W+", "_", flags): flags
    for flags in re.findall(r"\| `--recipe ([^`]+)`", PAGES["papers.md"])
}


def tiny(recipe, reg, keys):
    steps = {"pretraining.steps": 3} if compose(recipe).pretraining.steps else {}
    if recipe.startswith("related"):  # The toy languages have no spelling in common.
        return relatives.request(recipe, reg, **TINY | keys).config
    if recipe == "parallel":
        keys = keys | {"data.parallel": toy.parallel_files(300)}
    return toy.config(reg, recipe, **TINY | steps | keys)


def train_phases(run, config, data):
    record = Record(config, pretraining=pretraining.folder_name(config, data, None))
    train(run, record, data, Cluster())


class StepsCase(TestCase):
    def take_steps(self, recipe, reg, keys):
        config = tiny(recipe, reg, keys)
        train_phases(self.folder, config, toy.prepared(config))
        figures = json.loads((self.folder / "metrics.jsonl").read_text().splitlines()[0])
        self.assertEqual(figures["skipped"], 0)
        self.assertGreater(figures["gradient_norm"], 0)
        self.assertTrue(all(map(math.isfinite, figures.values())))
        losses = " ".join(name for name in figures if name.startswith("loss/"))
        for name in ("denoising", "back_translation", "adversarial", "agreement"):
            self.assertEqual(name in losses, config.uses(f"{name}.weight"), name)
        self.assertEqual(f"loss/{reg}" in losses, reg != "none")
        if config.model.frozen:
            initial = Learner(config, toy.prepared(config), Cluster().strategy).state.model
            before, after = initial.embeddings, load_model(self.folder / "last")[0].embeddings
            self.assertAllEqual(after.encoder_matrix.numpy(), before.encoder_matrix.numpy())
            moved = np.any(after.encoder_vectors() != before.encoder_vectors())
            self.assertEqual(moved, config.model.gate or config.model.weight_norm)
        sentence = toy.prepared(config).validation_lines()[0][0]
        line = f"{sentence[:-1]} Merkel 2018."
        translator = Translator.load(self.folder / "last")
        self.assertRegex(translator.translate([line], config.languages[1])[0], "Merkel.*2018")


class RecipeTest(StepsCase):
    def test_the_chosen_combinations_cover_every_option(self):
        # The command tests train `quick`, and those of the step `basic`. Only the full suite's
        # grid takes steps of `strong` and `related-strong`, which differ only in their size.
        self.assertCountEqual([*COVER, "basic", "quick", "strong", "related-strong"], RECIPES)
        self.assertEqual({reg for reg, _ in COVER.values()}, set(choices("reg")))

    @TestCase.cases(**{name: name for name in COVER})
    @pytest.mark.slow
    def test_each_recipe_trains(self, recipe):
        self.take_steps(recipe, *COVER[recipe])


@pytest.mark.full
class GridTest(StepsCase):
    @TestCase.cases(**{"_".join(c): c for c in itertools.product(RECIPES, choices("reg"))})
    @in_own_process
    def test_each_combination_of_the_grid_trains(self, case):
        self.take_steps(*case, {})


@pytest.mark.full
class RowTest(StepsCase):
    @TestCase.cases(**ROWS)
    @in_own_process
    def test_each_row_of_the_manual_trains(self, flags):
        recipe, *rest = shlex.split(flags)
        given = list(zip(rest[::2], rest[1::2], strict=True))
        keys = dict(value.split("=") for flag, value in given if flag == "--set")
        keys = {key: yaml.safe_load(value) for key, value in keys.items()} | {"train.steps": 5}
        self.take_steps(recipe, dict(given).get("--reg", "bow"), keys)


class PretrainingTest(TestCase):
    """The step is mocked, and adds its number to one weight."""

    def train(self, run, reg="none", stop_at=None, **keys):
        taken = []

        def learn(learner, step):
            phase = "pretraining" in learner.step.objectives
            if phase and step == stop_at:
                raise KeyboardInterrupt
            taken.append(f"{'p' if phase else 't'}{step}")
            learner.state.model.embeddings.bias.assign_add(tf.fill(bias_shape, float(step)))
            return mock.Mock(losses={}, gradient_norm=1.0)

        keys = {
            "train.checkpoint_every": 1,
            "train.steps": 1,
        } | keys
        config, data = tiny("xlm", reg, keys), toy.prepared(tiny("xlm", "none", {}))
        # Pre-training is stored in the cache that holds the corpus, so this test gets its own.
        corpus = self.folder / "corpus" / data.corpus_folder.name
        shutil.copytree(data.corpus_folder, corpus, dirs_exist_ok=True)
        data = dataclasses.replace(data, corpus_folder=corpus)
        bias_shape = data.embeddings().shape[:1]
        with (
            mock.patch.object(Learner, "learn", learn),
            mock.patch("unmt_tf.training.recorder.Recorder._validate"),
        ):
            (self.folder / run).mkdir(exist_ok=True)
            train_phases(self.folder / run, config, data)
        return taken

    def test_pretraining_resumes_and_is_shared_by_runs_with_the_same_settings(self):
        with self.assertRaises(KeyboardInterrupt):
            self.train("first", stop_at=3)
        self.assertEqual(self.train("first"), ["p3", "t1"])
        self.assertEqual(self.train("second", "gan", denoising__weight=0.5), ["t1"])
        first, second = (shell.weights(self.folder / n, "last/*.h5") for n in ("first", "second"))
        self.assertAllEqual(first, second)
        self.assertEqual(first.max(), 1 + 2 + 3 + 1)
        self.assertEqual(self.train("third", pretraining__rate=0.3), ["p1", "p2", "p3", "t1"])
        with self.assertRefused("only pre-trained"):
            Translator.load(next(self.folder.glob("pretrained/mlm-*")))


@pytest.mark.full
@pytest.mark.xdist_group("paper_size")  # Two at once may not fit in memory.
class PaperSizeTest(TestCase):
    @TestCase.cases(**{name: name for name in RECIPES})
    @in_own_process
    def test_one_step_and_the_stated_number_of_weights(self, recipe):
        """The toy text fills few rows of embedding matrices that have their full size."""
        paper = compose(recipe, "paper")
        keys = {k: v for k, v in to_flat(paper).items() if k.startswith("model.")}
        keys |= {f"{n}.batch_tokens": 30 for n in ("denoising", "back_translation", "pretraining")}
        keys |= {"pretraining.weight": int(paper.pretraining.steps > 0), "pretraining.window": 16}
        small = tiny(recipe, "bow", {})
        config, size = from_flat(to_flat(small) | keys), paper.text.vocabulary_size
        second = FIRST_SUBWORD + size * (paper.text.vocabulary == "pieces")
        subword_ids = [range(FIRST_SUBWORD, FIRST_SUBWORD + size), range(second, second + size)]
        with (
            mock.patch(
                "unmt_tf.training.learner.new_model", lambda c, _: Transformer(c, subword_ids)
            ),
            mock.patch.object(Prepared, "embeddings", lambda *_: np.zeros((1, 1))),
        ):
            learner = Learner(config, toy.prepared(small), Cluster().strategy)
        self.assertBetween(float(learner.learn(1).gradient_norm), 1e-3, 1e6)
        count = learner.state.model.count_params()
        self.assertRegex(PAGES["papers.md"], rf"(?m)^\|[^|]*`{recipe}`.*\| {count:,} \|")
