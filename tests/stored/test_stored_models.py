"""The models, exports and synthetic corpora of earlier releases must work in every later one."""

import json

from tests.support import shell
from tests.support.releases import FIXTURES, ReleaseCase
from unmt_tf.api import Translator


class StoredModelTest(ReleaseCase):
    def test_a_model_of_the_first_format_translates_as_it_did(self):
        fixture = FIXTURES / "format_1"
        translator = Translator.load(fixture / "run")
        for origin, to in (("aa", "bb"), ("bb", "aa")):
            found = translator.translate(self.lines(fixture / f"source.{origin}"), to)
            *expected, last = self.lines(fixture / f"translation.{to}")
            # The release wrote that sentence's closing mark before its last word.
            start, last_word = last.removesuffix(".").split("! ")
            self.assertEqual(found, [*expected, f"{start} {last_word.lower()}!"])

    @ReleaseCase.cases(
        **{name: ("0_1", name, name) for name in ("muon", "rwth_gate")},
        failed_validation=("0_1", "joint_bpe_gan/last", "joint_bpe_gan"),
        quick=("0_2", "quick", "quick"),
        teacher=("0_2", "teacher", "teacher"),
        teacher_model=("0_2", "teacher_model", "teacher"),
    )
    def test_a_model_translates_as_it_did(self, case):
        release, model, run = case
        self.unpack(release)
        translator = Translator.load(self.folder / model)
        for source, target in (("aa", "bb"), ("bb", "aa")):
            found = translator.translate(self.lines(f"test.{source}"), target)
            self.assertEqual(found, self.lines(f"{run}.translation.{target}"))

    def test_an_export_translates_as_it_did_with_the_toolkit_and_alone(self):
        self.unpack("0_2")
        lines, expected = self.lines("test.aa"), self.lines("export.translation.bb")
        translator = Translator.load(self.folder / "ctranslate2_export")
        self.assertEqual(translator.translate(lines, "bb"), expected)
        code = "sys.path.insert(0, 'ctranslate2_export')\nfrom translate import translate\n"
        code += f"print(*translate({lines!r}, to='bb'), sep='\\n')"
        self.assertEqual(shell.python(code, self.folder).splitlines(), expected)


class FirstReleaseTest(ReleaseCase):
    def setUp(self):
        super().setUp()
        self.unpack("0_1")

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

    def test_its_synthetic_corpus_resumes(self):
        whole = self.lines("synthetic_corpus/corpus.bb")
        record = self.folder / "synthetic_corpus" / "progress.json"
        files = [record.with_name(name) for name in ("corpus.aa", "corpus.bb", "scores.tsv")]
        sizes = [path.read_bytes().index(b"\n") + 1 for path in files]
        after_one_line = json.loads(record.read_text()) | {"read": 1, "written": 1, "bytes": sizes}
        record.write_text(json.dumps(after_one_line))
        flags = ["--model=muon", "--to=bb", "--input=test.aa", "--output=synthetic_corpus"]
        self.assertIn("1/6", self.succeed("synthesize", *flags).stderr)
        self.assertEqual(self.lines("synthetic_corpus/corpus.bb"), whole)
