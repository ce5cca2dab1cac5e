"""Both exports of the trained toy model translate as the toolkit does, and without it."""

import shutil

import numpy as np
import pytest

from tests.support import manual, shell, toy
from tests.support.base import ROOT
from tests.support.trained import TrainedCase


class ExportTest(TrainedCase):
    def assertHoldsNoLineOrPath(self, export):
        content = b"\n".join(path.read_bytes() for path in export.rglob("*") if path.is_file())
        paths = map(str, [toy.folder(), self.folder, ROOT, "/rules.tsv"])
        lines = [line for language in toy.LANGUAGES for line in toy.lines("mono", language)[:200]]
        self.assertEmpty([text for text in [*paths, *lines] if text.encode() in content])

    @pytest.mark.slow
    def test_a_saved_model_translates_alike_without_the_package(self):
        flags = ["--model", self.run_folder, "--format=savedmodel", "--output=saved"]
        self.assertRegex(self.succeed("export", *flags).stderr, "warning: .*no glossary")
        readme = (self.folder / "saved" / "README.md").read_text("utf-8")
        self.assertRegex(readme, "(?s)leaves out.*no glossary.*source, untranslated")
        self.assertHoldsNoLineOrPath(self.folder / "saved")
        more = f"""
for name in ("to_bb", "to_aa", "to_bb_greedy", "to_aa_greedy"):
    for line in model.signatures[name](lines=tf.constant({self.lines!r}))["translations"]:
        print(line.numpy().decode())
"""
        code = manual.python("translating.md")[1] + more
        found = shell.python(code, self.folder, without=("unmt_tf", "data_prep"))
        beam = self.ours()
        self.assertEqual(found.splitlines(), [beam[0], *beam, *self.ours(beam=1)])

    def ctranslate2_agreement(self, quantization):
        flags = ["--output=fast", f"--quantization={quantization}"]
        self.succeed("export", "--model", self.run_folder, *flags)
        self.assertHoldsNoLineOrPath(self.folder / "fast")
        more = f"for to in 'bb', 'aa': print(*translate({self.lines!r}, to, beam=1), sep='\\n')"
        code, barred = manual.python("translating.md")[0] + more, ("unmt_tf", "tensorflow", "torch")
        found = shell.python(code, self.folder, without=barred).splitlines()[1:]
        return np.mean(np.array(found) == self.ours(beam=1))

    def test_ctranslate2_translates_alike_without_tensorflow(self):
        self.assertEqual(self.ctranslate2_agreement("float32"), 1)

    @pytest.mark.full
    def test_int8_changes_few_lines(self):
        self.assertGreaterEqual(self.ctranslate2_agreement("int8"), 0.9)

    def test_what_cannot_be_exported_gets_the_reason_and_writes_nothing(self):
        run = shutil.copytree(self.run_folder, self.folder / "run")
        settings = run / "best" / "pipeline.json"
        settings.write_text(settings.read_text().replace("plain", "moses"))

        def refusal():
            flags = ["--model=run", "--format=savedmodel", "--output=out"]
            return shell.run("export", *flags, cwd=self.folder).stderr

        self.assertRegex(refusal(), r"\Aerror: .*Moses.*--format ctranslate2\n\Z")
        for name in ("best", "last"):
            shutil.rmtree(run / name)
        self.assertRegex(refusal(), r"\Aerror: .*no weights yet")
        self.assertFalse((self.folder / "out").exists())
