"""Checks that the shortcuts for plain prose give what the full rules would."""

from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from data_prep.common.normalization import compile_rules
from data_prep.tokenization import prose, tokens
from tests.support.base import TestCase
from unmt_tf.translation.markup import chunks, span_finder

PARTS = ["a", "I", "x", "D", "www", "Mr", "é", "Ж", "ǅ", "ab", " ", " ", *"'’-.,;:!?"]
TEXTS = st.lists(st.sampled_from(PARTS), min_size=1, max_size=7).map("".join)


class ShortcutTest(TestCase):
    @given(TEXTS)
    def test_the_full_search_finds_nothing_in_what_is_taken_for_prose(self, text):
        self.assertFalse(span_finder._IS_PROSE(text) and span_finder._find(text, True))

    @given(TEXTS)
    def test_a_plain_word_is_never_protected(self, text):
        found = list(chunks.protected_ranges(text))
        with mock.patch.object(chunks, "_is_plain_word", return_value=False):
            self.assertEqual(list(chunks.protected_ranges(text)), found)

    @given(TEXTS, st.sampled_from([tokens._CLITICS, [prose._COMPOUND, prose._TITLE]]))
    def test_a_word_and_its_mark_are_tokenized_as_by_the_rules(self, text, special):
        for chunk in text.split():
            by_rules = chunk
            for pattern, replacement in compile_rules(tokens._tokenize_rules(special)):
                by_rules = pattern.sub(replacement, by_rules)
            self.assertEqual(tokens.chunk_tokenizer(special)(chunk), by_rules.split())
