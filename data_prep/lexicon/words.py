"""Describes one language for lexicon induction: its words, their stems, and its text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from data_prep.common.id_arrays import Floats, Ints, Sentences
from data_prep.vocabulary.lexicon import stem_of

UNLISTED = -1  # The word number of numerals, URLs and the rarest words.
_COMPARED_TOKENS = 1_000_000  # This much text is enough to tell which language has more forms.


@dataclass(frozen=True)
class Words:
    """A language's word list and its text. A word's number is its index in `forms`."""

    forms: list[str]  # The words in lower case, with the commonest first.
    counts: Ints  # How often each form occurs.
    known: int  # The model has ids for the first `known` forms. It copies the others.
    lines: Sentences  # The text, as word numbers.


@dataclass(frozen=True)
class Stems:
    """The groups of words that are matched across languages. Only the commonest groups are kept.

    In the first matching, a group is the words that start with the same letters, and is named by
    those letters. In refinement it is one common word with its rare forms, and is named by that
    word.
    """

    letters: int  # The length of a stem, or 0 if words are not cut.
    names: list[str]  # The stems, with the commonest first.
    counts: Ints  # How often each stem occurs, summed over its words.
    # Each word's stem, or `len(names)` if it has none. An extra last item serves UNLISTED.
    of_word: Ints

    @classmethod
    def commonest(cls, words: Words, letters: int, size: int) -> "Stems":
        """Returns the `size` commonest stems, where a stem is a word's first `letters` letters.

        If `letters` is 0, each word is a stem of its own.
        """
        word_stems = [stem_of(form, letters) for form in words.forms]
        totals = _totals(words, word_stems)
        names = [name for name, _ in totals.most_common(size)]
        return cls._numbered(letters, names, word_stems, totals)

    @classmethod
    def whole_words(cls, words: Words, letters: int, size: int) -> "Stems":
        """Returns a group for each of the `size` commonest words.

        A rarer word joins the commonest of these words that starts with the same `letters` letters.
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
        """Numbers the stems in `names`, given each word's stem and each stem's count."""
        number_of = {name: number for number, name in enumerate(names)}
        of_word = [number_of.get(stem, len(names)) for stem in word_stems]
        counts = np.array([totals[name] for name in names])
        return cls(letters, names, counts, np.array([*of_word, len(names)]))

    @property
    def commonest_word(self) -> Ints:
        """Returns the number of each stem's commonest word."""
        return np.unique(self.of_word, return_index=True)[1][:-1]


def _totals(words: Words, word_stems: Sequence[str]) -> Counter[str]:
    """Returns the number of tokens that each stem has in the text."""
    totals = Counter[str]()
    for stem, count in zip(word_stems, words.counts, strict=True):
        totals[stem] += int(count)
    return totals


@dataclass(frozen=True)
class LanguageData:
    """Everything that lexicon induction knows about one language."""

    words: Words
    stems: Stems
    vectors: Floats  # [words, width], in the space that both languages share.


def richer_language(first: Words, second: Words) -> int:
    """Returns 0 or 1, for the language that has more distinct words in the same amount of text."""
    tokens = min(len(first.lines.ids), len(second.lines.ids), _COMPARED_TOKENS)
    distinct = [len(np.unique(words.lines.ids[:tokens])) for words in (first, second)]
    return int(np.argmax(distinct))
