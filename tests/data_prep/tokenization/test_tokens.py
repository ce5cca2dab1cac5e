import itertools
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from data_prep.common.normalization import normalise
from data_prep.tokenization.casing import Casing, CasingCounter
from data_prep.tokenization.segments import equal_parts, segments
from data_prep.tokenization.tokens import GLUE, detokenize, tokenize
from data_prep.vocabulary.codec import MonolingualCodec
from data_prep.vocabulary.placeholders import fill_placeholders
from data_prep.vocabulary.symbols import FIRST_PLACEHOLDER, FIRST_SUBWORD, PLACEHOLDERS
from tests.support import strategies
from tests.support.base import TestCase

WORDS = ["haus", "hausboot", "boot", "für", "straße", "der", f"{GLUE}."]
CODEC = MonolingualCodec.learn(dict.fromkeys(WORDS, 5), 24, Casing({}, []), FIRST_SUBWORD)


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
    def test_tokens(self, case):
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

    def test_abbreviations_and_ordinals_end_no_sentence(self):
        sentences = ["We met with Mr. Smith in the U.S. Army.", "Wir sahen ihn am 3. Oktober."]
        found = segments(tokenize(" ".join(sentences)), 30)
        self.assertEqual(list(map(detokenize, found)), sentences)

    @given(strategies.lines(WORDS), st.integers(1, 8))
    def test_chunks_are_short_and_lose_nothing(self, line, longest):
        tokens = tokenize(normalise(line))
        parts = [
            part for segment in segments(tokens, longest) for part in equal_parts(segment, longest)
        ]
        self.assertEqual(list(itertools.chain(*parts)), tokens)
        self.assertTrue(all(1 <= len(part) <= longest for part in parts))


class CasingTest(TestCase):
    def test_words_get_their_commonest_form_and_sentences_a_capital(self):
        counter = CasingCounter()
        for line in ["Da ist ein Haus. Ein Haus ist da.", "Er sagt: Da ist es."]:
            counter.add(tokenize(line))
        casing = counter.casing({"haus", "ein", "da", "ist"})
        cased = casing.restore(tokenize("ein haus: da ist iPhone. ist es"), capital_first=True)
        self.assertEqual(detokenize(cased), "Ein Haus: Da ist iPhone. Ist es")


class CodecTest(TestCase):
    def test_long_words_take_several_subwords_and_unknown_ones_a_placeholder(self):
        ids, copied = CODEC.encode(["Hausboot", "Merkel", "42"])
        self.assertGreater(len(ids), 3)
        self.assertEqual(copied, ["Merkel", "42"])
        self.assertEqual(CODEC.decode(ids), ["hausboot", FIRST_PLACEHOLDER, FIRST_PLACEHOLDER + 1])

    @given(strategies.lines(WORDS))
    def test_any_text_survives_its_ids(self, line):
        tokens = tokenize(normalise(line))
        ids, copied = CODEC.encode(tokens)
        restored = fill_placeholders(CODEC.decode(ids), ids, copied)
        self.assertEqual(shown(restored).lower(), shown(tokens).lower())

    @given(st.lists(st.integers(0, CODEC.ids.stop + 3)))
    def test_no_output_of_a_model_shows_a_mark(self, ids):
        self.assertNotRegex(detokenize(fill_placeholders(CODEC.decode(ids), [], [])), f"[▁<{GLUE}]")


class PlaceholderTest(TestCase):
    def test_placeholders_follow_the_models_order(self):
        first, second = FIRST_PLACEHOLDER, FIRST_PLACEHOLDER + 1
        filled = fill_placeholders([second, "sees", first], [first, 99, second], ["Ann", "Bob"])
        self.assertEqual(filled, ["Bob", "sees", "Ann"])

    def test_a_name_whose_placeholders_are_missing_stays_together_and_inside_the_sentence(self):
        source = [99, FIRST_PLACEHOLDER, FIRST_PLACEHOLDER + 1, 98]
        filled = fill_placeholders(["says", "."], source, ["Angela", "Merkel"])
        self.assertEqual(filled, ["says", "Angela", "Merkel", "."])

    @given(
        st.lists(st.sampled_from(["haus", "Merkel", "42", "🙂"]), max_size=30),
        st.lists(
            st.just("word") | st.integers(FIRST_PLACEHOLDER, FIRST_PLACEHOLDER + PLACEHOLDERS - 1)
        ),
    )
    def test_each_copied_token_comes_out_once_whatever_the_model_wrote(self, tokens, output):
        ids, copied = CODEC.encode(tokens)
        expected = Counter(copied) + Counter(word=output.count("word"))
        self.assertEqual(Counter(fill_placeholders(output, ids, copied)), expected)
