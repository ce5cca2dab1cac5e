"""Translates any number of sentences of ids, in batches of like length."""

import itertools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import tensorflow as tf

from data_prep.store import Ints
from unmt_tf.data.batches import pad
from unmt_tf.models.transformer import Transformer

_ROWS = 256  # hypotheses decoded together
_THREADS = 2  # A batch's ops are too small to keep more than a core busy.


class Decoding:
    def __init__(self, model: Transformer, to: int, beam: int, length_penalty: float) -> None:
        def search(source: tf.Tensor) -> tf.Tensor:
            limits = model.length_limits(source, (to,))
            return model.generate(
                source, (to,), limits, tf.reduce_max(limits), beam, length_penalty
            )

        # One graph serves every batch shape. XLA would compile for seconds on each new one.
        graph = tf.function(search, [tf.TensorSpec([None, None], tf.int32)], autograph=False)
        self._search, self._size = graph.get_concrete_function(), max(1, _ROWS // beam)

    def __call__(self, sources: Sequence[Ints | Sequence[int]]) -> list[list[int]]:
        def decode(start: int) -> list[list[int]]:
            batch = [sources[row] for row in order[start : start + self._size]]
            return self._search(tf.constant(pad(batch, len(batch[0]) + 1))).numpy().tolist()

        order = sorted(range(len(sources)), key=lambda row: -len(sources[row]))
        with ThreadPoolExecutor(_THREADS) as pool:
            outputs = itertools.chain(*pool.map(decode, range(0, len(order), self._size)))
        return [output for _, output in sorted(zip(order, outputs, strict=True))]
