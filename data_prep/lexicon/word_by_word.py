"""Word-by-word translation in one direction: a glossary, and the first synthetic sources."""

from dataclasses import dataclass

import numpy as np

from data_prep.lexicon.spelling import spelling_similarity
from data_prep.lexicon.words import Stems, Words
from data_prep.store import Floats, Ints
from data_prep.text.glossary import Glossary, stem_of

DROPPED = -2  # a word with no counterpart, as "the" into Russian
_CANDIDATES = 20_000
_BLOCK = 1000
_CLOSE_SPELLING = 0.4


@dataclass(frozen=True)
class Side:
    words: Words
    stems: Stems
    vectors: Floats  # in the space of both languages


class WordByWord:
    def __init__(self, source: Side, target: Side, scores: Floats) -> None:
        self._source, self._target = source, target
        self._of_stem = target.stems.commonest_word[scores.argmax(axis=1)]
        counts = target.words.counts[: target.words.known]
        self._stem_of_form = stem = target.stems.of_word[: len(counts)]
        listed = stem < len(target.stems.names)
        self._form_share = listed * counts / np.bincount(stem, counts)[stem]
        stem = source.stems.of_word[:-1]
        self._matched = stem < len(scores)
        # The best target word for each source word, or -1 for a rare word that is better copied.
        self.best = np.full(len(stem), -1)
        self.best[self._matched] = self._of_stem[stem[self._matched]]
        rest = np.flatnonzero(~self._matched)
        for start in range(0, len(rest), _BLOCK):
            self._match_by_vector_and_spelling(rest[start : start + _BLOCK])

    def _match_by_vector_and_spelling(self, numbers: Ints) -> None:
        source, target = self._source, self._target
        forms = [source.words.forms[number] for number in numbers]
        spelling = spelling_similarity(forms, target.words.forms[:_CANDIDATES])
        cosine = source.vectors[numbers] @ target.vectors[:_CANDIDATES].T
        best = (cosine + 2 * spelling * (spelling >= _CLOSE_SPELLING)).argmax(axis=1)
        close = spelling[np.arange(len(best)), best] >= _CLOSE_SPELLING
        self.best[numbers] = np.where(close | (numbers < source.words.known), best, -1)

    def glossary(self) -> Glossary:
        source, forms = self._source, self._target.words.forms
        words = zip(source.words.forms, self.best, strict=True)
        letters, by_stem = source.stems.letters, dict[str, str]()
        for name, best in zip(source.stems.names, self._of_stem, strict=True):
            if len(stem := stem_of(name, letters)) == letters:
                by_stem.setdefault(stem, forms[best])
        return Glossary({form: forms[best] for form, best in words if best >= 0}, by_stem, letters)

    def _by_known_word(self, by_stem: Floats) -> Floats:
        """Shares each target stem's weight out among its forms, by frequency."""
        return by_stem[self._stem_of_form] * self._form_share

    def insertions(self, places: int, plan: Floats, share: float, rng: np.random.Generator) -> Ints:
        """For each place, DROPPED or a known target word that no source word accounts for."""
        weights = self._by_known_word(plan[-1])
        drawn = rng.choice(len(weights), places, p=weights / weights.sum())
        return np.where(rng.random(places) < share * weights.sum(), drawn, DROPPED)

    def sample(self, words: Ints, plan: Floats, rng: np.random.Generator) -> Ints:
        """A known target word, or DROPPED, for each of some known source words.

        Drawing stems from `plan`, and forms by frequency, shows the model every form as a source.
        """
        source, target = self._source, self._target
        known = target.words.known
        choices = np.r_[np.arange(known), DROPPED]
        result = np.empty_like(words)
        order = np.argsort(words, kind="stable")
        distinct, starts = np.unique(words[order], return_index=True)
        for word, places in zip(distinct, np.split(order, starts[1:]), strict=False):
            if self._matched[word]:
                row = plan[source.stems.of_word[word]]
                weights = np.r_[self._by_known_word(row), row[-1]]
                result[places] = rng.choice(choices, len(places), p=weights / weights.sum())
            elif self.best[word] < known:
                result[places] = self.best[word]
            else:
                result[places] = (target.vectors[:known] @ source.vectors[word]).argmax()
        return result
