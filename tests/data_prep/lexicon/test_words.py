"""Tests the grouping of words into stems, and the counting of their contexts."""

import numpy as np

from data_prep.common.id_arrays import Sentences, write_sentences
from data_prep.lexicon.cooccurrence import count_following
from data_prep.lexicon.words import UNLISTED, Stems, Words
from tests.support.base import TestCase


class WordsTest(TestCase):
    def words(self, forms, lines):
        write_sentences(self.folder / "words", lines)
        counts = np.arange(len(forms), 0, -1)
        return Words(forms, counts, len(forms), Sentences(self.folder / "words"))

    def test_cooccurrence_falls_with_distance_and_stops_at_line_ends(self):
        words = self.words(["a", "b", "c"], [[0, 1, 2, 0], [1, UNLISTED, 1]])
        counts = count_following(words, Stems.commonest(words, 0, 3), window=2)
        self.assertAllClose(counts, [[0, 1, 0.5], [0.5, 0.5, 1], [1, 0, 0]])

    def test_forms_share_a_stem_which_knows_its_commonest_form(self):
        words = self.words(["и", "народа", "народ", "народу"], [[0]])
        stems = Stems.commonest(words, 5, 10)
        self.assertEqual(stems.names, ["народ", "и"])
        self.assertAllEqual(stems.commonest_word, [1, 0])

    def test_common_words_have_their_own_group_and_rarer_forms_join_them(self):
        words = self.words(["народа", "и", "народ", "народу", "царь"], [[0]])
        stems = Stems.whole_words(words, 5, 3)
        self.assertEqual(stems.names, ["народа", "и", "народ"])
        self.assertAllEqual(stems.of_word, [0, 1, 2, 0, 3, 3])
        self.assertAllEqual(stems.counts, [5 + 2, 4, 3])
