"""Words as rows of letter codes, which the compiled functions can read."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data_prep.common.id_arrays import Ints
from data_prep.vocabulary.respeller import END, MAX_LETTERS, START

Bytes = NDArray[np.uint8]

START_CODE, END_CODE, UNKNOWN_CODE = 1, 2, 3  # Code 0 is padding.
WIDTH = MAX_LETTERS + 2
_MAX_CODES = 256
_CODE_POINTS = 0x110000


class Spellings(NamedTuple):
    """Words as letter codes, each between `START_CODE` and `END_CODE`."""

    codes: Bytes  # [words, WIDTH]
    lengths: Ints  # They include the two edge marks.

    def take(self, rows: Ints) -> "Spellings":
        """Returns the spellings of some of the words."""
        return Spellings(self.codes[rows], self.lengths[rows])


class Alphabet:
    """Gives a one-byte code to each of the commonest letters of both languages."""

    def __init__(self, forms: Iterable[str]) -> None:
        counts = Counter("".join(forms))
        reserved = ["\0", START, END, "\ufffd"]
        letters = [letter for letter, _ in counts.most_common() if letter not in reserved]
        self.letters = (reserved + letters)[:_MAX_CODES]
        self._code_points = np.array([ord(letter) for letter in self.letters], np.uint32)
        self._code_of = np.full(_CODE_POINTS, UNKNOWN_CODE, np.uint8)
        self._code_of[self._code_points] = np.arange(len(self.letters))

    def __len__(self) -> int:
        return len(self.letters)

    def encode(self, forms: Sequence[str]) -> Spellings:
        """Returns the forms' letter codes. Spaces are left out, and overlong forms are cut."""
        marked = [START + form.replace(" ", "")[:MAX_LETTERS] + END for form in forms]
        code_points = np.array(marked, f"U{WIDTH}").view(np.uint32).reshape(-1, WIDTH)
        codes = self._code_of[code_points]
        return Spellings(codes, np.count_nonzero(codes, axis=1))

    def decode(self, codes: Bytes) -> list[str]:
        """Returns the text of each row of codes, without the padding at its end."""
        return self._code_points[codes].view(f"U{codes.shape[1]}").ravel().tolist()
