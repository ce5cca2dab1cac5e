"""Rows for pre-training that hold several sentences, with END between them."""

import numpy as np

from data_prep.store import Ints, Sentences
from data_prep.text.symbols import END


class Packed:
    """Rows of up to `window` ids from the running text, cut anywhere or only between sentences."""

    def __init__(self, sentences: Sentences, window: int, whole_sentences: bool) -> None:
        self._sentences, self._closed = sentences, int(whole_sentences)
        self._starts = sentences.offsets + np.arange(len(sentences) + 1)  # in the running text
        total = int(self._starts[-1])
        if not whole_sentences:
            self._cuts = np.arange(0, total + 1, min(window, total))
            return
        cuts = [0]
        while cuts[-1] < total:
            now, fitting = np.searchsorted(self._starts, [cuts[-1], cuts[-1] + window], "right")
            cuts.append(self._starts[max(fitting - 1, now)])
        self._cuts = np.array(cuts)

    def lengths(self) -> Ints:
        """As those of sentences, so without the END that closes a row of whole ones."""
        return np.diff(self._cuts) - self._closed

    def __getitem__(self, index: int) -> Ints:
        start, stop = self._cuts[index], self._cuts[index + 1]
        first = int(np.searchsorted(self._starts, start, "right")) - 1
        offsets = self._sentences.offsets[first : np.searchsorted(self._starts, stop) + 1]
        text = np.insert(
            self._sentences.ids[offsets[0] : offsets[-1]], offsets[1:] - offsets[0], END
        )
        return text[start - self._starts[first] :][: stop - start - self._closed]
