"""Word-by-word translation in one direction: each word's best translation, and sampled ones."""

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

COPIED = -1  # the translation of a rare word that is better left as it is
DROPPED = -2  # that of a word with no counterpart, as "the" into Russian
_CANDIDATES = 20_000
_BLOCK = 1000
_CLOSE_SPELLING = 0.4
_NEGLIGIBLE = 1e-7  # share of a row of the transport plan


class BestTranslations:
    def __init__(self, source: LanguageData, target: LanguageData, scores: Floats) -> None:
        """`scores` is [source stems, target stems]."""
        self._source, self._target = source, target
        self._of_stem = target.stems.commonest_word[scores.argmax(axis=1)]
        stem = source.stems.of_word[:-1]
        has_stem = stem < len(scores)
        self.of_word = np.full(len(stem), COPIED)  # a target word for each source word
        self.of_word[has_stem] = self._of_stem[stem[has_stem]]
        rare_words = np.flatnonzero(~has_stem)
        for start in progress(range(0, len(rare_words), _BLOCK), "Matching rare words", "blocks"):
            block = rare_words[start : start + _BLOCK]
            self.of_word[block] = self._by_vector_and_spelling(block)

    def _by_vector_and_spelling(self, words: Ints) -> Ints:
        source, target = self._source, self._target
        forms = [source.words.forms[word] for word in words]
        spelling = spelling_similarity(forms, target.words.forms[:_CANDIDATES])
        spelling[spelling < _CLOSE_SPELLING] = 0
        cosine = source.vectors[words] @ target.vectors[:_CANDIDATES].T
        best = (cosine + 2 * spelling).argmax(axis=1)
        is_spelled_alike = spelling[np.arange(len(best)), best] > 0
        return np.where(is_spelled_alike | (words < source.words.known), best, COPIED)

    def lexicon(self) -> Lexicon:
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
    """P(target word | source word), for the known words of both languages.

    Stems are drawn from the transport plan, and forms by their frequency, so that the model sees
    every form as a source.
    """

    plan: sparse.csr_array  # [source stems + 1, target stems + 1]; the last are "no counterpart"
    source_stem: Ints  # of each source word
    fallback: Ints  # the one translation of each source word that has no stem in the plan
    target_stem: Ints  # of each target word
    share_of_stem: Floats  # of each target word, by frequency

    @classmethod
    def from_plan(
        cls, source: LanguageData, target: LanguageData, plan: Floats, best: Ints
    ) -> "TranslationTable":
        """`best` is each source word's best translation, which need not be a known word."""
        known = target.words.known
        source_stem = source.stems.of_word[: source.words.known]
        fallback = best[: source.words.known].copy()
        for word in np.flatnonzero((fallback >= known) & (source_stem == len(source.stems.names))):
            fallback[word] = (target.vectors[:known] @ source.vectors[word]).argmax()

        counts, target_stem = target.words.counts[:known], target.stems.of_word[:known]
        share_of_stem = counts / np.bincount(target_stem, counts)[target_stem]
        share_of_stem[target_stem == len(target.stems.names)] = 0

        is_kept = plan > _NEGLIGIBLE * plan.sum(axis=1, keepdims=True)
        is_kept[-1] = True
        kept = sparse.csr_array((plan[is_kept], np.nonzero(is_kept)), plan.shape)
        return cls(kept, source_stem, fallback, target_stem, share_of_stem)

    def _weights(self, source_stem: int) -> Floats:
        """Of each target word, and last of no word at all."""
        of_stems = self.plan[[source_stem]].toarray()[0]
        return np.append(of_stems[self.target_stem] * self.share_of_stem, of_stems[-1])

    def sample(self, words: Ints, rng: np.random.Generator) -> Ints:
        """A target word, or DROPPED, for each of some source words."""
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
        """For each position, DROPPED or a target word that no source word accounts for."""
        weights = self._weights(self.plan.shape[0] - 1)[:-1]
        drawn = rng.choice(len(weights), positions, p=weights / weights.sum())
        return np.where(rng.random(positions) < rate * weights.sum(), drawn, DROPPED)

    def save(self, folder: Path, language: str) -> None:
        arrays = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        sparse.save_npz(folder / f"plan-{language}.npz", arrays.pop("plan"), compressed=False)
        np.savez(folder / f"stems-{language}.npz", **arrays)

    @classmethod
    def load(cls, folder: Path, language: str) -> "TranslationTable":
        with np.load(folder / f"stems-{language}.npz") as arrays:
            return cls(sparse.load_npz(folder / f"plan-{language}.npz"), **arrays)
