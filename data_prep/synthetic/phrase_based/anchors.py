"""Protects the commonest words whose translation the initial lexicon is sure of, such as "not".

A language model hardly notices if such a word is lost, so back-translation and mining would drift.
They would learn that "don't" is a German particle, or that Hungarian "nem" means "I". These words
are called anchors, and their likely translations are called partners.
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
# An anchor's best translation, or its round trip back to itself, has at least this probability.
# A lower limit gives more anchors, and so rejects more pairs that are right.
_MIN_CERTAINTY = 0.65
# A word is a partner if it has this share of the anchor's uses, or the anchor this share of its.
_MIN_SHARE_OF_ANCHOR = 0.05
_MIN_SHARE_OF_PARTNER = 0.2


class Anchors:
    """Counts the anchors that a sentence pair or phrase pair loses in translation.

    The anchors are taken from `lexicon`, which is [first language, second].
    """

    def __init__(
        self, languages: Sequence[ClosedVocabularyText], lexicon: sparse.csr_array
    ) -> None:
        self._sizes = [language.size for language in languages]
        self._anchors, self._partners = [], []  # Each has an item for each language.
        for language, joint in zip(languages, (lexicon, lexicon.T.tocsr()), strict=True):
            common = joint[:_COMMONEST].toarray()
            forward = common / (common.sum(axis=1, keepdims=True) + 1e-12)
            backward = common / (joint.sum(axis=0) + 1e-12)
            forward[:, BOUNDARY] = backward[:, BOUNDARY] = 0
            round_trip = (forward * backward).sum(axis=1)
            is_sure = np.maximum(forward.max(axis=1), round_trip) >= _MIN_CERTAINTY
            is_sure &= ~language.is_punctuation[:_COMMONEST]
            is_sure[: len(SPECIAL_FORMS)] = False
            is_partner = (forward >= _MIN_SHARE_OF_ANCHOR) | (backward >= _MIN_SHARE_OF_PARTNER)
            self._anchors.append(np.flatnonzero(is_sure))
            self._partners.append(sparse.csr_array(is_partner[is_sure].T))

    def lost_in_sentences(self, first: Ids, second: Ids) -> Ints:
        """Returns, for each sentence pair, how many anchors have no partner on the other side.

        `first` and `second` are flat arrays of sentences in the first and the second language.
        """
        occurrences = [(np.cumsum(ids == BOUNDARY)[:-1] - 1, ids[:-1]) for ids in (first, second)]
        return self._lost(occurrences, pairs=int(np.count_nonzero(first == BOUNDARY)) - 1)

    def lost_in_phrases(self, pairs: PhrasePairs, source_language: int) -> Ints:
        """Returns, for each phrase pair, how many anchors have no partner on the other side.

        `source_language` is the language of the source phrases, 0 or 1.
        """
        sides = [pairs.sources, pairs.targets]
        if source_language == 1:
            sides.reverse()
        occurrences = [
            (np.nonzero(words != PADDING)[0], words[words != PADDING]) for words in sides
        ]
        return self._lost(occurrences, len(pairs.counts))

    def _lost(self, occurrences: Sequence[tuple[Ints, Ids]], pairs: int) -> Ints:
        """Counts the lost anchors of each pair, given each language's (pair numbers, word ids)."""
        has_word = [
            sparse.csr_array((np.ones(len(words), bool), (rows, words)), (pairs, size))
            for (rows, words), size in zip(occurrences, self._sizes, strict=True)
        ]
        lost = np.zeros(pairs, np.int64)
        for language, other in BOTH_DIRECTIONS:
            has_anchor = has_word[language][:, self._anchors[language]]
            has_partner = has_word[other] @ self._partners[language]
            lost += (has_anchor > has_partner).sum(axis=1)
        return lost
