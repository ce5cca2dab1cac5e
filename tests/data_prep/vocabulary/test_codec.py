"""The subword codec of one language, and the placeholders for what it cannot encode."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from data_prep.common.normalization import normalise
from data_prep.tokenization.casing import Casing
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


class CodecTest(TestCase):
    def test_long_words_take_several_subwords_and_unknown_ones_a_placeholder(self):
        ids, copied = CODEC.encode(["Hausboot", "Merkel", "42"])
        self.assertGreater(len(ids), 3)
        self.assertEqual(copied, ["Merkel", "42"])
        self.assertEqual(CODEC.decode(ids), ["hausboot", FIRST_PLACEHOLDER, FIRST_PLACEHOLDER + 1])

    @given(strategies.lines(WORDS))
    def test_decoding_undoes_encoding(self, line):
        tokens = tokenize(normalise(line))
        ids, copied = CODEC.encode(tokens)
        restored = fill_placeholders(CODEC.decode(ids), ids, copied)
        self.assertEqual(shown(restored).lower(), shown(tokens).lower())

    @given(st.lists(st.integers(0, CODEC.ids.stop + 3)))
    def test_no_ids_decode_to_an_internal_symbol(self, ids):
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
