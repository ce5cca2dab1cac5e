"""Python's string tests and simple loops, as TensorFlow ops.

`tokens` is always a flat vector with all the tokens of a batch, and each result has one entry for
each token.
"""

import functools
import sys
from collections.abc import Callable, Mapping

import numpy as np
import tensorflow as tf

from data_prep.tokenization.tokens import GLUE

CharacterTest = Callable[[str], object]  # such as `str.isalpha`


class StringMap(tf.Module):
    """A constant mapping from strings to strings that a SavedModel can hold."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        super().__init__()
        entries = {"": "", **entries}  # A lookup table needs an entry, and no token is empty.
        content = tf.lookup.KeyValueTensorInitializer(list(entries), list(entries.values()))
        self._table = tf.lookup.StaticHashTable(content, "")

    def get(self, keys: tf.Tensor, default: tf.Tensor | str = "") -> tf.Tensor:
        """Returns the value of each key, or `default` for a key that has none."""
        found = self._table.lookup(keys)
        return tf.where(found == "", default, found)


@functools.cache
def _changes_of(test: CharacterTest) -> np.ndarray:
    """Returns the sorted code points at which the result of `test` changes, from false at first."""
    answers = [False, *(bool(test(chr(code))) for code in range(sys.maxunicode + 1))]
    return np.flatnonzero(np.diff(answers)).astype(np.int32)


def code_points(tokens: tf.Tensor) -> tf.RaggedTensor:
    """Returns the [tokens, (characters)] Unicode code points."""
    return tf.strings.unicode_decode(tokens, "UTF-8")


def passes(test: CharacterTest, codes: tf.Tensor) -> tf.Tensor:
    """Returns the result of the Python function `test` for each of a vector of code points."""
    return tf.searchsorted(_changes_of(test), codes, side="right") % 2 == 1


def any_character(test: CharacterTest, tokens: tf.Tensor, part: slice = slice(None)) -> tf.Tensor:
    """Returns whether any character of `token[part]` passes `test`."""
    codes = code_points(tokens)[:, part]
    return tf.reduce_any(codes.with_values(passes(test, codes.values)), axis=1)


def all_characters(test: CharacterTest, tokens: tf.Tensor) -> tf.Tensor:
    """Returns whether the token is not empty and all of its characters pass `test`."""
    codes = code_points(tokens)
    return tf.reduce_all(codes.with_values(passes(test, codes.values)), axis=1) & (tokens != "")


def is_one_character(test: CharacterTest, tokens: tf.Tensor) -> tf.Tensor:
    """Returns whether the token is a single character that passes `test`."""
    return any_character(test, tokens) & (tf.strings.length(tokens, "UTF8_CHAR") == 1)


def prefix(tokens: tf.Tensor, letters: int) -> tf.Tensor:
    """Returns the first `letters` characters of each token."""
    return tf.strings.substr(tokens, 0, letters, "UTF8_CHAR")


def without_glue(tokens: tf.Tensor) -> tf.Tensor:
    """Returns the tokens without the GLUE marks that say where they touched a neighbour."""
    return tf.strings.regex_replace(tokens, f"^{GLUE}+|{GLUE}+$", "")


def is_word(tokens: tf.Tensor) -> tf.Tensor:
    """Returns whether the token begins with a letter or a digit."""
    return any_character(str.isalnum, without_glue(tokens), slice(1))


def positions_in_row(rows: tf.RaggedTensor) -> tf.Tensor:
    """Returns the index of each value within its row, as a flat vector."""
    return tf.ragged.range(rows.row_lengths()).values


def previous(values: tf.Tensor) -> tf.Tensor:
    """Returns the value before each value. The first entry wraps around and must be ignored."""
    return tf.roll(values, 1, axis=0)


def fill_forward(values: tf.Tensor, is_set: tf.Tensor) -> tf.Tensor:
    """Returns, for each index, the latest value up to that index at which `is_set` is true.

    `is_set` must be true at index 0.
    """
    return tf.gather(tf.boolean_mask(values, is_set), tf.cumsum(tf.cast(is_set, tf.int64)) - 1)
