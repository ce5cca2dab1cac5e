"""Layers of which each language has its own copy.

Wherever a function takes `languages`, the rows form that many equal groups, one for each.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from unmt_tf.data.randomness import Randomness
from unmt_tf.layers.basic import shape_of


class Private(keras.layers.Layer):
    def __init__(self, make: Callable[[], keras.Layer]) -> None:
        super().__init__()
        self.copies = [make() for _ in range(2)]
        self.built = True


def shared_or_private(make: Callable[[], keras.Layer], is_private: bool) -> keras.Layer:
    return Private(make) if is_private else make()


def copy_for(language: int, layer: keras.Layer) -> Any:
    return layer.copies[language] if isinstance(layer, Private) else layer


def by_language(
    layer: keras.Layer, languages: Sequence[int], function: Callable[..., Any], *rows: Any
) -> Any:
    """`function(layer, *rows)`, with each row going through its language's copy, if it has one."""
    if not isinstance(layer, Private):
        return function(layer, *rows)
    if len(languages) == 1:
        return function(layer.copies[languages[0]], *rows)
    results, stop = [], 0
    for language, run in itertools.groupby(languages):
        start, stop = stop, stop + len(list(run))
        own = tf.nest.map_structure(functools.partial(_groups, start, stop, len(languages)), rows)
        results.append(function(layer.copies[language], *own))
    return tf.nest.map_structure(lambda *parts: tf.concat(parts, axis=0), *results)


def _groups(start: int, stop: int, count: int, rows: tf.Tensor | Randomness | None) -> Any:
    if rows is None:
        return None
    if isinstance(rows, Randomness):
        return rows.with_keys(_groups(start, stop, count, rows.keys))
    size = shape_of(rows)[0] // count
    return rows[start * size : stop * size]


def for_each_row(values: Sequence[int], rows: int | tf.Tensor) -> tf.Tensor:
    """[rows], from a value for each group."""
    return tf.reshape(tf.repeat(list(values), rows // len(values)), [rows])
