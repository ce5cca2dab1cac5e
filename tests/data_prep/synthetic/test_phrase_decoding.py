"""The teacher's language model, phrase extraction and decoder, against plain Python."""

import functools
import itertools
import math
from collections import Counter

import numpy as np
from scipy import sparse

from data_prep.lexicon.contexts.text import BOUNDARY, NAME, UNKNOWN
from data_prep.synthetic.phrase_based import language_model
from data_prep.synthetic.phrase_based.aligned_pairs import Aligned, count_links
from data_prep.synthetic.phrase_based.decoder import MAX_WORDS, DecoderSettings, System, decode
from data_prep.synthetic.phrase_based.language_model import ORDER
from data_prep.synthetic.phrase_based.phrase_extraction import (
    MAX_PHRASE,
    PADDING,
    PhrasePairs,
    extract_phrases,
)
from data_prep.synthetic.phrase_based.phrase_scores import (
    ScoredPhrases,
    build_table,
    lexical_weights,
    penalise_unaligned,
    score_pairs,
)
from data_prep.synthetic.phrase_based.substitutes import decode_with_stand_ins
from tests.support.base import TestCase

SIZE = 9
WORDS = range(4, SIZE)


def flat(sentences):
    return np.array(
        [BOUNDARY] + [word for words in sentences for word in [*words, BOUNDARY]], np.int32
    )


def padded(phrases):
    return np.array([[*p, *[PADDING] * (MAX_PHRASE - len(p))] for p in phrases], np.int32)


def unpadded(row):
    return tuple(word for word in row.tolist() if word != PADDING)


def random_sentences(seed, count, longest=6):
    rng = np.random.default_rng(seed)
    shares = [0.4, 0.3, 0.15, 0.1, 0.05]
    lengths = rng.integers(1, longest + 1, count)
    return [tuple(rng.choice(WORDS, length, p=shares).tolist()) for length in lengths]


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


@functools.cache
def model():
    return language_model.estimate(flat(random_sentences(0, 150)), SIZE)


@functools.cache
def log_probability(words):
    """Of what follows the first word."""
    states = np.zeros(1, language_model.STATE)
    return sum([language_model.advance(model(), states[0], word) for word in words][1:])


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


def random_aligned(seed):
    """Sentence pairs, and the set of links of each."""
    rng = np.random.default_rng(seed)
    sources, targets = random_sentences(seed, 60), random_sentences(seed + 1, 60)
    links, masks = [], [0]
    for source, target in zip(sources, targets, strict=True):
        cells = itertools.product(range(len(source)), range(len(target)))
        links.append({cell for cell in cells if rng.random() < 0.2})
        masks += [sum(1 << i for i, j in links[-1] if j == word) for word in range(len(target) + 1)]
    pairs = Aligned(flat(sources), flat(targets), np.array(masks))
    return pairs, list(zip(sources, targets, links, strict=True))


def spans(length):
    ends = itertools.combinations(range(length + 1), 2)
    return [range(start, end) for start, end in ends if end - start <= MAX_PHRASE]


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

    def test_links_are_counted_with_edge_for_no_word(self):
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


def system_of(options, walls=()):
    """`options` are (source, target, score). Each target word is aligned to the first source."""
    sources, targets, scores = zip(*options, strict=True)
    masks = np.ones((len(options), MAX_PHRASE), np.uint8)
    pairs = PhrasePairs(padded(sources), padded(targets), masks, np.ones(len(options)))
    table = build_table(ScoredPhrases(pairs, np.array(scores)), model())
    return System(table, model(), np.isin(np.arange(SIZE), walls))


def derivations(source, options, search, walls, covered=frozenset(), last_end=0):
    """Every allowed translation, with its masks and its score without the language model's."""
    if len(covered) == len(source):
        yield (), (), 0
        return
    gap = min(set(range(len(source))) - covered)
    for span, (phrase, words, score) in itertools.product(spans(len(source)), options):
        if source[span.start : span.stop] != phrase or covered & set(span):
            continue
        crosses_wall = span.start > gap and set(walls) & set(source[gap : span.stop])
        if crosses_wall or span.start - gap > search.distortion_limit:
            continue
        score -= search.distortion_weight * abs(span.start - last_end)
        for rest in derivations(source, options, search, walls, covered | set(span), span.stop):
            yield words + rest[0], (1 << span.start,) * len(words) + rest[1], score + rest[2]


class DecoderTest(TestCase):
    COPY = ((UNKNOWN,), (UNKNOWN,), 0.0)

    @TestCase.cases(monotone=(0, ()), limited=(1, ()), free=(4, ()), with_a_wall=(4, (5,)))
    def test_a_wide_beam_equals_exhaustive_search(self, case):
        limit, walls = case
        rng = np.random.default_rng(0)
        phrases = [*[(word,) for word in WORDS] * 2, (4, 4), (4, 5), (5, 4), (4, 5, 4)]
        targets = [(), *random_sentences(2, len(phrases) - 1, longest=2)]
        options = list(zip(phrases, targets, rng.normal(size=len(phrases)), strict=True))
        search = DecoderSettings(
            beam=500, threshold=math.inf, distortion_limit=limit, distortion_weight=0.05
        )
        sources = random_sentences(3, 20, longest=4)
        for source in sources:
            scores = {}
            for words, masks, score in derivations(source, options, search, walls):
                total = score + log_probability((BOUNDARY, *words, BOUNDARY))
                scores[words, masks] = max(total, scores.get((words, masks), -math.inf))
            found = decode(flat([source]), system_of(options, walls), search)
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
        stand_ins = np.array([*[(PADDING, word) for word in range(SIZE)], (4, 5)], np.int32)
        ids, search = (
            flat([(5, SIZE, 4), [SIZE] * (MAX_WORDS - 1)]),
            DecoderSettings(distortion_limit=0),
        )
        pairs = decode_with_stand_ins(ids, stand_ins, system, search)
        self.assertAllEqual(pairs.source, ids)
        self.assertAllEqual(pairs.target, flat([(8, 7, 8, 7), [7] + [8] * (MAX_WORDS - 1)]))
        self.assertAllEqual(pairs.masks[:9], [0, 1, 2, 2, 4, 0, 1, 1, 2])
        self.assertEqual(pairs.masks[-2], 1 << (MAX_WORDS - 2))
