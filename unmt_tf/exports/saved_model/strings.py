"""What Python's strings and loops do, as TensorFlow ops on all of a batch's tokens at once."""

import functools
import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from data_prep.tokenization.tokens import GLUE

CharacterTest = Callable[[str], Any]  # such as `str.isalpha`


class StringMap(tf.Module):
    def __init__(self, entries: Mapping[str, str]) -> None:
        super().__init__()
        entries = {"": "", **entries}  # A lookup table cannot be empty, and no token is.
        content = tf.lookup.KeyValueTensorInitializer(list(entries), list(entries.values()))
        self._table = tf.lookup.StaticHashTable(content, "")

    def get(self, keys: tf.Tensor, default: tf.Tensor | str = "") -> tf.Tensor:
        found = self._table.lookup(keys)
        return tf.where(found == "", default, found)


@functools.cache
def _changes_of(test: CharacterTest) -> np.ndarray:
    """The code points at which Python's answer changes."""
    answers = [False, *(bool(test(chr(code))) for code in range(sys.maxunicode + 1))]
    return np.flatnonzero(np.diff(answers)).astype(np.int32)


def code_points(tokens: tf.Tensor) -> tf.RaggedTensor:
    return tf.strings.unicode_decode(tokens, "UTF-8")


def passes(test: CharacterTest, codes: tf.Tensor) -> tf.Tensor:
    return tf.searchsorted(_changes_of(test), codes, side="right") % 2 == 1


def any_character(test: CharacterTest, tokens: tf.Tensor, part: slice = slice(None)) -> tf.Tensor:
    """`any(map(test, token[part]))`."""
    codes = code_points(tokens)[:, part]
    return tf.reduce_any(codes.with_values(passes(test, codes.values)), axis=1)


def all_characters(test: CharacterTest, tokens: tf.Tensor) -> tf.Tensor:
    """As `str.isalpha`: false for an empty token."""
    codes = code_points(tokens)
    return tf.reduce_all(codes.with_values(passes(test, codes.values)), axis=1) & (tokens != "")


def is_one_character(test: CharacterTest, tokens: tf.Tensor) -> tf.Tensor:
    return any_character(test, tokens) & (tf.strings.length(tokens, "UTF8_CHAR") == 1)


def prefix(tokens: tf.Tensor, letters: int) -> tf.Tensor:
    return tf.strings.substr(tokens, 0, letters, "UTF8_CHAR")


def without_glue(tokens: tf.Tensor) -> tf.Tensor:
    return tf.strings.regex_replace(tokens, f"^{GLUE}+|{GLUE}+$", "")


def is_word(tokens: tf.Tensor) -> tf.Tensor:
    return any_character(str.isalnum, without_glue(tokens), slice(1))


def positions_in_row(rows: tf.RaggedTensor) -> tf.Tensor:
    """Of each value."""
    return tf.ragged.range(rows.row_lengths()).values


def previous(values: tf.Tensor) -> tf.Tensor:
    """The first gets the last, which no caller reads."""
    return tf.roll(values, 1, axis=0)


def fill_forward(values: tf.Tensor, is_set: tf.Tensor) -> tf.Tensor:
    """What a variable holds in a loop that assigns it where `is_set`, as it must be at first."""
    return tf.gather(tf.boolean_mask(values, is_set), tf.cumsum(tf.cast(is_set, tf.int64)) - 1)
