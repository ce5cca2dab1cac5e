"""The commonest words whose translation the initial lexicon is sure of, such as "not".

They cost a language model little, so back-translation and mining would drift: they learn that
"don't" is a German particle, or that Hungarian's "nem" is "I". Anchors hold them in place.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from data_prep.common.compiled import Ids
from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.id_arrays import Ints
from data_prep.lexicon.contexts.text import BOUNDARY, SPECIAL_FORMS, ClosedVocabularyText
from data_prep.synthetic.phrase_based.phrase_extraction import PADDING, PhrasePairs

_COMMONEST = 70  # Rarer words have too many good translations that the lexicon lacks.
_SURE = 0.65  # the probability of a word's best translation, or of its coming back as itself
# A partner has this share of the anchor's uses, or the anchor that share of the partner's.
_OF_ANCHOR, _OF_PARTNER = 0.05, 0.2


class Anchors:
    def __init__(
        self, languages: Sequence[ClosedVocabularyText], lexicon: sparse.csr_array
    ) -> None:
        """`lexicon` is [first language, second]."""
        self._sizes = [language.size for language in languages]
        self._words, self._partners = [], []  # by language
        for language, joint in zip(languages, (lexicon, lexicon.T.tocsr()), strict=True):
            common = joint[:_COMMONEST].toarray()
            there = common / (common.sum(axis=1, keepdims=True) + 1e-12)
            back = common / (joint.sum(axis=0) + 1e-12)
            there[:, BOUNDARY] = back[:, BOUNDARY] = 0
            is_sure = np.maximum(there.max(axis=1), (there * back).sum(axis=1)) >= _SURE
            is_sure &= ~language.is_punctuation[:_COMMONEST]
            is_sure[: len(SPECIAL_FORMS)] = False
            is_partner = (there >= _OF_ANCHOR) | (back >= _OF_PARTNER)
            self._words.append(np.flatnonzero(is_sure))
            self._partners.append(sparse.csr_array(is_partner[is_sure].T))

    def lost_in_sentences(self, first: Ids, second: Ids) -> Ints:
        """For each pair, the anchors of either side that have no partner on the other."""
        cells = [(np.cumsum(ids == BOUNDARY)[:-1] - 1, ids[:-1]) for ids in (first, second)]
        return self._lost(cells, pairs=int(np.count_nonzero(first == BOUNDARY)) - 1)

    def lost_in_phrases(self, pairs: PhrasePairs, source_language: int) -> Ints:
        """As `lost_in_sentences`."""
        sides = [pairs.sources, pairs.targets]
        if source_language == 1:
            sides.reverse()
        cells = [(np.nonzero(words != PADDING)[0], words[words != PADDING]) for words in sides]
        return self._lost(cells, len(pairs.counts))

    def _lost(self, cells: Sequence[tuple[Ints, Ids]], pairs: int) -> Ints:
        """`cells` has, for each language, the pair and the id of every word."""
        has_word = [
            sparse.csr_array((np.ones(len(words), bool), (rows, words)), (pairs, size))
            for (rows, words), size in zip(cells, self._sizes, strict=True)
        ]
        lost = np.zeros(pairs, np.int64)
        for language, other in BOTH_DIRECTIONS:
            has_anchor = has_word[language][:, self._words[language]]
            has_partner = has_word[other] @ self._partners[language]
            lost += (has_anchor > has_partner).sum(axis=1)
        return lost
