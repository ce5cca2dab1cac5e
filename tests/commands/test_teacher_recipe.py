"""The `teacher` recipe end to end: from two files to a translator and its export."""

import json

import pytest

from tests.support import shell, toy
from tests.support.base import TestCase
from unmt_tf.translation.translator import Translator


@pytest.mark.slow
class TeacherRecipeTest(TestCase):
    def succeed(self, name, *flags):
        result = shell.run(name, *flags, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def test_it_learns_the_word_order_and_keeps_names_numbers_and_punctuation(self):
        flags = shell.toy_flags("train.steps=500", "teacher.rounds=3")
        self.succeed("train", "--recipe=teacher", "--reg=none", "--run=run", *flags)
        for scores in json.loads(self.succeed("evaluate", "--model=run", "--json")).values():
            self.assertGreater(scores["bleu"], 80)
            self.assertLess(scores["word_by_word"]["bleu"], 50)

        (first, second), (one, two) = (toy.lines("test", name)[:2] for name in toy.LANGUAGES)
        lines = [f"„{first}“ – ({second})", f"{first[:-1]} Merkel 2018.", "", "***"]
        found = Translator.load(self.folder / "run").translate(lines, "bb", beam=1)
        self.assertEqual([found[0], *found[2:]], [f"„{one}“ – ({two})", "", "***"])
        self.assertRegex(found[1], "Merkel.*2018")

        self.succeed("export", "--model=run", "--format=ctranslate2", "--output=fast")
        code = "sys.path.insert(0, 'fast')\nfrom translate import translate\n"
        code += f"print(*translate({lines!r}, 'bb', beam=1), sep='\\n')"
        exported = shell.python(code, self.folder, without=("unmt_tf", "tensorflow", "numba"))
        self.assertEqual(exported.splitlines(), found)
