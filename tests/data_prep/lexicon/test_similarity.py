"""Tests normalisation, rotation and CSLS against plain NumPy."""

from unittest import mock

import numpy as np
from scipy import sparse

from data_prep.lexicon import similarity
from data_prep.lexicon.edit_similarity import spelling_similarity
from data_prep.lexicon.similarity import (
    csls,
    csls_blocks,
    hubness,
    mutual_pairs,
    nearest_by_csls,
    procrustes,
    unit,
)
from tests.support.base import TestCase


class SimilarityTest(TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(similarity, "_BLOCK", 1))  # Blocks have 64 rows.
        rng = np.random.default_rng(0)
        self.x, self.z = unit(rng.normal(size=(150, 8))), unit(rng.normal(size=(90, 8)))

    def test_csls_follows_its_formula(self):
        cos = np.random.default_rng(0).random((5, 7))
        r_x, r_y = np.sort(cos, 1)[:, -3:].mean(1), np.sort(cos, 0)[-3:].mean(0)
        self.assertAllClose(csls(cos, 3), 2 * cos - r_x[:, None] - r_y)

    def test_the_nearest_word_found_in_blocks_is_that_of_the_full_matrix(self):
        full = csls(self.x @ self.z.T)
        self.assertAllClose(nearest_by_csls(3 * self.x, self.z), [full.argmax(1), full.max(1)])

    def test_each_block_gets_its_own_rows_of_the_bonus(self):
        bonus = sparse.csr_array(([0.3, 0.5], ([1, 140], [2, 7])), (150, 90))
        blocks = list(csls_blocks(self.x, self.z, hubness(self.z, self.x), bonus))
        cosines = self.x @ self.z.T
        r_z = np.sort(cosines, axis=0)[-10:].mean(axis=0)
        self.assertLen(blocks, 3)
        self.assertAllClose(np.hstack(blocks), [cosines + bonus, 2 * (cosines + bonus) - r_z])

    def test_mutual_pairs_leave_out_one_sided_choices(self):
        self.assertAllEqual(mutual_pairs(np.array([[0, 2], [1, 3], [2, 0]])), [[1, 2], [1, 0]])

    def test_procrustes_finds_a_rotation(self):
        rng = np.random.default_rng(0)
        x, rotation = rng.normal(size=(20, 4)), np.linalg.qr(rng.normal(size=(4, 4)))[0]
        self.assertAllClose(procrustes(x, x @ rotation), rotation)

    def test_spelling_crosses_scripts_and_ignores_short_words(self):
        similarity = spelling_similarity(["давид", "die", "!"], ["david", "davis", "die", "!"])
        self.assertAllClose(similarity, [[1, 0.6, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]])
