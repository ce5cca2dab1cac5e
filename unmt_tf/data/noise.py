"""The corruption X → X′ of Eq. 1 (Lample et al. 2018)."""

import numpy as np
import tensorflow as tf

from data_prep.text.symbols import BLANK, END, PAD
from unmt_tf.config.schema import NoiseConfig
from unmt_tf.data.randomness import Randomness


def _word_numbers(ids: tf.Tensor, word_edges: np.ndarray) -> tf.Tensor:
    opens, closes = tf.unstack(tf.gather(word_edges, ids), axis=2)
    is_new = tf.cast(opens[:, 1:] | closes[:, :-1], tf.int32)
    return tf.pad(tf.cumsum(is_new, axis=1), [(0, 0), (1, 0)])


def corrupt(
    ids: tf.Tensor, noise: NoiseConfig, random: Randomness, word_edges: np.ndarray
) -> tf.Tensor:
    """Shuffles, drops and blanks the units of [rows, length] ids. END stays, and stays last."""
    if not (noise.shuffle or noise.drop or noise.blank):
        return ids
    unit, draws = tf.range(ids.shape[1]), [random.uniform(ids.shape) for _ in range(3)]
    if noise.unit == "word":
        unit = _word_numbers(ids, word_edges)
        draws = [tf.gather(each, unit, batch_dims=1) for each in draws]
    shift, drop, blank = draws
    is_word = (ids != PAD) & (ids != END)
    luckiest = tf.reduce_max(tf.where(is_word, drop, 0.0), axis=1, keepdims=True)
    kept = is_word & ((drop >= noise.drop) | (drop == luckiest))  # One unit always survives.
    ids = tf.where(kept, tf.where(blank < noise.blank, BLANK, ids), tf.where(ids == END, END, PAD))
    place = tf.cast(unit, tf.float32) + noise.shuffle * shift
    place = tf.where(kept, place, tf.where(ids == END, 1e8, 1e9))
    return tf.gather(ids, tf.argsort(place, stable=True), batch_dims=1)
