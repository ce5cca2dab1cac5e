"""Rows for pre-training that hold several sentences, with EOS between them."""

import numpy as np

from data_prep.store import Ints, Sentences
from data_prep.text.symbols import EOS


class Packed:
    """Rows of up to `window` ids from the running text, cut anywhere or only between sentences."""

    def __init__(self, sentences: Sentences, window: int, whole_sentences: bool) -> None:
        self._sentences = sentences
        self._closing_ids = 1 if whole_sentences else 0  # Batches add a row's last EOS themselves.
        # Where each sentence starts in the running text, in which an EOS follows each.
        self._starts = sentences.offsets + np.arange(len(sentences) + 1)
        total = int(self._starts[-1])
        if not whole_sentences:
            self._cuts = np.arange(0, total + 1, min(window, total))
            return
        cuts = [0]
        while cuts[-1] < total:
            following, beyond = np.searchsorted(
                self._starts, [cuts[-1], cuts[-1] + window], "right"
            )
            cuts.append(self._starts[max(beyond - 1, following)])  # At least one sentence.
        self._cuts = np.array(cuts)

    def lengths(self) -> Ints:
        return np.diff(self._cuts) - self._closing_ids

    def __getitem__(self, index: int) -> Ints:
        start, stop = self._cuts[index], self._cuts[index + 1]
        first = int(np.searchsorted(self._starts, start, "right")) - 1
        offsets = self._sentences.offsets[first : np.searchsorted(self._starts, stop) + 1]
        ids = self._sentences.ids[offsets[0] : offsets[-1]]
        text = np.insert(ids, offsets[1:] - offsets[0], EOS)
        return text[start - self._starts[first] :][: stop - start - self._closing_ids]
