"""The default for close languages end to end: from two files to a translator and its export."""

import json
from pathlib import Path
from unittest import mock

import pytest
import sacrebleu

from data_prep.vocabulary.lexicon import Lexicon
from tests.support import relatives, shell, toy
from tests.support.base import TestCase
from tests.support.relatives import ARTICLE, UNSEEN, WORDS
from unmt_tf.api.planning import make_plan
from unmt_tf.translation.translator import Translator


@pytest.mark.slow
class RelatedRecipeTest(TestCase):
    def succeed(self, name, *flags):
        result = shell.run(name, *flags, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def bleu_without_context(self, run):
        """Scores the model on drafts that ignore context, so that any gain is its own."""
        sources, references = (
            Path(file.partition("=")[2]).read_text("utf-8").splitlines()
            for file in relatives.files("test")
        )
        with mock.patch.object(Lexicon, "_chooser", None):
            translations = Translator.load(run).translate(sources, "dd")
        return sacrebleu.corpus_bleu(translations, [references]).score

    def test_it_is_chosen_beats_its_lexicon_and_respells_unseen_words_in_an_export(self):
        settings = toy.settings() | {"text.vocabulary_size": 200, "train.steps": 900}
        settings |= {"back_translation.batch_tokens": 600}
        # With less text, the model would memorise its sentences instead of learning the rule.
        flags = [f"--mono={file}" for file in relatives.files("mono", count=16_000)]
        flags += [f"--test={file}" for file in relatives.files("test")]
        flags += ["--pair=cc-dd", "--reg=none", *(f"--set={k}={v}" for k, v in settings.items())]
        self.succeed("train", *flags)
        self.assertIn("already taken", self.succeed("train", *flags).stderr)
        run = self.folder / "runs" / "own-cc-dd-related-small-none-1"
        scores = json.loads(self.succeed("evaluate", f"--model={run}", "--json").stdout)["cc-dd"]
        self.assertGreater(scores["word_by_word"]["bleu"], 80)
        self.assertGreater(scores["bleu"], scores["word_by_word"]["bleu"] + 3)
        self.assertGreater(self.bleu_without_context(run), scores["word_by_word"]["bleu"] + 3)
        self.assertEqual(make_plan(relatives.request(train__init=str(run))).recipe, "related")

        self.succeed("export", f"--model={run}", "--format=ctranslate2", "--output=fast")
        exported = self.succeed("evaluate", "--model=fast", "--json", *flags[2:4]).stdout
        self.assertNear(json.loads(exported)["cc-dd"]["bleu"], scores["bleu"], 1)
        unseen = next(word for word in UNSEEN if word.startswith("b") and "g" in word)
        sentence = [*WORDS[1:5], ARTICLE, unseen, WORDS[5], "."]
        code = "sys.path.insert(0, 'fast')\nfrom translate import translate\n"
        code += f"print(*translate([{relatives.line_of(sentence)!r}], 'dd'))"
        exported = shell.python(code, self.folder, without=("unmt_tf", "tensorflow", "numba"))
        self.assertEqual(exported.strip(), relatives.line_of(relatives.translate(sentence)))
