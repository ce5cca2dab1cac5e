"""Tests sparse association vectors against dense NumPy versions."""

import numpy as np
from scipy import sparse

from data_prep.lexicon.associations import associations, pair_products
from data_prep.lexicon.similarity import unit
from tests.support.base import TestCase


def random_counts(seed):
    return np.random.default_rng(seed).poisson(0.8, (9, 14)).astype(np.float32)


class AssociationsTest(TestCase):
    def test_associations_are_unit_rows_of_discounted_positive_pmi(self):
        counts = random_counts(0)
        smoothed = counts.sum(axis=0) ** 0.75
        expected = counts.sum(axis=1, keepdims=True) * smoothed / smoothed.sum()
        information = np.log(np.maximum(counts, 1e-9) / expected)
        wanted = unit(information * (information > 0.5) * counts / (counts + 1))
        found = associations(sparse.csr_array(counts), minimum=0.5)
        self.assertAllClose(found.toarray(), wanted, atol=1e-5)

    def test_products_of_pairs_are_cells_of_the_full_product(self):
        x, z = random_counts(1), random_counts(2)
        rows, columns = np.random.default_rng(3).integers(-1, 9, (2, 60))
        found = pair_products(sparse.csr_array(x), sparse.csr_array(z), rows, columns)
        self.assertAllClose(found, (x @ z.T)[rows, columns] * (np.minimum(rows, columns) >= 0))
