"""The loop of both searches, which drops finished sentences wherever shapes may change."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import tensorflow as tf

_KEPT_SHARE = 0.8  # Finished rows are dropped once no more than this share is live.


class SearchState(Protocol):
    """A named tuple. Its arrays have one row for each sentence, or as many for each."""

    @property
    def is_live(self) -> tf.Tensor: ...  # [batch]

    @property
    def output(self) -> tf.Tensor: ...  # [batch, length]


S = TypeVar("S", bound=SearchState)


def decode(extend: Callable[[S], S], search: S, shrinks: bool) -> tf.Tensor:
    """[batch, length]: the output once no row is live. XLA cannot compile one that `shrinks`."""

    def extend_until(search: S, live_rows: tf.Tensor | float) -> S:
        def has_more(search: S) -> tf.Tensor:
            return tf.reduce_sum(tf.cast(search.is_live, tf.float32)) > live_rows

        return tf.while_loop(has_more, lambda search: (extend(search),), (search,))[0]

    if not shrinks:
        return extend_until(search, 0.0).output

    def finish_some(outputs: tf.Tensor, rows: tf.Tensor, search: S) -> tuple[Any, ...]:
        search = extend_until(search, _KEPT_SHARE * tf.cast(tf.size(rows), tf.float32))
        outputs = tf.tensor_scatter_nd_update(outputs, rows[:, None], search.output)
        live = tf.where(search.is_live)[:, 0]
        kept = tf.nest.map_structure(lambda array: _select(array, live, tf.size(rows)), search)
        return outputs, tf.gather(rows, live), kept

    start = search.output, tf.range(tf.size(search.is_live)), search
    return tf.while_loop(lambda _, rows, __: tf.size(rows) > 0, finish_some, start)[0]


def _select(array: tf.Tensor, sentences: tf.Tensor, batch_size: tf.Tensor) -> tf.Tensor:
    if array.shape.rank == 0:
        return array
    rows_a_sentence = tf.cast(tf.shape(array)[0] // batch_size, tf.int64)
    rows = sentences[:, None] * rows_a_sentence + tf.range(rows_a_sentence)
    return tf.gather(array, tf.reshape(rows, [-1]))
