"""Tests the teacher's language model against Kneser-Ney smoothing in plain Python."""

from collections import Counter

import numpy as np

from data_prep.lexicon import language_model
from data_prep.lexicon.contexts.text import BOUNDARY, NAME
from data_prep.lexicon.language_model import ORDER
from tests.support.base import TestCase
from tests.support.teacher import SIZE, log_probability, model, padded, random_sentences


class PlainKneserNey:
    def __init__(self, sentences):
        self.seen = Counter(
            words[start : start + n]
            for words in [(BOUNDARY, *sentence, BOUNDARY) for sentence in sentences]
            for n in range(2, ORDER + 1)
            for start in range(len(words) - n + 1)
        )
        self.counts = Counter(ngram[1:] for ngram in self.seen)
        for ngram, count in self.seen.items():
            if len(ngram) == ORDER or ngram[0] == BOUNDARY:
                self.counts[ngram] = count

    def discounted(self, ngram):
        if self.seen[ngram] < (2 if len(ngram) > 2 else 1):
            return 0
        of_order = Counter(
            count for other, count in self.counts.items() if len(other) == len(ngram)
        )
        n = [of_order[count] + 1 for count in range(5)]
        k = min(self.counts[ngram], 3)
        discount = k - (k + 1) * n[1] / (n[1] + 2 * n[2]) * n[k + 1] / n[k]
        return self.counts[ngram] - min(max(discount, 0.1), k - 0.05)

    def distribution(self, history):
        counts = np.array([self.counts[*history, word] for word in range(SIZE)])
        if not history:
            return (counts + 0.5) / (counts + 0.5).sum()
        shares = np.array([self.discounted((*history, word)) for word in range(SIZE)])
        shares = shares / max(counts.sum(), 1)
        return shares + (1 - shares.sum()) * self.distribution(history[1:])


class LanguageModelTest(TestCase):
    def test_equals_plain_kneser_ney_and_sums_to_one(self):
        plain = PlainKneserNey(random_sentences(0, 150))
        for sentence in [(), (NAME,), (4, NAME, 4), *random_sentences(1, 40)]:
            words = (BOUNDARY, *sentence)
            logs = [
                log_probability((*words, word)) - log_probability(words) for word in range(SIZE)
            ]
            self.assertAllClose(np.exp(logs), plain.distribution(words[1 - ORDER :]), atol=1e-5)
            self.assertNear(np.exp(logs).sum(), 1, 1e-5)

    def test_scores_phrases_out_of_context(self):
        plain = PlainKneserNey(random_sentences(0, 150))
        first, second = plain.distribution(())[5], plain.distribution((5,))[4]
        scores = language_model.score_phrases(model(), padded([(5, 4), (), (5,)]))
        self.assertAllClose(np.exp(scores), [first * second, 1, first], atol=1e-5)
