"""A table of scores shows both baselines, and says when one of them wins."""

from tests.support.base import TestCase
from unmt_tf.evaluation.baselines import baseline_caveats
from unmt_tf.evaluation.score_table import score_rows, score_table
from unmt_tf.evaluation.scores import score


def scores(bleu, chrf, **baselines):
    return score(["a"], [["a"]]) | {"bleu": bleu, "chrf": chrf} | baselines


def row_titles(found):
    return [row[0].strip() for row in score_rows({"aa-bb": found})[1:]]


class BaselineTest(TestCase):
    def test_a_model_that_beats_both_gets_no_warning(self):
        found = scores(20, 50, word_by_word=scores(10, 40), untranslated=scores(1, 20))
        self.assertEqual(row_titles(found), ["aa-bb", "word by word", "source, untranslated"])
        self.assertNotIn("no better", score_table({"aa-bb": found}))

    def test_each_winner_is_named_with_its_metrics_and_a_tie_is_not_a_win(self):
        found = scores(9, 40, word_by_word=scores(8, 41), untranslated=scores(9, 45))
        self.assertIn(
            "no better than the untranslated source (by BLEU and chrF) or word-by-word "
            "translation (by chrF) in aa-bb",
            score_table({"aa-bb": found}),
        )

    def test_stored_results_without_the_untranslated_source_still_show(self):
        found = scores(9, 40, word_by_word=scores(10, 30))
        self.assertEqual(row_titles(found), ["aa-bb", "word by word"])
        self.assertLen(baseline_caveats({"aa-bb": found}), 1)

    @TestCase.cases(stored={}, new={"untranslated": scores(10, 30)})
    def test_a_model_without_a_lexicon_has_only_the_untranslated_source(self, more):
        found = scores(9, 40, word_by_word=scores(10, 30, untranslated=True), **more)
        self.assertEqual(row_titles(found), ["aa-bb", "source, untranslated"])
        self.assertNotIn("word-by-word", baseline_caveats({"aa-bb": found})[0])
