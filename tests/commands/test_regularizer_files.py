"""`--reg FILE.py:CLASS`: it trains, it joins a table, and nothing but a flag makes its code run."""

import contextlib
import json
import os
import shlex
from unittest import mock

import pytest
import tensorflow as tf

from tests.support import shell, toy
from tests.support.base import TestCase
from unmt_tf import api
from unmt_tf.config.regularizers import FILES, REGULARIZERS, register_if_file
from unmt_tf.training.data.batches import WHOLE_BATCH
from unmt_tf.training.learner import Learner

SETS = ("mono", "test")
CODE = """
import pathlib

import tensorflow as tf

from unmt_tf import api

pathlib.Path(__file__).with_name("imported").touch()


class States(api.Regularizer):
    def __init__(self, width):
        super().__init__()

    def call(self, pair):
        gap = tf.square(pair.synthetic_states[:, 0] - pair.real_states[:, 0])
        return {"states": api.Loss.over(tf.reduce_mean(gap, 1), pair.mask)}


class Widthless(api.Regularizer):
    def __init__(self):
        super().__init__()


class Plain:
    def __init__(self, width):
        pass
"""


class RegularizerFileTest(TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(REGULARIZERS))
        self.enterContext(mock.patch.dict(FILES))
        self.reg = f"{self.file('my reg.py', CODE)}:States"

    def table(self, *rows):
        table = {"title": "Mine", "pairs": ["aa-bb"], "groups": [[{"name": "Plain"}, *rows]]}
        return self.file("mine.yaml", json.dumps(table))

    def listed(self, table, *flags):
        flags = ["--table", table, "--seeds=1", "--list", *shell.toy_flags(), *flags]
        return shell.run("reproduce", *flags, cwd=self.folder)

    def assertNotImported(self):
        self.assertFalse((self.folder / "imported").exists())

    @TestCase.cases(plain="target_token", with_a_bos="tokens")
    def test_a_loss_on_encoder_states_reaches_the_encoder_and_not_the_decoder(self, marker):
        config = toy.config(register_if_file(self.reg), model__language=marker)
        learner = Learner(config, toy.prepared(), tf.distribute.get_strategy())
        objective, model = learner.objectives["back_translation"], learner.state.model
        ids = tf.constant([[20, 21, 22, 1], [23, 24, 1, 0]])
        self.assertEqual(objective._encoder_states(ids, 0).shape, (2, 4, config.model.width))
        batch = tf.nest.map_structure(tf.constant, objective.read(1, WHOLE_BATCH))
        values = {"back_translation.word_by_word": 1.0, "back_translation.noisy": 0.0, "noise": 0.0}
        with tf.GradientTape() as tape:
            example = objective.example(batch, values)
            losses = objective._regularization(example, tf.zeros(example.target.shape))
        weights = [model.encoder.blocks[0].weights[0], model.decoder.blocks[0].weights[0]]
        encoder, decoder = tape.gradient(losses["states/aa-bb"].total, weights)
        self.assertGreater(abs(encoder.numpy()).max(), 1e-3)
        self.assertIsNone(decoder)

    def test_a_table_gains_its_row_and_an_edit_makes_another_run(self):
        plain, own = self.listed(self.table(), "--reg", self.reg).stdout.splitlines()
        self.assertIn(f"--reg={self.reg}", shlex.split(own))
        named = self.table({"name": "Own", "reg": "States"})
        self.assertEqual(self.listed(named, "--reg", self.reg).stdout.splitlines(), [plain, own])
        self.file("my reg.py", CODE + "# edited\n")
        again = self.listed(named, "--reg", self.reg).stdout.splitlines()
        self.assertEqual([again[0] == plain, again[1] == own], [True, False])
        self.assertNotImported()

    def test_neither_a_table_nor_a_recipe_makes_code_run(self):
        result = self.listed(self.table({"name": "Own", "reg": self.reg}))
        self.assertRegex(result.stderr, r"\Aerror: .*States.*--reg FILE.py:CLASS\n\Z")
        recipe = self.file("recipe.yaml", json.dumps({"reg": {"name": self.reg}}))
        with self.assertRefused("--reg FILE.py:CLASS"):
            api.train(recipe=recipe, run=self.folder / "run")
        self.assertNotImported()

    def test_each_mistake_is_named(self):
        path = self.reg.removesuffix(":States")
        for reg, cause in [
            (path, "FILE.py:CLASS"),
            (f"{path}:bow", "not named as one of ours"),
            (f"{path}:Missing", "no class Missing"),
            (f"{self.folder}/gone.py:States", "does not exist"),
            (f"{self.file('bad.py', 'class States(')}:States", "not valid Python"),
        ]:
            with self.assertRefused(cause):
                register_if_file(reg)
        self.assertNotImported()
        for name, cause in [("Plain", "api.Regularizer"), ("tf", "derive"), ("Widthless", "width")]:
            with self.assertRefused(cause):
                FILES[register_if_file(f"{path}:{name}")].build(8)
        with self.assertRefused("one name"):
            api.reproduce(self.table(), regs=[self.reg, f"{self.file('b.py', CODE)}:States"])
        with self.assertRefused("seeds"):
            api.reproduce(self.table(), seeds=0, regs=self.reg)

    @pytest.mark.slow
    def test_it_trains_in_a_table_from_python_and_its_model_loads_without_it(self):
        files = {name: {x: toy.folder() / f"{name}.{x}" for x in toy.LANGUAGES} for name in SETS}
        table = {"title": "M", "pairs": ["aa-bb"], "groups": [[{"name": "Own", "reg": "States"}]]}
        path = self.file("mine.yaml", json.dumps(table))
        settings = toy.settings() | {"train.steps": 2}
        with contextlib.chdir(self.folder), mock.patch.dict(os.environ, shell.ENVIRONMENT):
            page = api.reproduce(path, seeds=1, regs=[self.reg], settings=settings, **files)
            self.assertNotIn("not run", page.read_text("utf-8"))
        (run,) = self.folder.glob("runs/tables/*States*")
        self.assertIn("loss/states/aa-bb", (run / "metrics.jsonl").read_text())
        (self.folder / "imported").unlink()
        self.file("my reg.py", CODE + "# edited\n")
        with self.assertRefused("the code of the regularizer has changed"):
            api.train("aa-bb", reg=self.reg, run=run, settings=settings, **files)
        self.assertLen(api.Translator.load(run / "last").translate(["x"], "bb"), 1)
        self.assertNotImported()
