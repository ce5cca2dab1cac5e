"""What a released version stored must open, translate and train on in every later one.

Never regenerate a folder of `tests/fixtures`: add one for each new format.
"""

import json
import shutil

import h5py
import pytest

from data_prep.common.direction import Direction
from data_prep.stages.prepared import Prepared
from data_prep.vocabulary.codec import Encoded
from tests.support import shell
from tests.support.base import TestCase
from tests.support.releases import FIXTURES, ReleaseCase
from unmt_tf.api import Translator

RUNS = {name: name for name in ("muon", "joint_bpe_gan", "rwth_gate")}


def lines(path):
    return path.read_text("utf-8").splitlines()


class StoredTest(TestCase):
    @TestCase.cases(format_1=FIXTURES / "format_1")
    def test_a_model_translates_as_it_did(self, fixture):
        translator = Translator.load(fixture / "run")
        for origin, to in (("aa", "bb"), ("bb", "aa")):
            found = translator.translate(lines(fixture / f"source.{origin}"), to)
            self.assertEqual(found, lines(fixture / f"translation.{to}"))

    @TestCase.cases(format_1=FIXTURES / "format_1")
    def test_prepared_data_holds_its_text(self, fixture):
        folder, direction = fixture / "prepared", Direction.into(0)
        data = Prepared(["aa", "bb"], fixture, folder, folder, folder / "embeddings.npy", folder)
        pipeline, stored = data.pipeline, data.real()[0]
        restored = (pipeline.restore(ids, Encoded([], []), direction) for ids in stored)
        found = {pipeline.join([tokens], [["A"]], direction) for tokens in restored}
        self.assertLen(found, len(stored))
        self.assertContainsSubset(found, lines(fixture / "mono.aa"))
        self.assertLen(data.synthetic()[0], len(stored))
        self.assertEqual(data.embeddings().shape, (pipeline.codecs[1].ids.stop, 16))

    @TestCase.cases(format_1=FIXTURES / "format_1")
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


def arrays(path):
    found = {}

    def keep(name, item):
        if isinstance(item, h5py.Dataset):
            found[name] = item[()]

    with h5py.File(path) as file:
        file.visititems(keep)
    return found


class StoredRunsTest(ReleaseCase):
    def assertEndsAsTheRelease(self, name):
        """Every weight, head and optimizer moment, under the name that the release gave it."""
        found = arrays(max(self.folder.glob(f"{name}/checkpoints/step-*/*.h5")))
        expected = arrays(self.folder / f"{name}.end.h5")
        self.assertCountEqual(found, expected)
        self.assertAllClose(found, expected, atol=2e-5, rtol=1e-4)

    @TestCase.cases(**RUNS)
    def test_a_model_translates_as_it_did(self, run):
        translator = Translator.load(self.folder / run)
        for source, target in (("aa", "bb"), ("bb", "aa")):
            found = translator.translate(self.lines(f"test.{source}"), target)
            self.assertEqual(found, self.lines(f"{run}.translation.{target}"))

    @TestCase.cases(**RUNS)
    @pytest.mark.slow
    def test_a_stopped_run_resumes_to_the_weights_of_the_release(self, run):
        messages = self.succeed("train", f"--recipe={run}.yaml", f"--run={run}").stderr
        self.assertIn("Resuming after step 396", messages)
        self.assertNotRegex(messages, "Preparing|Retranslating")
        self.assertEndsAsTheRelease(run)

    @TestCase.cases(quick="short_quick", ubwe="short_ubwe")
    @pytest.mark.slow
    def test_a_new_run_on_its_prepared_data_ends_with_the_weights_of_the_release(self, run):
        self.succeed("train", f"--recipe={run}.yaml", f"--run={run}")
        self.assertEndsAsTheRelease(run)

    def test_its_saved_model_still_loads(self):
        code = f"""
import tensorflow as tf, tensorflow_text
model = tf.saved_model.load("saved_model")
for line in model.signatures["to_bb"](lines=tf.constant({self.lines("test.aa")!r}))["translations"]:
    print(line.numpy().decode())
"""
        found = shell.python(code, self.folder).splitlines()
        self.assertEqual(found, self.lines("muon.translation.bb"))

    def test_its_ctranslate2_export_still_runs_beside_this_package(self):
        code = f"""
sys.path.insert(0, "ctranslate2_export")
from translate import translate
print(*translate({self.lines("test.aa")!r}, to="bb", beam=1), sep="\\n")
"""
        found = shell.python(code, self.folder, without=()).splitlines()
        self.assertEqual(found, self.lines("muon.greedy.bb"))

    def test_its_synthetic_corpus_carries_on(self):
        whole = self.lines("synthetic_corpus/corpus.bb")
        record = self.folder / "synthetic_corpus" / "progress.json"
        files = [record.with_name(name) for name in ("corpus.aa", "corpus.bb", "scores.tsv")]
        sizes = [path.read_bytes().index(b"\n") + 1 for path in files]
        after_one_line = json.loads(record.read_text()) | {"read": 1, "written": 1, "bytes": sizes}
        record.write_text(json.dumps(after_one_line))
        flags = ["--model=muon", "--to=bb", "--input=test.aa", "--output=synthetic_corpus"]
        self.assertIn("1/6", self.succeed("synthesize", *flags).stderr)
        self.assertEqual(self.lines("synthetic_corpus/corpus.bb"), whole)

    def test_its_table_needs_no_run_again(self):
        record = self.folder / "tables" / "table-small.json"
        cells = json.loads(record.read_text("utf-8"))["cells"]
        text = [f"--{kind}={x}={kind}.{x}" for kind in ("mono", "test") for x in ("aa", "bb")]
        flags = ["--table=table.yaml", "--seeds=1", "--pair=aa-bb", *text, "--list"]
        self.assertEqual(self.succeed("reproduce", *flags).stdout, "")
        self.assertEqual(json.loads(record.read_text("utf-8"))["cells"], cells)
