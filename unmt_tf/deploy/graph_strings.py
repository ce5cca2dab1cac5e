"""What Python's strings and loops do, as TensorFlow ops on all of a batch's tokens at once."""

import functools
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from data_prep.text.tokens import GLUE

Test = Callable[[str], Any]  # of one character


class Table(tf.Module):
    def __init__(self, entries: Mapping[str, str]) -> None:
        super().__init__()
        entries = {"": "", **entries}  # A table cannot be empty, and no token is.
        content = tf.lookup.KeyValueTensorInitializer(list(entries), list(entries.values()))
        self._table = tf.lookup.StaticHashTable(content, "")

    def get(self, keys: tf.Tensor, default: tf.Tensor | str = "") -> tf.Tensor:
        found = self._table.lookup(keys)
        return tf.where(found == "", default, found)


@functools.cache
def _edges(test: Test) -> np.ndarray:
    """The code points at which Python's answer changes."""
    answers = [False, *(bool(test(chr(code))) for code in range(sys.maxunicode + 1))]
    return np.flatnonzero(np.diff(answers)).astype(np.int32)


def characters(tokens: tf.Tensor) -> tf.RaggedTensor:
    return tf.strings.unicode_decode(tokens, "UTF-8")


def passes(test: Test, codes: tf.Tensor) -> tf.Tensor:
    return tf.searchsorted(_edges(test), codes, side="right") % 2 == 1


def has(test: Test, tokens: tf.Tensor, part: slice = slice(None)) -> tf.Tensor:
    """`any(map(test, token[part]))`."""
    codes = characters(tokens)[:, part]
    return tf.reduce_any(codes.with_values(passes(test, codes.values)), axis=1)


def is_all(test: Test, tokens: tf.Tensor) -> tf.Tensor:
    """As `str.isalpha`: not for an empty token."""
    codes = characters(tokens)
    return tf.reduce_all(codes.with_values(passes(test, codes.values)), axis=1) & (tokens != "")


def is_one(test: Test, tokens: tf.Tensor) -> tf.Tensor:
    return has(test, tokens) & (tf.strings.length(tokens, "UTF8_CHAR") == 1)


def opening(tokens: tf.Tensor, letters: int) -> tf.Tensor:
    return tf.strings.substr(tokens, 0, letters, "UTF8_CHAR")


def bare(tokens: tf.Tensor) -> tf.Tensor:
    return tf.strings.regex_replace(tokens, f"^{GLUE}+|{GLUE}+$", "")


def is_word(tokens: tf.Tensor) -> tf.Tensor:
    return has(str.isalnum, bare(tokens), slice(1))


def places(mask: tf.Tensor) -> tf.Tensor:
    return tf.where(mask)[:, 0]


def columns(rows: tf.RaggedTensor) -> tf.Tensor:
    """The place of each value within its row."""
    return tf.ragged.range(rows.row_lengths()).values


def previous(values: tf.Tensor) -> tf.Tensor:
    """The first gets the last, which no caller reads."""
    return tf.roll(values, 1, axis=0)


def latest(values: tf.Tensor, is_set: tf.Tensor) -> tf.Tensor:
    """What a variable holds in a loop that assigns it where `is_set`, as it must be at first."""
    return tf.gather(tf.boolean_mask(values, is_set), tf.cumsum(tf.cast(is_set, tf.int64)) - 1)
