"""The default for close languages end to end: from two files to a translator and its export."""

import json

import pytest

from tests.support import relatives, shell, toy
from tests.support.base import TestCase
from tests.support.relatives import UNSEEN
from unmt_tf.api.planning import make_plan
from unmt_tf.translation.translator import Translator


@pytest.mark.slow
class RelatedRecipeTest(TestCase):
    def succeed(self, name, *flags):
        result = shell.run(name, *flags, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def test_it_is_chosen_beats_its_lexicon_and_respells_unseen_words_in_an_export(self):
        settings = toy.settings() | {"text.vocabulary_size": 200, "train.steps": 900}
        settings |= {"back_translation.batch_tokens": 400}
        flags = [f"--{name}={file}" for name in ("mono", "test") for file in relatives.files(name)]
        flags += ["--pair=cc-dd", "--reg=none", *(f"--set={k}={v}" for k, v in settings.items())]
        self.succeed("train", *flags)
        self.assertIn("already taken", self.succeed("train", *flags).stderr)
        run = self.folder / "runs" / "own-cc-dd-related-small-none-1"
        scores = json.loads(self.succeed("evaluate", f"--model={run}", "--json").stdout)["cc-dd"]
        self.assertGreater(scores["word_by_word"]["bleu"], 80)
        self.assertGreater(scores["bleu"], scores["word_by_word"]["bleu"] + 3)
        self.assertEqual(make_plan(relatives.request(train__init=str(run))).recipe, "related")

        self.succeed("export", f"--model={run}", "--format=ctranslate2", "--output=fast")
        unseen = next(word for word in UNSEEN if "g" in word)
        lines = [relatives.line_of(relatives.invent_sentences(3, count=100)[0]), unseen]
        code = "sys.path.insert(0, 'fast')\nfrom translate import translate\n"
        code += f"print(*translate({lines!r}, 'dd'), sep='\\n')"
        exported = shell.python(code, self.folder, without=("unmt_tf", "tensorflow", "numba"))
        translated = Translator.load(run).translate(lines[:1], "dd")
        self.assertEqual(exported.splitlines(), [*translated, relatives.shift(unseen)])
