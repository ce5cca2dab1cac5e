"""The default tokenizer, segments and casing."""

import itertools

from hypothesis import given
from hypothesis import strategies as st

from data_prep.common.normalization import normalise
from data_prep.tokenization.segments import equal_parts, segments
from data_prep.tokenization.tokens import GLUE, detokenize, tokenize
from tests.support import strategies
from tests.support.base import TestCase
from tests.support.word_lists import named_text

WORDS = ["haus", "hausboot", "boot", "für", "straße", "der", f"{GLUE}."]


def shown(tokens):
    return " ".join(tokens).replace(GLUE, "+")


class TokensTest(TestCase):
    @TestCase.cases(
        punctuation=('"Hi!" (yes)', '"+ Hi +! +" (+ yes +)'),
        clitics=("l'eau John's", "l'+ eau John +'s"),
        numbers=("3,5 at 12:30, 2018.", "3,5 at 12:30 +, 2018 +."),
        url=("see https://example.org/a?b=1.", "see https://example.org/a?b=1 +."),
        unspaced=("我爱你", "我 +爱 +你"),
    )
    def test_lines_give_the_expected_tokens(self, case):
        self.assertEqual(shown(tokenize(case[0])), case[1])

    @given(strategies.lines())
    def test_tokenization_can_be_undone(self, line):
        self.assertEqual(detokenize(tokenize(normalise(line))), normalise(line))

    @given(strategies.lines())
    def test_normalised_text_is_one_line_and_stays_as_it_is(self, line):
        self.assertLessEqual(len(normalise(line).splitlines()), 1)
        self.assertEqual(normalise(normalise(line)), normalise(line))


class SegmentsTest(TestCase):
    def test_cuts_fall_at_sentence_ends_and_then_at_clause_ends(self):
        tokens = tokenize('Dr. No said "go." one two three, four five six, seven')
        self.assertEqual(
            [detokenize(segment) for segment in segments(tokens, 8)],
            ['Dr. No said "go."', "one two three, four five six,", "seven"],
        )

    @TestCase.cases(urdu="۔", amharic="።", armenian="։", hindi="।", burmese="။")
    def test_other_scripts_end_sentences_too(self, stop):
        self.assertLen(list(segments(tokenize(f"one two three{stop} " * 3), 30)), 3)

    def test_abbreviations_and_ordinals_do_not_end_a_sentence(self):
        sentences = ["We met with Mr. Smith in the U.S. Army.", "Wir sahen ihn am 3. Oktober."]
        found = segments(tokenize(" ".join(sentences)), 30)
        self.assertEqual(list(map(detokenize, found)), sentences)

    @given(strategies.lines(WORDS), st.integers(1, 8))
    def test_segments_are_short_and_lose_nothing(self, line, longest):
        tokens = tokenize(normalise(line))
        parts = [
            part for segment in segments(tokens, longest) for part in equal_parts(segment, longest)
        ]
        self.assertEqual(list(itertools.chain(*parts)), tokens)
        self.assertTrue(all(1 <= len(part) <= longest for part in parts))


class CasingTest(TestCase):
    def test_words_get_their_commonest_form_and_sentences_a_capital(self):
        casing = named_text(["Da ist ein Haus. Ein Haus ist da.", "Er sagt: Da ist es."]).casing
        cased = casing.restore(tokenize("ein haus: da ist iPhone. ist es"), capital_first=True)
        self.assertEqual(detokenize(cased), "Ein Haus: Da ist iPhone. Ist es")

    def test_the_capital_that_begins_a_line_does_not_count(self):
        casing = named_text(["Da ist es", "Es ist", "Es ist", "Es ist da"]).casing
        self.assertEmpty(casing.forms)
