"""How sentences are arranged in an array: padded with one in each row, or packed with several."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from data_prep.common.id_arrays import Ints
from data_prep.vocabulary.symbols import EOS, PAD

if TYPE_CHECKING:  # Batches can be built without TensorFlow.
    import tensorflow as tf

Sentence = Ints | Sequence[int]


def pad(sentences: Sequence[Sentence], length: int | None = None) -> Ints:
    """Returns the sentences as [sentences, length] ids, each followed by EOS and then PAD.

    A longer sentence is cut so that its EOS fits. By default, `length` fits the longest one.
    """
    if length is None:
        length = max(map(len, sentences)) + 1
    ids = np.full((len(sentences), length), PAD, np.int32)
    for row, sentence in zip(ids, sentences, strict=True):
        used = min(len(sentence), length - 1)
        row[:used] = sentence[:used]
        row[used] = EOS
    return ids


class PackedLayout(NamedTuple):
    """Describes rows that each hold several sentences. Both arrays are [rows, length]."""

    sentences: "tf.Tensor"  # the number of each token's sentence; 0 for padding
    positions: "tf.Tensor"  # each token's position within its sentence

    def attention_mask(self, keys: "PackedLayout") -> "tf.Tensor":
        """Returns a [rows, 1, length, length of `keys`] mask that is true within a sentence.

        A source and its target have the same number, so this also serves cross-attention.
        """
        return self.sentences[:, None, :, None] == keys.sentences[:, None, None, :]
