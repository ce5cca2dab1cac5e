"""Improves two phrase-based systems by iterated back-translation (Lample et al. 2018).

Back-translation alone teaches each system only what the other already knows, so each round also
mines the texts for pairs that bring new translations.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from data_prep.common.compiled import Ids
from data_prep.common.id_arrays import Ints
from data_prep.common.threads import for_both_languages
from data_prep.lexicon.contexts.text import UNKNOWN, ClosedVocabularyText, select_sentences
from data_prep.lexicon.language_model import LanguageModel, estimate
from data_prep.synthetic.phrase_based.aligned_pairs import Aligned, count_links
from data_prep.synthetic.phrase_based.aligner import align
from data_prep.synthetic.phrase_based.anchors import Anchors
from data_prep.synthetic.phrase_based.decoder import MAX_WORDS, DecoderSettings, System, decode
from data_prep.synthetic.phrase_based.mining import mine, simplest_clauses
from data_prep.synthetic.phrase_based.phrase_extraction import (
    PhrasePairs,
    extract_phrases,
    merge,
    word_pairs,
)
from data_prep.synthetic.phrase_based.phrase_scores import (
    ScoredPhrases,
    penalise_unaligned,
    score_pairs,
)
from data_prep.synthetic.phrase_based.phrase_table import build_table

_SENTENCES = 30_000  # Sentences per language and round. More give more phrases, and take longer.
_MIN_WORDS, _MAX_WORDS = 3, 14  # Longer sentences are translated worse, and more slowly.
# How many clauses per language each round mines. Better systems can tell more clauses apart.
_CLAUSES = (100_000, 100_000, 150_000, 250_000)
# The weights of counts, where pairs of a synthetic source and a real target have the weight 1.
_MINED_WEIGHT = 3.0  # Both sides of a mined pair are real text.
_PARALLEL_WEIGHT = 20.0  # The user's pairs are true translations, and not merely similar.
_FORWARD_WEIGHT = 0.1  # A real source with a synthetic target repeats the system's own errors.
_INITIAL_WEIGHT = 0.3  # The initial lexicon counts as a text as large as the round's sample.
_ANCHOR_PENALTY = 2.5  # A phrase pair's score falls by this for each anchor that it loses or adds.
_SMOOTHING = 1.0  # It is added to each phrase's count, so that one occurrence is not certainty.


class _Counts(NamedTuple):
    """The phrase pairs and the word links that were counted in some aligned sentences."""

    phrases: PhrasePairs
    links: sparse.csr_array  # [source words, target words]

    @classmethod
    def from_aligned(cls, pairs: Aligned, shape: tuple[int, int]) -> "_Counts":
        """Counts aligned sentence pairs. `shape` holds the two vocabulary sizes."""
        return cls(extract_phrases(pairs), count_links(pairs, shape))

    def reversed(self) -> "_Counts":
        """Returns the same counts with source and target swapped."""
        return _Counts(self.phrases.reversed(), self.links.T.tocsr())

    def weighted(self, weight: float) -> "_Counts":
        """Returns the counts multiplied by `weight`."""
        return _Counts(self.phrases.weighted(weight), weight * self.links)


class IteratedBackTranslation:
    """Trains a system for each direction, starting from word-by-word translation.

    `initial_lexicon` is [first language, second]. `parallel` holds each language's side of the
    user's sentence pairs, as a flat array. The attributes `systems` and `lexicons` have an item for
    each source language.
    """

    def __init__(
        self,
        languages: Sequence[ClosedVocabularyText],
        initial_lexicon: sparse.csr_array,
        parallel: Sequence[Ids] | None = None,
    ) -> None:
        self._languages = languages
        self._anchors = Anchors(languages, initial_lexicon)
        self._parallel = []  # The counts of the parallel text, as one item or none.
        if parallel:
            first, second = (languages[side].with_unknown(parallel[side]) for side in (0, 1))
            counts = _Counts.from_aligned(
                align(first, second, initial_lexicon), initial_lexicon.shape
            )
            self._parallel.append(counts.weighted(_PARALLEL_WEIGHT))
        self._models = for_both_languages(lambda i: _language_model(languages[i]))
        self._pools = [_easy_sentences(language) for language in languages]
        self._clauses = for_both_languages(lambda i: simplest_clauses(languages[i], max(_CLAUSES)))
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
        """Mines pairs, translates a new sample, and estimates both systems again from the results.

        `number` counts the rounds from 0. Later rounds mine more clauses.
        """
        mined = self._mine(_CLAUSES[min(number, len(_CLAUSES) - 1)]).weighted(_MINED_WEIGHT)
        real = [mined, *self._parallel]
        samples = [self._draw_sample(language) for language in (0, 1)]
        translated = for_both_languages(lambda i: self._translate_and_count(samples[i], i))

        def estimate_system(source: int) -> None:
            text_size = max(translated[source].links.sum(), 1)
            parts = [
                *(counts if source == 0 else counts.reversed() for counts in real),
                translated[1 - source].reversed(),
                translated[source].weighted(_FORWARD_WEIGHT),
                self._initial[source].weighted(_INITIAL_WEIGHT * text_size),
            ]
            phrases = merge([part.phrases for part in parts])
            lexicon = self.lexicons[source] = sum(part.links for part in parts)
            initial = self._initial[source].links
            self._scored[source] = score_pairs(phrases, lexicon, initial, _SMOOTHING)
            self.systems[source] = self._system(source, self._scored[source])

        for_both_languages(estimate_system)

    def finished_systems(self) -> list[System]:
        """Returns the systems for final use, which are penalised for losing or adding words.

        With that penalty from the first round on, the systems would learn more slowly.
        """
        return for_both_languages(
            lambda i: self._system(i, penalise_unaligned(self._scored[i], self.lexicons[i]))
        )

    def _mine(self, count: int) -> _Counts:
        """Mines `count` clauses per language. The first language is the counts' source."""
        searched = [clauses.first(count) for clauses in self._clauses]
        first, second = mine(searched, self.systems, self.lexicons[0])
        kept = np.flatnonzero(self._anchors.lost_in_sentences(first, second) == 0)
        first, second = select_sentences(first, kept), select_sentences(second, kept)
        initial = self._initial[0].links
        return _Counts.from_aligned(align(first, second, initial), initial.shape)

    def _draw_sample(self, language: int) -> Ids:
        """Returns a new random sample of a language's easy sentences."""
        pool = self._pools[language]
        sample = self._rng.choice(pool, min(_SENTENCES, len(pool)), replace=False)
        return select_sentences(self._languages[language].ids, sample)

    def _translate_and_count(self, ids: Ids, language: int) -> _Counts:
        pairs = decode(ids, self.systems[language], DecoderSettings())
        return _Counts.from_aligned(pairs, self.lexicons[language].shape)

    def _system(self, source: int, scored: ScoredPhrases) -> System:
        """Builds the system that translates from `source` with the `scored` phrases."""
        lost = self._anchors.lost_in_phrases(scored.pairs, source)
        scored = scored._replace(scores=scored.scores - _ANCHOR_PENALTY * lost)
        model = self._models[1 - source]
        return System(build_table(scored, model), model, self._languages[source].is_punctuation)


def _language_model(language: ClosedVocabularyText) -> LanguageModel:
    """Estimates a language model, from only the complete sentences if there are any.

    Fragments are left out so that translations start as sentences do.
    """
    ids, is_complete = language.ids, language.text.is_complete
    if is_complete.any():
        ids = select_sentences(ids, np.flatnonzero(is_complete))
    return estimate(ids, language.size)


def _easy_sentences(language: ClosedVocabularyText) -> Ints:
    """Returns the numbers of the short, complete sentences that have no unknown word.

    If there are none, it returns all sentences that the decoder can take.
    """
    offsets = language.text.offsets
    lengths = np.diff(offsets) - 1
    has_unknown = np.logical_or.reduceat(language.ids == UNKNOWN, offsets[:-1])
    is_easy = language.text.is_complete & ~has_unknown
    is_easy &= (lengths >= _MIN_WORDS) & (lengths <= _MAX_WORDS)
    return np.flatnonzero(is_easy if is_easy.any() else lengths <= MAX_WORDS)
