"""Iterated back-translation between two phrase-based systems (Lample et al. 2018).

Alone, it teaches each system only what the other knows. Mined pairs bring new translations.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from data_prep.common.compiled import Ids
from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.id_arrays import Ints
from data_prep.lexicon.contexts.text import UNKNOWN, ClosedVocabularyText, select_sentences
from data_prep.synthetic.phrase_based.aligned_pairs import Aligned, count_links
from data_prep.synthetic.phrase_based.aligner import align
from data_prep.synthetic.phrase_based.anchors import Anchors
from data_prep.synthetic.phrase_based.decoder import MAX_WORDS, DecoderSettings, System, decode
from data_prep.synthetic.phrase_based.language_model import LanguageModel, estimate
from data_prep.synthetic.phrase_based.mining import mine, plainest_clauses
from data_prep.synthetic.phrase_based.phrase_extraction import (
    PhrasePairs,
    extract_phrases,
    merge,
    word_pairs,
)
from data_prep.synthetic.phrase_based.phrase_scores import (
    ScoredPhrases,
    build_table,
    penalise_unaligned,
    score_pairs,
)

_SENTENCES = 30_000  # of each language, that a round translates
_MIN_WORDS, _MAX_WORDS = 3, 14  # Short sentences are translated best.
# Of each language, that each round mines. Better systems can tell more clauses apart.
_CLAUSES = (100_000, 100_000, 150_000, 250_000)
# Weights of counts, against those of pairs with a synthetic source and a real target.
_MINED_WEIGHT = 3.0  # Both sides are real.
_PARALLEL_WEIGHT = 20.0  # They are translations, and not just alike.
_FORWARD_WEIGHT = 0.1  # pairs with a real source and a synthetic target
_INITIAL_WEIGHT = 0.3  # the initial lexicon, taken as a text of the same size
_ANCHOR_PENALTY = 2.5  # on a phrase pair's score, for each anchor that it loses or adds
_SMOOTHING = 1.0  # A phrase that is seen once is not yet certain.


class _Counts(NamedTuple):
    phrases: PhrasePairs
    links: sparse.csr_array  # [source words, target words]

    @classmethod
    def of(cls, pairs: Aligned, shape: tuple[int, int]) -> "_Counts":
        return cls(extract_phrases(pairs), count_links(pairs, shape))

    def reversed(self) -> "_Counts":
        return _Counts(self.phrases.reversed(), self.links.T.tocsr())

    def weighted(self, weight: float) -> "_Counts":
        return _Counts(self.phrases.weighted(weight), weight * self.links)


class IteratedBackTranslation:
    """`systems` and `lexicons` are by source language. They start out word by word."""

    def __init__(
        self,
        languages: Sequence[ClosedVocabularyText],
        initial_lexicon: sparse.csr_array,
        parallel: Sequence[Ids] | None = None,
    ) -> None:
        """`parallel` has each language's side of the user's sentence pairs."""
        self._languages = languages
        self._anchors = Anchors(languages, initial_lexicon)
        self._parallel = []  # its counts, if there is any
        if parallel:
            first, second = (languages[side].closed(parallel[side]) for side in (0, 1))
            counts = _Counts.of(align(first, second, initial_lexicon), initial_lexicon.shape)
            self._parallel.append(counts.weighted(_PARALLEL_WEIGHT))
        self._models = [_language_model(language) for language in languages]
        self._pools = [_easy_sentences(language) for language in languages]
        self._clauses = [plainest_clauses(language, max(_CLAUSES)) for language in languages]
        self._rng = np.random.default_rng(0)
        self._initial = [
            _Counts(word_pairs(lexicon), lexicon)
            for lexicon in (initial_lexicon, initial_lexicon.T.tocsr())
        ]
        self.lexicons = [counts.links for counts in self._initial]
        self._scored = [
            score_pairs(phrases, lexicon, lexicon, smoothing=0)
            for phrases, lexicon in self._initial
        ]
        self.systems = [self._system(source, self._scored[source]) for source in (0, 1)]

    def run_round(self, number: int) -> None:
        """The systems mine pairs and translate a fresh sample, and are estimated anew from both."""
        mined = self._mine(_CLAUSES[min(number, len(_CLAUSES) - 1)]).weighted(_MINED_WEIGHT)
        real = [mined, *self._parallel]
        translated = [self._translate_sample(language) for language in (0, 1)]
        for source, target in BOTH_DIRECTIONS:
            text_size = max(translated[source].links.sum(), 1)
            parts = [
                *(counts if source == 0 else counts.reversed() for counts in real),
                translated[target].reversed(),
                translated[source].weighted(_FORWARD_WEIGHT),
                self._initial[source].weighted(_INITIAL_WEIGHT * text_size),
            ]
            phrases = merge([part.phrases for part in parts])
            lexicon = self.lexicons[source] = sum(part.links for part in parts)
            initial = self._initial[source].links
            self._scored[source] = score_pairs(phrases, lexicon, initial, _SMOOTHING)
            self.systems[source] = self._system(source, self._scored[source])

    def finished_systems(self) -> list[System]:
        """They lose fewer words. Held to that from the start, the systems would learn slowly."""
        return [
            self._system(source, penalise_unaligned(self._scored[source], self.lexicons[source]))
            for source in (0, 1)
        ]

    def _mine(self, count: int) -> _Counts:
        """From the first language to the second."""
        searched = [clauses.first(count) for clauses in self._clauses]
        first, second = mine(searched, self.systems, self.lexicons[0])
        kept = np.flatnonzero(self._anchors.lost_in_sentences(first, second) == 0)
        first, second = select_sentences(first, kept), select_sentences(second, kept)
        initial = self._initial[0].links
        return _Counts.of(align(first, second, initial), initial.shape)

    def _translate_sample(self, language: int) -> _Counts:
        pool = self._pools[language]
        sample = self._rng.choice(pool, min(_SENTENCES, len(pool)), replace=False)
        ids = select_sentences(self._languages[language].ids, sample)
        pairs = decode(ids, self.systems[language], DecoderSettings())
        return _Counts.of(pairs, self.lexicons[language].shape)

    def _system(self, source: int, scored: ScoredPhrases) -> System:
        lost = self._anchors.lost_in_phrases(scored.pairs, source)
        scored = scored._replace(scores=scored.scores - _ANCHOR_PENALTY * lost)
        model = self._models[1 - source]
        return System(build_table(scored, model), model, self._languages[source].is_punctuation)


def _language_model(language: ClosedVocabularyText) -> LanguageModel:
    """Of whole sentences, if there are any, so that translations begin as sentences do."""
    ids, is_whole = language.ids, language.text.is_whole
    if is_whole.any():
        ids = select_sentences(ids, np.flatnonzero(is_whole))
    return estimate(ids, language.size)


def _easy_sentences(language: ClosedVocabularyText) -> Ints:
    """The short, whole ones without unknown words; failing those, any that the decoder takes."""
    offsets = language.text.offsets
    lengths = np.diff(offsets) - 1
    has_unknown = np.logical_or.reduceat(language.ids == UNKNOWN, offsets[:-1])
    is_easy = language.text.is_whole & ~has_unknown
    is_easy &= (lengths >= _MIN_WORDS) & (lengths <= _MAX_WORDS)
    return np.flatnonzero(is_easy if is_easy.any() else lengths <= MAX_WORDS)
