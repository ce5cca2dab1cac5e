"""Layers of which each language has a copy of its own.

Wherever the model takes `languages`, the batch is that many equal parts, one for each entry.
With (0, 1), its first half is in the first language.
"""

import functools
import itertools
from collections.abc import Callable, Sequence
from typing import Any

import keras
import tensorflow as tf

from unmt_tf.model.basic import shape_of
from unmt_tf.model.randomness import Randomness


class LanguageSpecific(keras.layers.Layer):
    def __init__(self, make: Callable[[], keras.Layer]) -> None:
        super().__init__()
        self.copies = [make() for _ in range(2)]
        self.built = True


def shared_or_specific(make: Callable[[], keras.Layer], is_specific: bool) -> keras.Layer:
    return LanguageSpecific(make) if is_specific else make()


def copy_for(language: int, layer: keras.Layer) -> Any:
    return layer.copies[language] if isinstance(layer, LanguageSpecific) else layer


def apply_by_language(
    layer: keras.Layer, languages: Sequence[int], function: Callable[..., Any], *inputs: Any
) -> Any:
    """`function(layer, *inputs)`, with each part of the batch going through its language's copy."""
    if not isinstance(layer, LanguageSpecific):
        return function(layer, *inputs)
    if len(languages) == 1:
        return function(layer.copies[languages[0]], *inputs)
    outputs, start = [], 0
    for language, neighbours in itertools.groupby(languages):
        stop = start + len(list(neighbours))
        select = functools.partial(_select_parts, start, stop, len(languages))
        outputs.append(function(layer.copies[language], *tf.nest.map_structure(select, inputs)))
        start = stop
    return tf.nest.map_structure(lambda *parts: tf.concat(parts, axis=0), *outputs)


def _select_parts(start: int, stop: int, parts: int, batch: tf.Tensor | Randomness | None) -> Any:
    if batch is None:
        return None
    if isinstance(batch, Randomness):
        return batch.with_keys(_select_parts(start, stop, parts, batch.keys))
    size = shape_of(batch)[0] // parts
    return batch[start * size : stop * size]


def repeat_for_batch(values: Sequence[int], batch_size: int | tf.Tensor) -> tf.Tensor:
    """[batch], from a value for each of the batch's equal parts."""
    return tf.reshape(tf.repeat(list(values), batch_size // len(values)), [batch_size])
