"""One language's text as the spelling model reads it. This module needs no Numba."""

import unicodedata
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from data_prep.common.id_arrays import Bools, Ints
from data_prep.vocabulary.respeller import MAX_LETTERS

SPLIT = ""  # As a phrase's translation, this says that its words are translated one by one.


class Entry(NamedTuple):
    """What the spelling model knows of a word, or of a phrase of two words."""

    share: float  # of the tokens of its language's text
    translations: list[tuple[str, float]]  # with their probabilities, the best first


@dataclass(frozen=True)
class Text:
    """A tokenized, lower-cased text. A word's id is its index in `forms`."""

    forms: Sequence[str]  # the commonest first
    counts: Ints
    ids: Ints  # All sentences, end to end. Negative ids stand for unlisted words.
    offsets: Ints  # Sentence i is `ids[offsets[i] : offsets[i + 1]]`.
    is_capitalised: Bools  # whether each form usually has a capital inside a sentence

    @classmethod
    def of_tokens(cls, lines: Iterable[Sequence[str]], names: Container[str] = ()) -> "Text":
        """Returns the text of some lines of lower-case tokens, in which `names` have a capital."""
        lines = list(lines)
        counts = dict(Counter(token for line in lines for token in line).most_common())
        id_of = {form: number for number, form in enumerate(counts)}
        return cls(
            list(counts),
            np.array(list(counts.values()), np.int64),
            np.array([id_of[token] for line in lines for token in line], np.int32),
            np.cumsum([0, *map(len, lines)]),
            np.array([form in names for form in counts], bool),
        )


def is_word(form: str) -> bool:
    """Returns whether a token can be translated. Numbers, symbols and addresses are copied."""
    if form.isalpha():
        return len(form) <= MAX_LETTERS
    kinds = {unicodedata.category(character)[0] for character in form}
    is_address = "." in form or "/" in form
    return "L" in kinds and "N" not in kinds and not is_address and len(form) <= MAX_LETTERS
