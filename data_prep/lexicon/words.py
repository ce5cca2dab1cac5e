"""One language's words and stems, and its text as word numbers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from data_prep.common.id_arrays import Floats, Ints, Sentences
from data_prep.vocabulary.lexicon import stem_of

UNLISTED = -1  # the word number of numerals, URLs and the rarest words
_COMPARED_TOKENS = 1_000_000


@dataclass(frozen=True)
class Words:
    """A word's number is its index in `forms`."""

    forms: list[str]  # lower case, commonest first
    counts: Ints
    known: int  # the first `known` forms have subwords; the others are copied through
    lines: Sentences


@dataclass(frozen=True)
class Stems:
    """The units that are matched across languages: groups of words, the commonest groups only.

    In the first matching a group is named by its first letters. In refinement it is one whole word
    with its rare forms, and is named by that word.
    """

    letters: int  # of a stem
    names: list[str]
    counts: Ints  # of each stem's words together
    # Each word's stem, or `len(names)` if it has none. One more entry, the last, serves UNLISTED.
    of_word: Ints

    @classmethod
    def commonest(cls, words: Words, letters: int, size: int) -> "Stems":
        """Words that begin with the same `letters` letters share a stem. With 0, none do."""
        word_stems = [stem_of(form, letters) for form in words.forms]
        totals = _totals(words, word_stems)
        names = [name for name, _ in totals.most_common(size)]
        return cls._numbered(letters, names, word_stems, totals)

    @classmethod
    def whole_words(cls, words: Words, letters: int, size: int) -> "Stems":
        """Each of the `size` commonest words stands alone.

        A rarer word joins the commonest of them that begins with the same `letters` letters.
        """
        names = words.forms[:size]
        commonest_with_stem: dict[str, str] = {}
        for name in names:
            commonest_with_stem.setdefault(stem_of(name, letters), name)
        rare_stems = (stem_of(form, letters) for form in words.forms[size:])
        word_stems = names + [commonest_with_stem.get(stem, stem) for stem in rare_stems]
        return cls._numbered(letters, names, word_stems, _totals(words, word_stems))

    @classmethod
    def _numbered(
        cls, letters: int, names: list[str], word_stems: Sequence[str], totals: Counter[str]
    ) -> "Stems":
        number_of = {name: number for number, name in enumerate(names)}
        of_word = [number_of.get(stem, len(names)) for stem in word_stems]
        counts = np.array([totals[name] for name in names])
        return cls(letters, names, counts, np.array([*of_word, len(names)]))

    @property
    def commonest_word(self) -> Ints:
        """Of each stem."""
        return np.unique(self.of_word, return_index=True)[1][:-1]


def _totals(words: Words, word_stems: Sequence[str]) -> Counter[str]:
    totals = Counter[str]()
    for stem, count in zip(word_stems, words.counts, strict=True):
        totals[stem] += int(count)
    return totals


@dataclass(frozen=True)
class LanguageData:
    """All that lexicon induction knows about one language."""

    words: Words
    stems: Stems
    vectors: Floats  # [words, width], in the space of both languages


def richer_language(first: Words, second: Words) -> int:
    """0 or 1: the language with more distinct words in the same amount of text."""
    tokens = min(len(first.lines.ids), len(second.lines.ids), _COMPARED_TOKENS)
    distinct = [len(np.unique(words.lines.ids[:tokens])) for words in (first, second)]
    return int(np.argmax(distinct))
