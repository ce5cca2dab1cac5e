"""The decoding loop that greedy search and beam search share."""

from collections.abc import Callable
from typing import Protocol, TypeVar

import tensorflow as tf

# Finished sentences are dropped when no more than this share of the batch is unfinished. A higher
# share wastes less decoding on them, and copies the state more often.
_KEPT_SHARE = 0.8


class SearchState(Protocol):
    """A named tuple of tensors. Each is a scalar, or has equally many rows for each sentence."""

    @property
    def is_live(self) -> tf.Tensor: ...  # [batch]

    @property
    def output(self) -> tf.Tensor: ...  # [batch, ...]


S = TypeVar("S", bound=SearchState)


def decode(extend: Callable[[S], S], search: S, shrinks: bool) -> tf.Tensor:
    """Applies `extend` to `search` until all sentences end, and returns its output.

    If `shrinks`, finished sentences are dropped from the batch on the way. That is faster, but XLA
    cannot compile it.
    """

    def extend_until(search: S, live_rows: tf.Tensor | float) -> S:
        def has_more(search: S) -> tf.Tensor:
            return tf.reduce_sum(tf.cast(search.is_live, tf.float32)) > live_rows

        return tf.while_loop(has_more, lambda search: (extend(search),), (search,))[0]

    if not shrinks:
        return extend_until(search, 0.0).output

    def finish_some(
        outputs: tf.Tensor, rows: tf.Tensor, search: S
    ) -> tuple[tf.Tensor, tf.Tensor, S]:
        """Decodes until some sentences end, writes them into `outputs`, and drops them.

        `rows` holds the original batch position of each sentence that is still in `search`.
        """
        search = extend_until(search, _KEPT_SHARE * tf.cast(tf.size(rows), tf.float32))
        outputs = tf.tensor_scatter_nd_update(outputs, rows[:, None], search.output)
        live = tf.where(search.is_live)[:, 0]
        kept = tf.nest.map_structure(lambda array: _select(array, live, tf.size(rows)), search)
        return outputs, tf.gather(rows, live), kept

    start = search.output, tf.range(tf.size(search.is_live)), search
    return tf.while_loop(lambda _, rows, __: tf.size(rows) > 0, finish_some, start)[0]


def _select(array: tf.Tensor, sentences: tf.Tensor, batch_size: tf.Tensor) -> tf.Tensor:
    """Returns the rows of `array` that belong to these `sentences` of the batch."""
    if array.shape.rank == 0:
        return array
    rows_per_sentence = tf.cast(tf.shape(array)[0] // batch_size, tf.int64)
    rows = sentences[:, None] * rows_per_sentence + tf.range(rows_per_sentence)
    return tf.gather(array, tf.reshape(rows, [-1]))
