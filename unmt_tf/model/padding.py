"""Sentences of ids as one padded array."""

from collections.abc import Sequence

import numpy as np

from data_prep.store import Ints
from data_prep.text.symbols import EOS, PAD

Sentence = Ints | Sequence[int]


def pad(sentences: Sequence[Sentence], length: int | None = None) -> Ints:
    """[sentences, length] ids, each closed by EOS even if that cuts it. By default none is cut."""
    if length is None:
        length = max(map(len, sentences)) + 1
    ids = np.full((len(sentences), length), PAD, np.int32)
    for row, sentence in zip(ids, sentences, strict=True):
        used = min(len(sentence), length - 1)
        row[:used] = sentence[:used]
        row[used] = EOS
    return ids
