"""Tests the decoder against exhaustive search, and at its limits."""

import itertools
import math
from unittest import mock

import numpy as np

from data_prep.lexicon.contexts.text import BOUNDARY, UNKNOWN
from data_prep.synthetic.phrase_based.decoder import MAX_WORDS, DecoderSettings, System, decode
from data_prep.synthetic.phrase_based.phrase_extraction import MAX_PHRASE, PADDING, PhrasePairs
from data_prep.synthetic.phrase_based.phrase_scores import ScoredPhrases
from data_prep.synthetic.phrase_based.phrase_table import build_table
from data_prep.synthetic.phrase_based.substitutes import decode_with_substitutes
from tests.support.base import TestCase
from tests.support.teacher import (
    SIZE,
    WORDS,
    flat,
    log_probability,
    model,
    padded,
    random_sentences,
    spans,
)


def system_of(options, barriers=()):
    """Builds a system from (source, target, score) options. Targets link to the first word."""
    sources, targets, scores = zip(*options, strict=True)
    masks = np.ones((len(options), MAX_PHRASE), np.uint8)
    pairs = PhrasePairs(padded(sources), padded(targets), masks, np.ones(len(options)))
    table = build_table(ScoredPhrases(pairs, np.array(scores)), model())
    return System(table, model(), np.isin(np.arange(SIZE), barriers))


def derivations(source, options, settings, barriers, covered=frozenset(), last_end=0):
    """Yields every allowed translation, its masks, and its score without the language model."""
    if len(covered) == len(source):
        yield (), (), 0
        return
    gap = min(set(range(len(source))) - covered)
    for span, (phrase, words, score) in itertools.product(spans(len(source)), options):
        if source[span.start : span.stop] != phrase or covered & set(span):
            continue
        crosses_barrier = span.start > gap and set(barriers) & set(source[gap : span.stop])
        if crosses_barrier or span.start - gap > settings.distortion_limit:
            continue
        score -= settings.distortion_weight * abs(span.start - last_end)
        for rest in derivations(
            source, options, settings, barriers, covered | set(span), span.stop
        ):
            yield words + rest[0], (1 << span.start,) * len(words) + rest[1], score + rest[2]


class DecoderTest(TestCase):
    COPY = ((UNKNOWN,), (UNKNOWN,), 0.0)

    @TestCase.cases(monotone=(0, ()), limited=(1, ()), free=(4, ()), with_a_barrier=(4, (5,)))
    def test_a_wide_beam_equals_exhaustive_search(self, case):
        limit, barriers = case
        rng = np.random.default_rng(0)
        phrases = [*[(word,) for word in WORDS] * 2, (4, 4), (4, 5), (5, 4), (4, 5, 4)]
        targets = [(), *random_sentences(2, len(phrases) - 1, longest=2)]
        options = list(zip(phrases, targets, rng.normal(size=len(phrases)), strict=True))
        settings = DecoderSettings(
            beam=500, threshold=math.inf, distortion_limit=limit, distortion_weight=0.05
        )
        sources = random_sentences(3, 20, longest=4)
        for source in sources:
            scores = {}
            for words, masks, score in derivations(source, options, settings, barriers):
                total = score + log_probability((BOUNDARY, *words, BOUNDARY))
                scores[words, masks] = max(total, scores.get((words, masks), -math.inf))
            found = decode(flat([source]), system_of(options, barriers), settings)
            score = scores[tuple(found.target[1:-1]), tuple(found.masks[1:-1])]
            self.assertNear(score, max(scores.values()), 1e-4)

    def test_sentences_keep_their_order_and_words_without_options_are_copied(self):
        system = system_of([self.COPY, ((4,), (7,), 0.0), ((5,), (8, 8), 0.0)])
        pairs = decode(
            flat([(4,), (), (5, 6), (4,), (5,)]), system, DecoderSettings(distortion_limit=0)
        )
        self.assertAllEqual(pairs.target, flat([(7,), (), (8, 8, UNKNOWN), (7,), (8, 8)]))
        self.assertAllEqual(pairs.masks, flat([(1,), (), (1, 1, 2), (1,), (1, 1)]))
        self.assertAllEqual(decode(flat([]), system, DecoderSettings()).target, [BOUNDARY])

    def test_the_longest_sentence_is_translated_and_a_longer_one_refused(self):
        system = system_of([((4,), (7,) * MAX_PHRASE, 0.0)])
        pairs = decode(flat([[4] * MAX_WORDS]), system, DecoderSettings())
        self.assertCountEqual(pairs.masks[1:-1], [1 << i for i in range(MAX_WORDS)] * MAX_PHRASE)
        with self.assertRaisesRegex(ValueError, "at most 60 words"):
            decode(flat([[4] * (MAX_WORDS + 1)]), system, DecoderSettings())

    def test_both_parts_of_a_compound_are_aligned_to_it_while_they_fit(self):
        system = system_of([((4,), (7,), 0.0), ((5,), (8,), 0.0)])
        substitutes = np.array([*[(PADDING, word) for word in range(SIZE)], (4, 5)], np.int32)
        ids, settings = (
            flat([(5, SIZE, 4), [SIZE] * (MAX_WORDS - 1)]),
            DecoderSettings(distortion_limit=0),
        )
        pairs = decode_with_substitutes(ids, substitutes, system, settings)
        self.assertAllEqual(pairs.source, ids)
        self.assertAllEqual(pairs.target, flat([(8, 7, 8, 7), [7] + [8] * (MAX_WORDS - 1)]))
        self.assertAllEqual(pairs.masks[:9], [0, 1, 2, 2, 4, 0, 1, 1, 2])
        self.assertEqual(pairs.masks[-2], 1 << (MAX_WORDS - 2))

    def test_the_number_of_cores_does_not_change_the_result(self):
        system = system_of([((word,), (word, 4), 0.0) for word in WORDS])
        ids, results = flat(random_sentences(4, 5)), []
        for cores in (1, 2, 8):
            with mock.patch(f"{decode.__module__}.usable_cores", return_value=cores):
                results.append(decode(ids, system, DecoderSettings()))
        for result in results[1:]:
            self.assertAllEqual(result.target, results[0].target)
            self.assertAllEqual(result.masks, results[0].masks)
