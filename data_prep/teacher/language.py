"""One language's text over the teacher's closed vocabulary."""

import numpy as np

from data_prep.store import Ints
from data_prep.teacher.compiled import Ids
from data_prep.teacher.text import EDGE, SPECIAL_FORMS, UNKNOWN, Text
from data_prep.text.tokens import GLUE

_MIN_COUNT = 5  # Rarer words have too few contexts to be matched.
_MIN_SIZE = 1000  # A tiny text keeps its rare words, having no others.
_MAX_SIZE = 50_000  # The search for translations takes time by the product of both sizes.


class Language:
    """`forms` (without GLUE), `counts` and `is_punctuation` are of the `size` commonest forms."""

    def __init__(self, text: Text) -> None:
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
    gathered[edges - 1] = EDGE
    return np.insert(gathered, 0, EDGE)


def select_sentences(ids: Ids, numbers: Ints) -> Ids:
    edges = np.flatnonzero(ids == EDGE)
    return gather_spans(ids, edges[numbers] + 1, edges[numbers + 1])
