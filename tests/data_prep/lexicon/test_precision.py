"""Tests the scoring of a lexicon against a dictionary."""

from data_prep.common.lines import UTF8
from data_prep.lexicon.precision import precision_at_1, read_dictionary
from data_prep.tokenization.tokenizers import Moses, Tokenizer
from tests.support.base import TestCase


class PrecisionTest(TestCase):
    def score(self, text, lexicon, source=None):
        dictionary = read_dictionary(self.file("d.txt", text), ("de", "en"), UTF8)
        plain = Tokenizer("en")
        return precision_at_1(lexicon, dictionary, {"a", "b", "c"}, (source or plain, plain))

    @TestCase.cases(
        spaces="x a\nx b\ny a\nz absent\nw a\n",
        windows_tabs="\ufeffX\ta\r\nx\tB\r\n\r\ny\ta \r\nz\tabsent\r\nnew york\ta",
    )
    def test_a_word_counts_if_it_could_be_found_and_any_translation_is_right(self, text):
        score = self.score(text, {"x": "b", "y": "c", "z": "a", "v": "a"})
        self.assertEqual((score.precision_at_1, score.words), (0.5, 2))

    def test_a_dictionary_loses_the_diacritics_that_the_model_lost(self):
        self.assertEqual(self.score("țară a", {"tara": "a"}, Moses("ro")).precision_at_1, 1)

    def test_a_dictionary_of_the_other_direction_is_refused(self):
        with self.assertRefused("other way round"):
            self.score("a x\n", {"x": "a"})

    def test_a_header_says_which_column_is_the_source(self):
        self.assertEqual(self.score("en\tde\na\tx\n", {"x": "a"}).precision_at_1, 1)
