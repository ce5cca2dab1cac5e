from types import SimpleNamespace

import numpy as np
from scipy import sparse

from data_prep.synthetic.phrase_based.anchors import Anchors
from data_prep.synthetic.phrase_based.phrase_extraction import PhrasePairs
from tests.support.base import TestCase
from tests.support.teacher import flat, padded

NICHT, JA, DOCH = 4, 5, 6
NOT, NT, WELL, SO = 4, 5, 6, 7


class AnchorsTest(TestCase):
    def test_an_anchor_counts_as_lost_without_a_partner_and_other_words_do_not(self):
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
