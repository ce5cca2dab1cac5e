"""One language's text as the teacher reads it: sentences of word ids, in one flat array."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from data_prep.store import Ints

EDGE, UNKNOWN, NAME, NUMBER = range(4)
SPECIAL_FORMS = ["<s>", "<unk>", "<name>", "<number>"]


@dataclass(frozen=True)
class Text:
    """All names share one id, and all numbers one. A form with no letter is punctuation."""

    forms: list[str]  # SPECIAL_FORMS, and then lower-case tokens, the commonest first
    counts: Ints  # of each form
    ids: NDArray[np.int32]  # with EDGE before the first sentence and after every sentence
    is_whole: NDArray[np.bool_]  # of each sentence: it begins as one does, unlike "said he."
    names: frozenset[str] = frozenset()  # the lower-case forms behind NAME

    @property
    def offsets(self) -> Ints:
        """Sentence i is `ids[offsets[i] + 1 : offsets[i + 1]]`."""
        return np.flatnonzero(self.ids == EDGE)
