"""One language's text as the teacher reads it: sentences of word ids, in one flat array."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from data_prep.common.compiled import Ids
from data_prep.common.id_arrays import Ints
from data_prep.tokenization.tokens import GLUE

BOUNDARY, UNKNOWN, NAME, NUMBER = range(4)
SPECIAL_FORMS = ["<s>", "<unk>", "<name>", "<number>"]


@dataclass(frozen=True)
class IndexedText:
    """All names share one id, and all numbers one. A form with no letter is punctuation."""

    forms: list[str]  # SPECIAL_FORMS, and then lower-case tokens, the commonest first
    counts: Ints  # of each form
    ids: NDArray[np.int32]  # with EDGE before the first sentence and after every sentence
    is_whole: NDArray[np.bool_]  # of each sentence: it begins as one does, unlike "said he."
    names: frozenset[str] = frozenset()  # the lower-case forms behind NAME

    @property
    def offsets(self) -> Ints:
        """Sentence i is `ids[offsets[i] + 1 : offsets[i + 1]]`."""
        return np.flatnonzero(self.ids == BOUNDARY)


_MIN_COUNT = 5  # Rarer words have too few contexts to be matched.
_MIN_SIZE = 1000  # A tiny text keeps its rare words, having no others.
_MAX_SIZE = 50_000  # The search for translations takes time by the product of both sizes.


class ClosedVocabularyText:
    """`forms` (without GLUE), `counts` and `is_punctuation` are of the `size` commonest forms."""

    def __init__(self, text: IndexedText) -> None:
        special = len(SPECIAL_FORMS)
        common = special + int((text.counts[special:] >= _MIN_COUNT).sum())
        self.text = text
        self.size = min(max(common, _MIN_SIZE), _MAX_SIZE, len(text.forms))
        self.forms = [form.replace(GLUE, "").lower() for form in text.forms[: self.size]]
        self.ids = self.closed(text.ids)
        self.counts = np.bincount(self.ids, minlength=self.size)
        self.is_punctuation = np.array([not any(map(str.isalpha, form)) for form in self.forms])

    def closed(self, ids: Ids) -> Ids:
        """With UNKNOWN for the forms beyond the vocabulary."""
        return np.where(ids < self.size, ids, UNKNOWN).astype(np.int32)


def gather_spans(ids: Ids, starts: Ints, ends: Ints) -> Ids:
    """Each `ids[start:end]` as a sentence, with EDGE before the first and after every one."""
    sizes = ends - starts + 1
    edges = np.cumsum(sizes)
    gathered = ids[np.repeat(starts - (edges - sizes), sizes) + np.arange(sizes.sum())]
    gathered[edges - 1] = BOUNDARY
    return np.insert(gathered, 0, BOUNDARY)


def select_sentences(ids: Ids, numbers: Ints) -> Ids:
    edges = np.flatnonzero(ids == BOUNDARY)
    return gather_spans(ids, edges[numbers] + 1, edges[numbers + 1])
