"""One language's words and stems, and its text as word numbers."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from data_prep.store import Ints, Sentences
from data_prep.text.glossary import stem_of

UNLISTED = -1  # the word number of numerals, URLs and the rarest words


@dataclass(frozen=True)
class Words:
    forms: list[str]  # lower case, commonest first
    counts: Ints
    known: int  # the first `known` forms have pieces; the others are carried over
    lines: Sentences


class Stems:
    """The `size` commonest stems. Every other word has the stem number `len(self.names)`.

    With `whole`, they are the commonest words uncut, and a rarer word joins the first of its stem.
    """

    def __init__(self, words: Words, letters: int, size: int, whole: bool = False) -> None:
        self.letters = letters
        uncut = words.forms[: size * whole]
        heads = {stem_of(form, letters): form for form in reversed(uncut)}
        cut = (stem_of(form, letters) for form in words.forms[len(uncut) :])
        own = uncut + [heads.get(stem, stem) for stem in cut]
        totals: Counter[str] = Counter()
        for name, count in zip(own, words.counts, strict=True):
            totals[name] += int(count)
        self.names = uncut or [name for name, _ in totals.most_common(size)]
        self.counts = np.array([totals[name] for name in self.names])
        number = {name: index for index, name in enumerate(self.names)}
        stems = [number.get(name, len(number)) for name in own]
        self.of_word = np.array([*stems, len(number)])  # The last entry serves UNLISTED.
        self.commonest_word = np.unique(self.of_word, return_index=True)[1][:-1]


def richer_language(first: Words, second: Words) -> int:
    """0 or 1: the language with more distinct words in the same amount of text."""
    tokens = min(len(first.lines.ids), len(second.lines.ids), 1_000_000)
    return int(np.argmax([len(np.unique(each.lines.ids[:tokens])) for each in (first, second)]))
