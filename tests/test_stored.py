"""What a released version stored must open, translate and train on in every later one.

Never regenerate a folder of `tests/fixtures`: add one for each new format.
"""

import shutil

from data_prep.stages import Prepared
from tests import shell
from tests.base import ROOT, TestCase
from unmt_tf.translator import Translator

FIXTURES = {path.name: path for path in (ROOT / "tests" / "fixtures").iterdir()}


def lines(path):
    return path.read_text("utf-8").splitlines()


class StoredTest(TestCase):
    @TestCase.cases(**FIXTURES)
    def test_a_model_translates_as_it_did(self, fixture):
        translator = Translator.load(fixture / "run")
        for origin, to in (("aa", "bb"), ("bb", "aa")):
            found = translator.translate(lines(fixture / f"source.{origin}"), to)
            self.assertEqual(found, lines(fixture / f"translation.{to}"))

    @TestCase.cases(**FIXTURES)
    def test_prepared_data_holds_its_text(self, fixture):
        data = Prepared(["aa", "bb"], fixture, fixture / "prepared", [])
        pipeline, stored = data.pipeline, data.real()[0]
        found = {pipeline.join([pipeline.restore(ids, [], [], 0)], [["A"]], 0) for ids in stored}
        self.assertLen(found, len(stored))
        self.assertContainsSubset(found, lines(fixture / "mono.aa"))
        self.assertLen(data.word_by_word()[0], len(stored))
        self.assertEqual(data.embeddings().shape, (pipeline.codecs[1].ids.stop, 16))

    @TestCase.cases(**FIXTURES)
    def test_a_run_trains_on(self, fixture):
        home = shutil.copytree(fixture, self.folder / "home")
        flags = ["--recipe=recipe.yaml", "--run=run", "--set=train.steps=1501"]
        result = shell.run("train", *flags, cwd=home)
        self.assertIn("Resuming after step 1500", result.stderr)
        self.assertEqual(result.returncode, 0, result.stderr)
        before, after = (
            shell.weights(each / "run", "checkpoints/*/*.h5") for each in (fixture, home)
        )
        self.assertAllClose(before, after, atol=0.1, rtol=0.01)
