"""Translates single words in one direction, by the best translation or by sampling."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Floats, Ints
from data_prep.common.messages import progress
from data_prep.lexicon.edit_similarity import spelling_similarity
from data_prep.lexicon.words import LanguageData
from data_prep.vocabulary.lexicon import Lexicon, stem_of

# These special translations take the place of a target word's number.
COPIED = -1  # A rare word that is better left as it is.
DROPPED = -2  # A word with no counterpart, such as "the" in a translation into Russian.

_CANDIDATES = 20_000  # Rare words are compared with this many target words. More take longer.
_BLOCK = 1000  # Rare words that are compared at once. It bounds the memory.
_CLOSE_SPELLING = 0.4  # A lower spelling similarity is mostly chance, and is ignored.
_SPELLING_WEIGHT = 2  # A rare word's vector is poor, so spelling outweighs its cosine.
_NEGLIGIBLE = 1e-7  # Smaller shares of a row of the plan are dropped, to keep the file small.


class BestTranslations:
    """The best translation of every source word, given [source stems, target stems] `scores`.

    A word with a scored stem gets the commonest word of the best target stem. Rarer words are
    matched by their vectors and their spelling.
    """

    def __init__(self, source: LanguageData, target: LanguageData, scores: Floats) -> None:
        self._source, self._target = source, target
        self._of_stem = target.stems.commonest_word[scores.argmax(axis=1)]
        stem = source.stems.of_word[:-1]
        has_stem = stem < len(scores)
        self.of_word = np.full(len(stem), COPIED)  # Each source word's target word, or COPIED.
        self.of_word[has_stem] = self._of_stem[stem[has_stem]]
        rare_words = np.flatnonzero(~has_stem)
        for start in progress(range(0, len(rare_words), _BLOCK), "Matching rare words", "blocks"):
            block = rare_words[start : start + _BLOCK]
            self.of_word[block] = self._by_vector_and_spelling(block)

    def _by_vector_and_spelling(self, words: Ints) -> Ints:
        """Returns the best target word for each of some rare source words.

        A word that the model does not know, and that no target word resembles, is COPIED.
        """
        source, target = self._source, self._target
        forms = [source.words.forms[word] for word in words]
        spelling = spelling_similarity(forms, target.words.forms[:_CANDIDATES])
        spelling[spelling < _CLOSE_SPELLING] = 0
        cosine = source.vectors[words] @ target.vectors[:_CANDIDATES].T
        best = (cosine + _SPELLING_WEIGHT * spelling).argmax(axis=1)
        is_spelled_alike = spelling[np.arange(len(best)), best] > 0
        return np.where(is_spelled_alike | (words < source.words.known), best, COPIED)

    def lexicon(self) -> Lexicon:
        """Returns the translations as strings, with those of the stems for forms never seen."""
        target_forms = self._target.words.forms
        words = {
            form: target_forms[best]
            for form, best in zip(self._source.words.forms, self.of_word, strict=True)
            if best != COPIED
        }
        letters = self._source.stems.letters
        stems: dict[str, str] = {}
        for name, best in zip(self._source.stems.names, self._of_stem, strict=True):
            stem = stem_of(name, letters)
            if len(stem) == letters:
                stems.setdefault(stem, target_forms[best])
        return Lexicon(words, stems, letters)


@dataclass(frozen=True)
class TranslationTable:
    """The distribution P(target word | source word) over the known words of both languages.

    A target stem is drawn from the transport plan, and one of its forms by frequency, so that the
    model sees every form in its synthetic sources.
    """

    plan: sparse.csr_array  # [source stems + 1, target stems + 1]; see `transport_plan`.
    source_stem: Ints  # The stem of each source word.
    fallback: Ints  # The translation of each source word, which is used if it has no stem.
    target_stem: Ints  # The stem of each target word.
    share_of_stem: Floats  # Each target word's share of the occurrences of its stem.

    @classmethod
    def from_plan(
        cls, source: LanguageData, target: LanguageData, plan: Floats, best: Ints
    ) -> "TranslationTable":
        """Builds the table from the transport plan between the stems of `source` and `target`.

        `best` is each source word's best translation, which need not be a known word.
        """
        known = target.words.known
        source_stem = source.stems.of_word[: source.words.known]
        fallback = best[: source.words.known].copy()
        has_no_stem = source_stem == len(source.stems.names)
        # The model cannot read an unknown word, so the nearest known word takes its place.
        for word in np.flatnonzero(has_no_stem & (fallback >= known)):
            fallback[word] = (target.vectors[:known] @ source.vectors[word]).argmax()

        counts, target_stem = target.words.counts[:known], target.stems.of_word[:known]
        share_of_stem = counts / np.bincount(target_stem, counts)[target_stem]
        share_of_stem[target_stem == len(target.stems.names)] = 0

        is_kept = plan > _NEGLIGIBLE * plan.sum(axis=1, keepdims=True)
        is_kept[-1] = True
        kept = sparse.csr_array((plan[is_kept], np.nonzero(is_kept)), plan.shape)
        return cls(kept, source_stem, fallback, target_stem, share_of_stem)

    def _weights(self, source_stem: int) -> Floats:
        """Returns a source stem's weight for each target word, followed by that for no word."""
        of_stems = self.plan[[source_stem]].toarray()[0]
        return np.append(of_stems[self.target_stem] * self.share_of_stem, of_stems[-1])

    def sample(self, words: Ints, rng: np.random.Generator) -> Ints:
        """Returns a randomly drawn target word, or DROPPED, for each of the source `words`."""
        choices = np.append(np.arange(len(self.target_stem)), DROPPED)
        no_stem = self.plan.shape[0] - 1
        translations = np.empty_like(words)
        order = np.argsort(words, kind="stable")
        distinct, starts = np.unique(words[order], return_index=True)
        for word, positions in zip(distinct, np.split(order, starts[1:]), strict=False):
            if self.source_stem[word] == no_stem:
                translations[positions] = self.fallback[word]
            else:
                weights = self._weights(self.source_stem[word])
                probabilities = weights / weights.sum()
                translations[positions] = rng.choice(choices, len(positions), p=probabilities)
        return translations

    def insertions(self, positions: int, rate: float, rng: np.random.Generator) -> Ints:
        """Returns a target word to insert, or DROPPED for none, at each of `positions` places.

        These are words that no source word accounts for, such as articles. At a `rate` of 1 they
        are as frequent as the plan says.
        """
        weights = self._weights(self.plan.shape[0] - 1)[:-1]
        drawn = rng.choice(len(weights), positions, p=weights / weights.sum())
        return np.where(rng.random(positions) < rate * weights.sum(), drawn, DROPPED)

    def save(self, folder: Path, language: str) -> None:
        """Writes the table into two files in `folder`, named after the source `language`."""
        arrays = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        sparse.save_npz(folder / f"plan-{language}.npz", arrays.pop("plan"), compressed=False)
        np.savez(folder / f"stems-{language}.npz", **arrays)

    @classmethod
    def load(cls, folder: Path, language: str) -> "TranslationTable":
        """Reads the table that `save` wrote for the source `language`."""
        with np.load(folder / f"stems-{language}.npz") as arrays:
            return cls(sparse.load_npz(folder / f"plan-{language}.npz"), **arrays)
