"""Compares the search for each entry's nearest words and phrases with a full sort."""

from unittest import mock

import numpy as np

from data_prep.lexicon.spelling import contexts
from tests.support.base import TestCase


class ShortlistTest(TestCase):
    def test_both_languages_get_the_nearest_words_and_then_the_nearest_phrases(self):
        rng = np.random.default_rng(0)
        self.enterContext(mock.patch.object(contexts, "_BLOCK", 7))
        for words, phrases in ((40, 30), (9, 8)), ((25, 3), (0, 2)):
            vectors = [rng.standard_normal((n, 8), np.float32) for n in np.add(words, phrases)]
            for own, lists in enumerate(contexts._shortlists(vectors, words)):
                first_phrase = words[1 - own]
                for found, row in zip(lists, vectors[own] @ vectors[1 - own].T, strict=True):
                    order = np.argsort(-row)
                    for part, best in [
                        (found[:20], order[order < first_phrase][:20]),
                        (found[20:], order[order >= first_phrase][:6]),
                    ]:
                        self.assertCountEqual(part, [*best, *[-1] * (len(part) - len(best))])
