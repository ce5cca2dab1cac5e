"""Tests the mining and the alignment of clause pairs, on the toy languages."""

import numpy as np
from scipy import sparse

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.lexicon.contexts.text import UNKNOWN, ClosedVocabularyText
from data_prep.synthetic.phrase_based.aligned_pairs import count_links
from data_prep.synthetic.phrase_based.aligner import align
from data_prep.synthetic.phrase_based.iteration import IteratedBackTranslation
from data_prep.synthetic.phrase_based.mining import mine, simplest_clauses
from tests.support import toy
from tests.support.base import TestCase
from tests.support.teacher import sentences_of, text_of, tokens, toy_dictionary


class MiningTest(TestCase):
    def true_lexicon(self, texts):
        lexicon = np.zeros([len(text.forms) for text in texts])
        lexicon[UNKNOWN, UNKNOWN] = 1
        for source, target in toy_dictionary(BOTH_DIRECTIONS[0]).items():
            row = texts[0].forms.index(source)
            lexicon[row, texts[1].forms.index(target)] = texts[0].counts[row]
        return sparse.csr_array(lexicon / lexicon.sum())

    def test_translations_among_other_sentences_are_found(self):
        planted = [toy.lines("test", language) for language in toy.LANGUAGES]
        others = [toy.lines("mono", language)[:400] for language in toy.LANGUAGES]
        texts = [text_of(planted[0] + others[0]), text_of(others[1] + planted[1])]
        languages, lexicon = (
            [ClosedVocabularyText(text) for text in texts],
            self.true_lexicon(texts),
        )
        clauses = [simplest_clauses(language, 1000) for language in languages]
        mined = mine(clauses, IteratedBackTranslation(languages, lexicon).systems, lexicon)
        pairs = list(zip(*(sentences_of(mined[i], texts[i].forms) for i in (0, 1)), strict=True))
        true_pairs = [
            (tokens(first), tokens(second)) for first, second in zip(*planted, strict=True)
        ]
        self.assertGreater(len(pairs), 40)
        self.assertGreater(np.mean([pair in true_pairs for pair in pairs]), 0.8)

    def test_alignment_finds_a_word_pair_that_the_lexicon_lacks(self):
        texts = [text_of(toy.lines("test", language)) for language in toy.LANGUAGES]
        true_lexicon = self.true_lexicon(texts)
        lexicon, missing = true_lexicon.toarray(), 10
        lexicon[missing] = 0
        pairs = align(texts[0].ids, texts[1].ids, sparse.csr_array(lexicon))
        links = count_links(pairs, lexicon.shape).toarray()
        self.assertAllEqual(links.argmax(axis=1)[4:], true_lexicon.argmax(axis=1)[4:])
