"""Tests the counting of contexts against a plain count."""

import numpy as np

from data_prep.lexicon.contexts.counts import WINDOWS, Window, count_contexts, count_window
from data_prep.lexicon.contexts.text import BOUNDARY
from tests.support.base import TestCase


class ContextsTest(TestCase):
    def test_counts_equal_a_plain_count(self):
        ids, size = np.random.default_rng(0).integers(12, size=400).astype(np.int32), 10
        for window, counts in zip(WINDOWS, count_contexts(ids, size), strict=True):
            expected = np.zeros((12, 12))
            for i, j in np.ndindex(len(ids), len(ids)):
                if i != j and window.first <= j - i <= window.last:
                    between = ids[min(i, j) + 1 : max(i, j)]
                    if window.crosses_sentences or BOUNDARY not in between:
                        expected[ids[i], ids[j]] += 1
            self.assertAllEqual(counts.toarray(), expected[:size, :size])

    def test_words_and_contexts_may_be_numbered_differently(self):
        ids = np.random.default_rng(0).integers(12, size=400).astype(np.int32)
        by_word = count_window(ids, ids, (12, 12), Window(-3, 3)).toarray()
        found = count_window(ids // 2, (ids + 2) // 3, (6, 4), Window(-3, 3)).toarray()
        groups, classes = np.eye(6)[np.arange(12) // 2], np.eye(5)[(np.arange(12) + 2) // 3]
        self.assertAllEqual(found, (groups.T @ by_word @ classes)[:, :4])
