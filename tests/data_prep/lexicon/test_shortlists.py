"""Tests the blockwise top-k search by CSLS against the full matrix."""

import numpy as np

from data_prep.lexicon.shortlists import shortlists
from data_prep.lexicon.similarity import csls
from tests.support.base import TestCase


class ShortlistsTest(TestCase):
    @TestCase.cases(cut=5, longer_than_one_side=9, longer_than_both=30)
    def test_the_most_similar_items_are_ranked_by_csls_in_both_directions(self, size):
        cosines = np.random.default_rng(0).uniform(-1, 1, (11, 7)).astype(np.float32)
        blocks = (cosines[start : start + 4] for start in range(0, 11, 4))
        both = shortlists(blocks, cosines.shape, size, k=3)
        for found, matrix in zip(both, [cosines, cosines.T], strict=True):
            scores = csls(matrix, 3)
            self.assertAllClose(found.hubness, np.sort(matrix)[:, -3:].mean(axis=1))
            for item, nearest in enumerate(np.argsort(-matrix)[:, :size]):
                ranked = nearest[np.argsort(-scores[item, nearest])]
                self.assertAllEqual(found.candidates[item], ranked)
                self.assertAllClose(found.scores[item], scores[item, ranked])
