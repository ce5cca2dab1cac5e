"""Tests VecMap on vectors whose true mapping is known."""

from unittest import mock

import numpy as np
from scipy import sparse

from data_prep.lexicon import similarity
from data_prep.lexicon.similarity import nearest_by_csls
from data_prep.lexicon.vecmap import identical_strings, vecmap
from tests.support.base import TestCase


def rotated_and_shuffled(noise, words=200, width=16):
    """Returns two languages' vectors, and each word's true translation."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(12, width))
    x = centres[rng.zipf(1.3, words) % 12] + rng.normal(size=(words, width)) * 0.7
    order, rotation = rng.permutation(words), np.linalg.qr(rng.normal(size=(width, width)))[0]
    z = (x + noise * rng.normal(size=x.shape))[order] @ rotation
    return x.astype(np.float32), z.astype(np.float32), np.argsort(order)


class VecMapTest(TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(similarity, "_BLOCK", 1))  # 64 rows at a time

    def test_a_rotation_and_a_shuffle_are_recovered_without_any_pair(self):
        x, z, truth = rotated_and_shuffled(noise=0.05)
        self.assertLess(np.mean(nearest_by_csls(x, z)[0] == truth), 0.05)
        self.assertAllEqual(nearest_by_csls(*vecmap(x, z, size=200))[0], truth)

    def test_identical_strings_can_seed_it_and_words_beyond_its_size_are_mapped_too(self):
        x, z, truth = rotated_and_shuffled(noise=0.1)
        first, second = ([f"{side}{n}" for n in range(200)] for side in "xz")
        for row in range(0, 200, 10):
            second[truth[row]] = first[row]
        seed = identical_strings(first, second)
        self.assertAllEqual(seed, [range(0, 200, 10), truth[::10]])
        self.assertGreater(np.mean(nearest_by_csls(*vecmap(x, z, 180, seed))[0] == truth), 0.95)
        with self.assertRefused("no word in common", "lexicon.method"):
            identical_strings(["a"], ["b"])

    def test_a_bonus_keeps_known_pairs_from_drifting_away(self):
        x, z = np.random.default_rng(0).normal(size=(2, 200, 48)).astype(np.float32)
        known = similarity.Dictionary(np.arange(0, 200, 10), np.arange(199, 0, -10))
        bonus = sparse.csr_array((np.full(20, 0.3), known), (200, 200))

        def share_kept(bonus):
            best, _ = nearest_by_csls(*vecmap(x, z, 200, known, bonus))
            return np.mean(best[known.rows] == known.columns)

        self.assertGreater(share_kept(bonus), share_kept(None) + 0.4)

    def test_fewer_words_than_dimensions_stay_finite(self):
        x, z, _ = rotated_and_shuffled(noise=0, words=10)
        self.assertTrue(np.isfinite(vecmap(x, z, size=10)).all())
