"""Tests Sinkhorn's algorithm and the transport plans that are built on it."""

import numpy as np
from scipy import sparse

from data_prep.lexicon.transport import sinkhorn, sparse_transport_plan, transport_plan
from tests.support.base import TestCase


class SinkhornTest(TestCase):
    KERNEL = np.random.default_rng(0).uniform(0.1, 1, (3, 4))
    ROWS, COLUMNS = np.array([0.5, 0.3, 0.2]), np.array([0.4, 0.3, 0.2, 0.1])

    @TestCase.cases(dense=np.array, sparse=sparse.csr_array)
    def test_it_equals_scaling_rows_and_columns_in_turn(self, as_matrix):
        expected = self.KERNEL.copy()
        for _ in range(3):
            expected *= (self.ROWS / expected.sum(axis=1))[:, None]
            expected *= self.COLUMNS / expected.sum(axis=0)
        u, v = sinkhorn(as_matrix(self.KERNEL), (self.ROWS, self.COLUMNS), (1, 1), iterations=3)
        self.assertAllClose(u[:, None] * self.KERNEL * v, expected, atol=1e-12, rtol=0)

    def test_an_unbalanced_plan_minimises_its_objective(self):
        temperature, penalty = 0.5, 2.0
        power = penalty / (penalty + temperature)
        u, v = sinkhorn(self.KERNEL, (self.ROWS, self.COLUMNS), (power, power), iterations=100)
        plan = u[:, None] * self.KERNEL * v
        # The objective is −score + temperature·KL(plan | rows ⊗ columns) + penalty·KL(marginals).
        gradient = (
            -temperature * np.log(self.KERNEL)
            + temperature * np.log(plan / np.outer(self.ROWS, self.COLUMNS))
            + penalty * np.log(plan.sum(axis=1) / self.ROWS)[:, None]
            + penalty * np.log(plan.sum(axis=0) / self.COLUMNS)
        )
        self.assertAllClose(gradient, np.zeros((3, 4)))


class DensePlanTest(TestCase):
    def test_a_word_is_shared_among_its_translations_by_their_frequency(self):
        plan = transport_plan(np.ones((1, 2)), np.array([8]), np.array([6, 2]), 0.2, 0.1)
        self.assertAllClose(plan[0, :2] / plan[0, :2].sum(), [0.75, 0.25], atol=1e-3)

    def test_only_low_scoring_stems_are_left_unmatched(self):
        counts = np.array([45, 45, 10])

        def left_out(weakest):
            scores = np.diag([2, 2, weakest + 1]) - 1.0
            plan = transport_plan(scores, counts, counts, 0.025, 0.1)
            return plan[:3, -1] / plan[:3].sum(axis=1)

        self.assertAllClose(left_out(0.1), [0, 0, 1], atol=0.1)
        self.assertAllClose(left_out(0.8), [0, 0, 0], atol=0.1)

    def test_an_unbalanced_plan_does_not_give_a_words_surplus_to_a_wrong_partner(self):
        def wrong(marginal_penalty):
            counts = np.array([60, 40]), np.array([40, 60])
            plan = transport_plan(
                np.array([[1, 0.1], [0.1, 1]]), *counts, 0.025, 1e-3, marginal_penalty
            )
            return plan[0, 1] / plan[0].sum()

        self.assertAllClose([wrong(np.inf), wrong(1)], [1 / 3, 0], atol=0.01)


class SparsePlanTest(TestCase):
    def test_a_word_is_divided_among_its_candidates_by_their_frequency(self):
        scores = sparse.coo_array(([0.1, 0.1, 0.1], ([0, 0, 1], [0, 1, 2])))
        counts = np.array([6000, 4000]), np.array([4500, 1500, 4000])
        plan = sparse_transport_plan(scores, *counts, marginal_penalty=np.inf)
        self.assertAllClose(plan.toarray(), [[0.45, 0.15, 0], [0, 0, 0.4]], atol=1e-3)

    def test_the_plan_may_miss_frequencies_rather_than_pair_unlike_words(self):
        scores = sparse.coo_array(np.array([[0.3, -0.3], [-0.3, 0.3]]))
        counts = np.array([6000, 4000]), np.array([4000, 6000])
        exact = sparse_transport_plan(scores, *counts, marginal_penalty=np.inf).toarray()
        self.assertNear(exact[0, 1], 0.2, 0.01)
        self.assertLess(sparse_transport_plan(scores, *counts).toarray()[0, 1], 0.001)
