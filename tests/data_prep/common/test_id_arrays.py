"""Sentences of ids on disk."""

from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from data_prep.common import id_arrays
from tests.support.base import TestCase


class SentencesTest(TestCase):
    @given(st.lists(st.lists(st.integers(-1, 2**31 - 1), max_size=4), max_size=9))
    def test_sentences_are_read_back_across_blocks(self, sentences):
        sentences = [*sentences, [7]]
        with mock.patch.object(id_arrays, "_BLOCK_SENTENCES", 3):
            id_arrays.write_sentences(self.folder / "a", iter(sentences))
        stored = id_arrays.Sentences(self.folder / "a")
        self.assertEqual([stored[i].tolist() for i in range(len(stored))], sentences)
