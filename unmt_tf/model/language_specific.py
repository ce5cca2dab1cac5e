"""Layers that have a separate copy for each language.

Wherever the model takes `languages`, the batch consists of that many equal parts, and each entry is
the language of one part. With (0, 1), the first half of the batch is in the first language.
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
    """Holds two copies of the layer that `make` builds, one for each language."""

    def __init__(self, make: Callable[[], keras.Layer]) -> None:
        super().__init__()
        self.copies = [make() for _ in range(2)]
        self.built = True


def shared_or_specific(make: Callable[[], keras.Layer], is_specific: bool) -> keras.Layer:
    """Builds one layer for both languages, or a copy for each if `is_specific`."""
    return LanguageSpecific(make) if is_specific else make()


def copy_for(language: int, layer: keras.Layer) -> Any:
    """Returns that language's copy of `layer`, or `layer` itself if it is shared."""
    return layer.copies[language] if isinstance(layer, LanguageSpecific) else layer


def apply_by_language(
    layer: keras.Layer, languages: Sequence[int], function: Callable[..., Any], *inputs: Any
) -> Any:
    """Returns `function(layer, *inputs)`, using the right language's copy for each part.

    The first axis of every input and output is the batch, which has an equal part for each of
    `languages`.
    """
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
    """Returns the parts from `start` up to `stop` of a batch that has `parts` equal ones."""
    if batch is None:
        return None
    if isinstance(batch, Randomness):
        return batch.with_keys(_select_parts(start, stop, parts, batch.keys))
    size = shape_of(batch)[0] // parts
    return batch[start * size : stop * size]


def repeat_for_batch(values: Sequence[int], batch_size: int | tf.Tensor) -> tf.Tensor:
    """Expands one value for each equal part of a batch to a [batch] tensor."""
    return tf.reshape(tf.repeat(list(values), batch_size // len(values)), [batch_size])
