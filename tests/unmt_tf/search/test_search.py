import itertools

import numpy as np
import tensorflow as tf

from data_prep.vocabulary.symbols import EOS, PAD
from tests.support.base import TestCase
from unmt_tf.search.beam import _top_k, beam_search
from unmt_tf.search.greedy import greedy_search

BOS, WORDS, SIZE = 0, (2, 3), 4


def language_model(seed):
    """log P(token | the two tokens before it)."""
    logits = np.random.default_rng(seed).normal(size=(SIZE, SIZE, SIZE)) * 1.5
    logits[..., PAD] = -1e9
    return tf.nn.log_softmax(logits.astype(np.float32))


def next_token_of(table):
    """Its state is the token before the last, so a search must reorder states with beams."""
    return lambda last, _, state: (tf.gather_nd(table, tf.stack([state, last], 1)), last)


def search(table, limits, beam=None, penalty=1.0):
    bos, limits = tf.fill([len(limits)], BOS), tf.constant(limits)
    if beam is None:
        return greedy_search(next_token_of(table), bos, bos, limits, 6).numpy()
    state = tf.repeat(bos, beam)
    return beam_search(next_token_of(table), state, bos, limits, 6, beam, penalty).numpy()[:, 0]


def best_by_enumeration(table, limit, penalty):
    def score(tokens):
        context = (BOS, BOS, *tokens)
        total = sum(table[context[i : i + 3]] for i in range(len(tokens)))
        return total / len(tokens) ** penalty

    every = [(*w, EOS) for n in range(limit) for w in itertools.product(WORDS, repeat=n)]
    return list(max(every, key=score))


class SearchTest(TestCase):
    def test_greedy_takes_the_likeliest_token_up_to_each_rows_limit(self):
        for table in map(language_model, range(10)):
            for limit, row in enumerate(search(table, range(7))):
                tokens = [BOS, BOS]
                while len(tokens) - 2 < limit and tokens[-1] != EOS:
                    forced = len(tokens) - 1 == limit
                    tokens.append(EOS if forced else np.argmax(table[tokens[-2], tokens[-1]]))
                self.assertAllEqual(row, (tokens[2:] + [PAD] * 6)[:6])

    @TestCase.cases(in_groups=640, with_a_rest=650, too_few_groups=100)
    def test_the_top_k_by_groups_is_the_top_k(self, columns):
        scores = np.random.default_rng(0).normal(size=(200, columns)).astype(np.float32)
        self.assertAllEqual(_top_k(tf.constant(scores), 4)[1], np.argsort(-scores)[:, :4])

    def test_a_beam_of_one_is_greedy(self):
        for table in map(language_model, range(10)):
            self.assertAllEqual(search(table, range(7), beam=1), search(table, range(7)))

    def test_a_wide_beam_finds_the_best_and_the_penalty_lengthens_it(self):
        lengths = {0.0: 0, 1.0: 0}
        for table, penalty in itertools.product(map(language_model, range(10)), lengths):
            found = np.trim_zeros(search(table, [3], beam=12, penalty=penalty)[0], "b")
            self.assertAllEqual(found, best_by_enumeration(table.numpy(), 3, penalty))
            lengths[penalty] += len(found)
        self.assertGreater(lengths[1.0], lengths[0.0])

    def test_a_wide_beam_is_exact_at_any_limit_without_a_penalty(self):
        for table in map(language_model, range(10)):
            found = np.trim_zeros(search(table, [6], beam=64, penalty=0.0)[0], "b")
            self.assertAllEqual(found, best_by_enumeration(table.numpy(), 6, 0.0))

    def test_the_kept_hypotheses_are_distinct_and_the_best_first(self):
        for table in map(language_model, range(5)):
            bos, step = tf.fill([1], BOS), next_token_of(table)
            kept = beam_search(step, tf.repeat(bos, 12), bos, tf.constant([3]), 6, 12, 0.0, kept=4)
            found = [np.trim_zeros(row, "b").tolist() for row in kept.numpy()[0]]
            every = [[*w, EOS] for n in range(3) for w in itertools.product(WORDS, repeat=n)]
            scores = [
                sum(table.numpy()[(BOS, BOS, *tokens)[i : i + 3]] for i in range(len(tokens)))
                for tokens in every
            ]
            self.assertEqual(found, [every[index] for index in np.argsort(scores)[::-1][:4]])

    def test_a_row_does_not_depend_on_the_others(self):
        for table in map(language_model, range(5)):
            alone = [search(table, [limit], beam=2)[0] for limit in range(7)]
            self.assertAllEqual(search(table, range(7), beam=2), alone)
