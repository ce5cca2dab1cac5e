"""Number words get their values, and a name changes only into a spelling of itself."""

import collections
import random

from unicode_rbnf import RbnfEngine

from data_prep.common.messages import Notices
from data_prep.lexicon.meaning.learning import learn_meaning_words
from data_prep.lexicon.meaning.name_forms import name_forms
from data_prep.lexicon.meaning.number_words import (
    from_cldr,
    through_lexicon,
    with_ambiguous,
    with_joiner,
)
from data_prep.tokenization.tokens import tokenize
from data_prep.vocabulary.lexicon import Lexicon
from tests.support.base import TestCase
from tests.support.word_lists import named_text


def small_numbers(label):
    engine = RbnfEngine.for_language(label)
    return {engine.format_number(value).text: 1e-4 for value in range(2, 11)}


def numbers(label):
    return from_cldr(label, small_numbers(label))


def values(label, text):
    words = with_joiner(numbers(label), named_text(["a hundred and two or a hundred"] * 5).words)
    return [number.value for number in words.numbers_in(tokenize(text))]


class NumberWordsTest(TestCase):
    @TestCase.cases(**{label: label for label in ("en", "de", "fr", "hu", "ru")})
    def test_a_spelled_number_is_read_back(self, label):
        words, rng = numbers(label), random.Random(0)
        for value in [*range(2, 130), *rng.sample(range(130, 1000), 60), 2000, 12_000]:
            found = words.numbers_in(tokenize(f"x {words.spelled(str(value))} y"))
            self.assertEqual([number.value for number in found], [str(value)])

    @TestCase.cases(
        joined=("en", "two thousand three hundred and six men", ["2306"]),
        apart=("en", "two or three, twenty and five", ["2", "3", "20", "5"]),
        a_hundred=("en", "a hundred and twenty", ["120"]),
        another_word=("en", "two hundred in six days", ["200", "6"]),
        one_alone=("en", "one of them", []),
        ordinal=("en", "the twenty-fifth day", ["25."]),
        inflected=("de", "am fünften Tag kamen dreissig", ["5.", "30"]),
    )
    def test_words_join_into_one_number_only_where_they_form_one(self, case):
        label, text, expected = case
        self.assertEqual(values(label, text), expected)

    def test_a_label_is_ignored_if_the_text_is_in_another_language(self):
        self.assertEmpty(from_cldr("en", small_numbers("de")).number_values)

    def test_a_word_that_is_too_common_for_its_value_is_ambiguous(self):
        shares = small_numbers("hu") | {"hét": 1e-3}  # It also means "week".
        found = with_ambiguous(numbers("hu"), numbers("en"), shares, small_numbers("en"))
        self.assertIn("hét", found.ambiguous_numbers)
        self.assertNotIn("nyolc", found.ambiguous_numbers)

    def test_only_a_reliable_lexicon_lends_values(self):
        lexicons = Lexicon({"pěś": "fünf", "dom": "haus"}), Lexicon({"fünf": "pěś"})
        shares = collections.Counter(["pěś", "dom"])
        reliable, induced = (through_lexicon(numbers("de"), shares, *lexicons, r) for r in (1, 0))
        self.assertEqual(reliable.number_values, {"pěś": "5"})
        self.assertEqual((induced.number_values, induced.unknown_numbers), ({}, ["pěś"]))

    def test_the_scores_say_that_cldr_was_used_and_it_can_be_turned_off(self):
        texts = [named_text([" ".join(small_numbers(label))] * 3) for label in ("de", "en")]
        for uses_cldr in (True, False):
            notices = Notices()
            words = learn_meaning_words(["de", "en"], texts, False, uses_cldr, notices)
            self.assertEqual(bool(words[0].number_values), uses_cldr)
            self.assertEqual(any("CLDR" in caveat for caveat in notices.caveats), uses_cldr)


def text_with(counts, translations):
    lines = [f"he saw {name} there" for name, n in counts.items() for _ in range(n)]
    return named_text(lines, translations)


class NameFormsTest(TestCase):
    def test_an_acronym_is_kept_unless_both_lexicons_agree_even_if_nouns_have_capitals(self):
        translations = {"eu": "there", "tu": "saw", "uno": "vn", "haus": "saw"}
        own = text_with({"EU": 70, "TU": 9, "UNO": 70, "Haus": 70}, translations)
        other = text_with({"BTU": 9, "VN": 70}, {"vn": "uno", "saw": "haus"})
        self.assertEqual(name_forms(own, other), {"eu": "EU", "tu": "TU"})

    def test_a_name_is_kept_or_respelled_but_never_replaced(self):
        own = text_with(
            {"Titus": 6, "Jacob": 9, "Nogah": 1, "Clement": 3, "Germany": 40},
            {"titus": "pilatus", "jacob": "jakob", "nogah": "noah", "germany": "deutschland"},
        )
        other = text_with(
            {"Titus": 5, "Pilatus": 9, "Jakob": 8, "Noah": 2, "Deutschland": 40},
            {"pilatus": "titus", "jakob": "jacob", "noah": "nogah", "deutschland": "germany"},
        )
        self.assertEqual(
            name_forms(own, other),
            {"titus": "Titus", "jacob": "Jakob", "nogah": "Nogah", "clement": "Clement"},
        )
