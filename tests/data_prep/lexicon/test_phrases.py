import itertools
from collections import Counter

import numpy as np

from data_prep.common.id_arrays import Sentences, write_sentences
from data_prep.lexicon.phrases import (
    MAX_PHRASE_LENGTH,
    PhraseEntry,
    Phrases,
    best_segmentation,
    sample_phrases,
)
from data_prep.lexicon.refinement import smoothed_pmi
from data_prep.lexicon.similarity import normalise
from data_prep.lexicon.translation_table import DROPPED, TranslationTable
from data_prep.lexicon.words import UNLISTED, LanguageData, Stems, Words
from tests.support import toy
from tests.support.base import TestCase

FORMS = ["a", "b", "-", ",", "rare"]


def partitions(length):
    for cuts in itertools.product([False, True], repeat=length - 1):
        edges = [0, *itertools.compress(range(1, length), cuts), length]
        yield [range(*span) for span in itertools.pairwise(edges)]


class PhraseTest(TestCase):
    def language(self, lines):
        write_sentences(self.folder / "words", lines)
        words = Words(FORMS, np.array([5, 4, 3, 2, 1]), 4, Sentences(self.folder / "words"))
        return LanguageData(words, Stems.commonest(words, 0, 5), np.eye(5))

    def test_phrases_and_their_contexts_match_a_plain_count(self):
        rng = np.random.default_rng(0)
        lines = [rng.integers(UNLISTED, 5, rng.integers(12)).tolist() for _ in range(1500)]
        found, counts, after = Phrases(self.language(lines), 1000), Counter(), Counter()
        for line in lines:
            for start, end in itertools.combinations(range(len(line) + 1), 2):
                if end - start <= MAX_PHRASE_LENGTH and set(phrase := tuple(line[start:end])) <= {
                    0,
                    1,
                    2,
                }:
                    counts[phrase] += 1
                    for distance, word in enumerate(line[end : end + 3]):
                        after[phrase, word] += 1 - distance / 3
        kept = {phrase: count for phrase, count in counts.items() if count >= 6}
        self.assertEqual(dict(zip(found.phrases, found.counts, strict=True)), kept)
        self.assertEqual(max(map(len, kept)), MAX_PHRASE_LENGTH)
        expected = [[after[phrase, word] for word in range(5)] for phrase in found.phrases]
        self.assertAllClose(found.context_counts(10)[0].toarray(), expected, rtol=1e-4)

    def test_pmi_is_smoothed_mutual_information(self):
        counts = np.array([[9.0, 1, 0], [0, 5, 5], [2, 2, 6]])
        expected = np.outer([10, 10, 10], [11, 8, 11]) / 30
        self.assertAllClose(smoothed_pmi(counts), normalise(np.log((counts + 1) / (expected + 1))))

    def test_the_segmentation_equals_that_of_exhaustive_search(self):
        def worth(parts):
            phrases = [sentence[part.start : part.stop] for part in parts if len(part) > 1]
            return sum(len(p) * (table[p].score - 0.05) if p in table else -99 for p in phrases)

        for rng in map(np.random.default_rng, range(30)):
            sentence = tuple(rng.integers(3, size=7).tolist())
            spans = [
                sentence[at : at + n] for at in range(7) for n in range(1, MAX_PHRASE_LENGTH + 1)
            ]
            table = {
                span: PhraseEntry(rng.normal(), [], []) for span in spans if rng.random() < 0.6
            }
            found = best_segmentation(sentence, table, np.zeros((7, MAX_PHRASE_LENGTH)).tolist())
            self.assertEqual([place for part in found for place in part], list(range(7)))
            self.assertAllClose(worth(found), max(map(worth, partitions(7))))

    def test_translations_are_sampled_by_their_shares_and_single_word_pairs_are_skipped(self):
        table = {
            (1, 2): PhraseEntry(1, [(7,), (8, 9)], [0.25, 1]),
            (3,): PhraseEntry(1, [(6,)], [1]),
        }
        table |= {(4,): PhraseEntry(1, [(5, 6)], [1]), (5,): PhraseEntry(-1, [(5, 6)], [1])}
        rng = np.random.default_rng(0)
        seen = Counter(x for _ in range(999) for x in sample_phrases((1, 2, 3, 4, 5), table, rng))
        expected = {(range(2), (7,)): 250, (range(2), (8, 9)): 749, (range(3, 4), (5, 6)): 999}
        self.assertAllClose(dict(seen), expected, atol=40)

    def test_insertions_are_the_unmatched_words_at_their_rate(self):
        language, plan = self.language([[0]]), np.zeros((6, 6))
        plan[-1, :2] = 0.1, 0.05
        rng = np.random.default_rng(0)
        table = TranslationTable.from_plan(language, language, plan, best=np.arange(5))
        drawn = table.insertions(100_000, 2, rng)
        shares = [np.mean(drawn == word) for word in (0, 1, DROPPED)]
        self.assertAllClose(shares, [0.2, 0.1, 0.7], atol=0.005)

    def test_phrases_put_the_toy_adjectives_on_the_other_side(self):
        def share_in_order(recipe):
            data = toy.prepared(toy.config(recipe=recipe))
            kinds = {word: kind for (kind, _), word in toy.dictionary("bb").items()}
            sources = map(data.pipeline.codecs[1].decode, data.synthetic()[0])
            pairs = Counter(
                pair for words in sources for pair in itertools.pairwise(map(kinds.get, words))
            )
            right, wrong = pairs["noun", "adjective"], pairs["adjective", "noun"]
            return right / (right + wrong)

        self.assertLess(share_in_order("basic"), 0.05)
        self.assertGreater(share_in_order("quick"), 0.7)
