from types import SimpleNamespace

import numpy as np
from scipy import sparse

from data_prep.lexicon.contexts.text import BOUNDARY
from data_prep.synthetic.phrase_based.anchors import Anchors
from data_prep.synthetic.phrase_based.phrase_extraction import PADDING, PhrasePairs
from tests.support.base import TestCase

NICHT, JA, DOCH = 4, 5, 6
NOT, NT, WELL, SO = 4, 5, 6, 7


def flat(sentences):
    return np.array(
        [BOUNDARY, *(word for words in sentences for word in (*words, BOUNDARY))], np.int32
    )


def padded(phrases):
    return np.array([[*words, *[PADDING] * (4 - len(words))] for words in phrases], np.int32)


class AnchorsTest(TestCase):
    def test_a_sure_word_needs_a_partner_and_an_unsure_one_does_not(self):
        lexicon = np.zeros((7, 8))
        lexicon[NICHT, [NOT, NT]] = 6, 4
        lexicon[np.ix_([JA, DOCH], [WELL, SO])] = 1
        languages = [SimpleNamespace(size=n, is_punctuation=np.zeros(n, bool)) for n in (7, 8)]
        anchors = Anchors(languages, sparse.csr_array(lexicon))
        german, english, lost = zip(
            ([NICHT, NICHT], [NT], 0),
            ([JA], [NT], 1),
            ([JA], [NOT, NT], 2),
            ([DOCH, NICHT], [], 1),
            ([JA, DOCH], [], 0),
            ([JA, NICHT], [NOT, SO], 0),
            strict=True,
        )
        self.assertAllEqual(anchors.lost_in_sentences(flat(german), flat(english)), lost)
        masks, counts = np.zeros((6, 4), np.uint8), np.ones(6)
        phrases = PhrasePairs(padded(german), padded(english), masks, counts)
        self.assertAllEqual(anchors.lost_in_phrases(phrases, 0), lost)
        self.assertAllEqual(anchors.lost_in_phrases(phrases.reversed(), 1), lost)
