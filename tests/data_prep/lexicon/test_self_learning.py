"""Tests the self-learning loop, matching by contexts, and the test of stability."""

import numpy as np

from data_prep.common.messages import Notices
from data_prep.lexicon.self_learning import (
    ContextMatcher,
    Matching,
    context_profiles,
    report_stability,
    self_learning,
)
from data_prep.lexicon.similarity import Dictionary, csls, normalise
from tests.support.base import TestCase


def shuffled_counts(words=200):
    """Returns two languages' context counts, which differ by a shuffle, and the true pairs."""
    rng = np.random.default_rng(0)
    counts, order = rng.poisson(rng.gamma(0.5, 20, (words, words))), rng.permutation(words)
    return counts, counts[order][:, order], Dictionary(np.arange(words), np.argsort(order))


def matcher_for(first, second):
    return ContextMatcher([context_profiles(first)], [context_profiles(second)], 0.0 * first)


class SelfLearningTest(TestCase):
    def run_rounds(self, qualities, patience):
        """Returns the settings of the rounds. A round's dictionary is the number of the round."""
        settings = []

        def run_round(number, setting):
            settings.append(setting)
            return Matching(number + 1, qualities[number])

        result = self_learning(0, run_round, "ab", patience)
        self.assertEqual(result, (len(settings), qualities[len(settings) - 1]))
        return "".join(settings)

    def test_without_patience_each_setting_runs_once(self):
        self.assertEqual(self.run_rounds([1, 2, 3], patience=0), "ab")

    def test_with_patience_a_setting_repeats_until_it_stops_improving(self):
        self.assertEqual(self.run_rounds([1, 0, 2, 2, 1, 2, 3, 0, 0, 9], patience=2), "aaaaabbbb")


class ContextMatcherTest(TestCase):
    def test_its_rounds_equal_a_plain_loop(self):
        rng = np.random.default_rng(0)
        (x, z), bonus = rng.normal(size=(2, 2, 40, 40)), 0.1 * rng.random((40, 40))
        rows = columns = seed = np.arange(10)
        for size in (20, 40):
            first = normalise(np.c_[x[0][:size, rows], x[1][:size, rows]])
            second = normalise(np.c_[z[0][:size, columns], z[1][:size, columns]])
            scores = csls(first @ second.T + bonus[:size, :size])
            is_best = (scores == scores.max(axis=0)) & (scores == scores.max(axis=1)[:, None])
            rows, columns = np.nonzero(is_best)
        found = ContextMatcher(x, z, bonus).grow(Dictionary(seed, seed), [20, None])
        self.assertAllEqual(found.pairs, [rows, columns])
        self.assertAllClose(found.quality, scores.max(axis=1).mean())

    def test_true_pairs_are_stable_and_chance_pairs_are_not(self):
        first, second, truth = shuffled_counts()
        self.assertEqual(matcher_for(first, second).stability(truth, [None] * 5), 1)
        unrelated = matcher_for(first, second.T)
        chance = unrelated.grow(truth, [None] * 5).pairs
        self.assertLess(unrelated.stability(chance, [None] * 5), 0.3)

    @TestCase.cases(stable=(0.94, 0), unstable=(0.2, 1))
    def test_stability_is_reported_and_a_low_one_is_a_caveat(self, case):
        stability, caveats = case
        notices = Notices()
        report_stability(stability, "spelling", 100_000, notices)
        self.assertStartsWith(notices.info[0], f"Lexicon stability: {stability:.0%} (under 50%")
        self.assertLen(notices.caveats, caveats)

    def test_a_tiny_text_is_a_caveat_however_stable_its_pairs_are(self):
        notices = Notices()
        report_stability(1.0, "spelling", 150, notices)
        self.assertRegex(notices.caveats[0], "unreliable.*150 tokens.*more text")
        self.assertEmpty(notices.info)
