"""Finding, loading and scoring stored models: a bad one is refused, or comes with its caveats."""

import json
import shutil

from data_prep.common.options import LanguageFile
from tests.support import shell, toy
from tests.support.releases import ReleaseCase
from unmt_tf.api.alignment import align_pairs
from unmt_tf.api.evaluation import evaluate_saved, score_run
from unmt_tf.evaluation.caveats import NOT_VALIDATED
from unmt_tf.storage.models import find_model, read_card
from unmt_tf.translation.translator import Translator


class StoredModelCase(ReleaseCase):
    def setUp(self):
        super().setUp()
        self.unpack("0_2")
        self.failed_run = self.folder / "short_teacher"  # It has only `last`, which repeats words.
        self.test_set = [self.lines(f"test.{language}") for language in toy.LANGUAGES]


class LoadingTest(StoredModelCase):
    def test_a_failed_model_is_refused_unless_its_folder_is_named(self):
        with self.assertRefused("failed validation", "repeats words", self.failed_run / "last"):
            Translator.load(self.failed_run)
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            translator = Translator.load(self.failed_run / "last")
        self.assertLen(translator.caveats, 2)
        self.assertEqual([record.getMessage() for record in logs.records], translator.caveats)

    def test_a_run_that_was_not_validated_yet_gives_its_last_weights_with_a_warning(self):
        shutil.rmtree(self.folder / "teacher" / "best")
        with self.assertLogs("unmt_tf", "WARNING"):
            self.assertEqual(find_model(self.folder / "teacher").name, "last")
        self.assertIn(NOT_VALIDATED, read_card(self.folder / "teacher" / "last").caveats)

    def test_aligning_logs_the_caveats(self):
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            list(align_pairs([], [], "bb", self.failed_run / "last"))
        self.assertIn("repeats words", "".join(logs.output))

    def test_an_export_is_named_as_the_cause_where_weights_are_needed(self):
        with self.assertRefused("is a CTranslate2 export", "exported from"):
            find_model(self.folder / "ctranslate2_export")


class ScoringTest(StoredModelCase):
    def test_a_failed_run_ends_with_its_scores_and_its_card_keeps_them(self):
        evaluation = score_run(self.failed_run, self.test_set)
        self.assertRegex(str(evaluation), "(?s)source, untranslated.*no better than.*BLEU: nrefs")
        self.assertRegex(str(evaluation).splitlines()[-1], "^The model failed validation.*repeats")
        card = read_card(self.failed_run / "last")
        self.assertEqual(card.scores, evaluation.scores)
        self.assertRegex(card.caveats[0], "no better than .*word-by-word.* in aa-bb")
        with self.assertRefused("failed validation"):
            find_model(self.failed_run)

    def test_a_failed_run_can_be_scored_and_its_scores_say_that_it_failed(self):
        scores = evaluate_saved(self.failed_run, []).scores
        self.assertIn("repeats words", "".join(scores["aa-bb"]["caveats"]))

    def test_scoring_on_other_text_warns_of_that_text_and_leaves_the_card_alone(self):
        model = self.folder / "teacher_model"
        card = (model / "model.json").read_bytes()
        mixed = "\n".join(self.test_set[0][:10] + self.test_set[1][:10])
        near_copy = self.file("copy", mixed.replace(".", "!", 1))
        test = [LanguageFile("aa", self.file("mixed", mixed)), LanguageFile("bb", near_copy)]
        scores = evaluate_saved(model, test).scores["aa-bb"]
        self.assertGreater(scores["untranslated"]["bleu"], 90)
        self.assertEqual(scores["untranslated"].keys(), scores["word_by_word"].keys())
        self.assertRegex(scores["caveats"][0], "untranslated source.* on this test set")
        self.assertEqual((model / "model.json").read_bytes(), card)

    def test_test_files_in_the_wrong_language_are_refused_unless_too_short_to_tell(self):
        def evaluate(first, second):
            test = [
                LanguageFile(label, self.file(label, "\n".join(lines)))
                for label, lines in (("aa", first), ("bb", second))
            ]
            return evaluate_saved(self.folder / "ctranslate2_export", test)

        aa, bb = self.test_set
        with self.assertRefused("swap their labels"):
            evaluate(bb, aa)
        with self.assertRefused("--test bb=FILE is in aa"):
            evaluate(aa, aa[::-1])
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            evaluate(bb[:2], aa[:2])
        self.assertIn("swap their labels", "".join(logs.output))

    def test_an_export_is_scored_without_tensorflow_and_its_caveat_is_printed_once(self):
        export = self.folder / "ctranslate2_export"
        with self.assertRefused("--test aa=FILE"):
            evaluate_saved(export, [])
        card = json.loads((export / "export.json").read_text("utf-8"))
        (export / "export.json").write_text(json.dumps(card | {"caveats": ["Mind the gap."]}))
        self.file("tensorflow.py", "raise SystemExit('TensorFlow was imported')")
        flags = ["--model", export, "--test=aa=test.aa", "--test=bb=test.bb"]
        result = shell.run("evaluate", *flags, cwd=self.folder)
        self.assertEqual(result.stderr, "warning: Mind the gap.\n")
        self.assertNotIn("Mind the gap.", result.stdout)
        self.assertRegex(result.stdout, rf"(?s)step 400.*{card['scores']['aa-bb']['chrf']:.2f}")
