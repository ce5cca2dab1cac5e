"""Tests the extraction and the scoring of phrase pairs."""

import itertools
import math
from collections import Counter

import numpy as np
from scipy import sparse

from data_prep.lexicon.contexts.text import BOUNDARY, NAME
from data_prep.synthetic.phrase_based.aligned_pairs import Aligned, count_links
from data_prep.synthetic.phrase_based.phrase_extraction import (
    MAX_PHRASE,
    PADDING,
    PhrasePairs,
    extract_phrases,
)
from data_prep.synthetic.phrase_based.phrase_scores import (
    ScoredPhrases,
    lexical_weights,
    penalise_unaligned,
    score_pairs,
)
from tests.support.base import TestCase
from tests.support.teacher import SIZE, flat, padded, random_sentences, spans


def unpadded(row):
    return tuple(word for word in row.tolist() if word != PADDING)


def random_aligned(seed):
    """Returns random aligned pairs, both as `Aligned` and as (source, target, links) tuples."""
    rng = np.random.default_rng(seed)
    sources, targets = random_sentences(seed, 60), random_sentences(seed + 1, 60)
    links, masks = [], [0]
    for source, target in zip(sources, targets, strict=True):
        cells = itertools.product(range(len(source)), range(len(target)))
        links.append({cell for cell in cells if rng.random() < 0.2})
        masks += [sum(1 << i for i, j in links[-1] if j == word) for word in range(len(target) + 1)]
    pairs = Aligned(flat(sources), flat(targets), np.array(masks))
    return pairs, list(zip(sources, targets, links, strict=True))


class PhrasesTest(TestCase):
    def test_extraction_equals_a_plain_enumeration(self):
        pairs, sentences = random_aligned(0)
        expected, alignments = Counter(), {}
        for source, target, links in sentences:
            for rows, columns in itertools.product(spans(len(source)), spans(len(target))):
                touching = [(i, j) for i, j in links if i in rows or j in columns]
                if touching and all(i in rows and j in columns for i, j in touching):
                    pair = tuple(source[i] for i in rows), tuple(target[j] for j in columns)
                    expected[pair] += 1
                    alignments.setdefault(
                        pair, {(i - rows[0], j - columns[0]) for i, j in touching}
                    )

        phrases = extract_phrases(pairs)
        self.assertLen(phrases.counts, len(expected))
        cells = list(itertools.product(range(MAX_PHRASE), repeat=2))
        for source, target, masks, count, reverse in zip(
            *phrases, phrases.reversed().masks, strict=True
        ):
            pair = unpadded(source), unpadded(target)
            self.assertEqual(count, expected[pair])
            self.assertEqual({(i, j) for i, j in cells if masks[j] >> i & 1}, alignments[pair])
            self.assertEqual({(i, j) for i, j in cells if reverse[i] >> j & 1}, alignments[pair])

    def test_an_unaligned_word_is_counted_as_linked_to_boundary(self):
        pairs = Aligned(flat([(4, 5, 6)]), flat([(7, 8)]), np.array([0, 0b101, 0, 0]))
        counts = dict(count_links(pairs, (SIZE, SIZE)).todok())
        self.assertEqual(counts, {(4, 7): 1, (6, 7): 1, (BOUNDARY, 8): 1, (5, BOUNDARY): 1})

    def test_lexical_weight_takes_each_words_best_explanation(self):
        lexicon = sparse.csr_array(([3.0, 1, 1, 1], ([4, 4, 5, 5], [7, 8, 7, 8])), (SIZE, SIZE))
        weights = lexical_weights(padded([(4, 5), (4,)]), padded([(7, 8), (6,)]), lexicon)
        self.assertAllClose(np.exp(weights), [3 / 4 * 1 / 2, 0], atol=1e-5)

    def test_losing_a_word_costs_more_if_it_usually_has_a_counterpart(self):
        article, negation = 4, 5
        cells = [article, article, negation], [BOUNDARY, 7, 8]
        lexicon = sparse.csr_array(([1.0, 1, 1], cells), (SIZE, SIZE))
        sources = padded([(6,), (6, article), (6, negation), (6,)])
        targets, masks = padded([(7,), (7,), (7,), (7, 8)]), np.uint8([[1, 0, 0, 0]] * 4)
        scored = ScoredPhrases(PhrasePairs(sources, targets, masks, np.ones(4)), np.zeros(4))
        expected = [0, 1.5 * math.log(0.52), 1.5 * math.log(0.02), 0.5 * math.log(0.02)]
        self.assertAllClose(penalise_unaligned(scored, lexicon).scores, expected)

    def test_pairs_that_lose_or_invent_a_name_are_dropped(self):
        sources, targets = padded([(NAME, 4), (NAME, 4), (4,)]), padded([(5, NAME), (5,), (NAME,)])
        pairs = PhrasePairs(sources, targets, np.zeros((3, MAX_PHRASE), np.uint8), np.ones(3))
        lexicon = sparse.csr_array(np.ones((SIZE, SIZE)))
        kept = score_pairs(pairs, lexicon, lexicon, smoothing=1).pairs
        self.assertAllEqual(kept.targets, targets[:1])
