"""Holds one language's text as the teacher reads it: word ids in a flat array of sentences.

A flat array of sentences has the id BOUNDARY before the first sentence and after every sentence.
"""

import functools
from dataclasses import dataclass

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray

from data_prep.common.id_arrays import Ints
from data_prep.tokenization.tokens import GLUE

# The first ids of every language. BOUNDARY separates sentences; in a lexicon it means "no word".
BOUNDARY, UNKNOWN, NAME, NUMBER = range(4)
SPECIAL_FORMS = ["<s>", "<unk>", "<name>", "<number>"]

# These limit the vocabulary that the teacher translates.
_MIN_COUNT = 5  # Rarer words have too few contexts to be matched.
_MIN_SIZE = 1000  # A tiny text keeps its rare words, because it has no others.
_MAX_SIZE = 50_000  # The search for translations takes time by the product of both sizes.


@dataclass(frozen=True)
class IndexedText:
    """A text with an id for each distinct token.

    All names share one id, and so do all numbers. Tokens are in lower case, except for the case
    variants that `reading.py` tells apart.
    """

    forms: list[str]  # SPECIAL_FORMS, and then the tokens, with the commonest first.
    counts: Ints  # How often each form occurs.
    ids: NDArray[np.int32]  # The text, as a flat array of sentences.
    is_complete: NDArray[np.bool_]  # For each sentence: it is complete, unlike "said he."
    names: frozenset[str] = frozenset()  # The lower-case words that were replaced by NAME.

    @property
    def offsets(self) -> Ints:
        """Returns the positions of BOUNDARY in `ids`.

        Sentence i is `ids[offsets[i] + 1 : offsets[i + 1]]`.
        """
        return np.flatnonzero(self.ids == BOUNDARY)


class ClosedVocabularyText:
    """A text in which only the `size` commonest forms keep their ids, and the rest are UNKNOWN.

    `forms` (in lower case and without GLUE), `counts` and `is_punctuation` each have `size` items.
    A form without a letter counts as punctuation. `text` is the original text.
    """

    def __init__(self, text: IndexedText) -> None:
        special = len(SPECIAL_FORMS)
        common = special + int((text.counts[special:] >= _MIN_COUNT).sum())
        self.text = text
        self.size = min(max(common, _MIN_SIZE), _MAX_SIZE, len(text.forms))
        self.forms = [form.replace(GLUE, "").lower() for form in text.forms[: self.size]]
        self.ids = self.with_unknown(text.ids)
        self.counts = np.bincount(self.ids, minlength=self.size)
        self.is_punctuation = np.array([not any(map(str.isalpha, form)) for form in self.forms])

    def with_unknown(self, ids: NDArray[np.int32]) -> NDArray[np.int32]:
        """Returns `ids` with UNKNOWN in place of each id that is outside the vocabulary."""
        return np.where(ids < self.size, ids, UNKNOWN).astype(np.int32)

    @functools.cached_property
    def plain_forms(self) -> list[str]:
        """Returns the forms in lower-case ASCII, in which scripts can be compared."""
        return [anyascii(form).lower() for form in self.forms]

    @functools.cached_property
    def lengths(self) -> Ints:
        """Returns the number of letters of each of `plain_forms`."""
        return np.array(list(map(len, self.plain_forms)))

    def stems(self, letters: int) -> Ints:
        """Returns a stem number for each form. A stem is its first `letters` in ASCII."""
        return np.unique([form[:letters] for form in self.plain_forms], return_inverse=True)[1]


def gather_spans(ids: NDArray[np.int32], starts: Ints, ends: Ints) -> NDArray[np.int32]:
    """Returns a flat array of sentences, with one sentence for each span `ids[start:end]`."""
    sizes = ends - starts + 1
    boundaries = np.cumsum(sizes)
    gathered = ids[np.repeat(starts - (boundaries - sizes), sizes) + np.arange(sizes.sum())]
    gathered[boundaries - 1] = BOUNDARY
    return np.insert(gathered, 0, BOUNDARY)


def select_sentences(ids: NDArray[np.int32], numbers: Ints) -> NDArray[np.int32]:
    """Returns the sentences with the given `numbers` from a flat array, as another flat array."""
    boundaries = np.flatnonzero(ids == BOUNDARY)
    return gather_spans(ids, boundaries[numbers] + 1, boundaries[numbers + 1])
