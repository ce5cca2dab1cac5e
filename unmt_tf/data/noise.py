"""The corruption X → X′ of Eq. 1 (Lample et al. 2018)."""

import tensorflow as tf

from data_prep.text.symbols import BLANK, END, PAD
from unmt_tf.config.schema import NoiseConfig
from unmt_tf.data.randomness import Randomness


def corrupt(ids: tf.Tensor, noise: NoiseConfig, random: Randomness) -> tf.Tensor:
    """Shuffles, drops and blanks the tokens of [rows, length] ids. END stays, and stays last."""
    if not (noise.shuffle or noise.drop or noise.blank):
        return ids
    shift, drop, blank = (random.uniform(ids.shape) for _ in range(3))
    is_word = (ids != PAD) & (ids != END)
    luckiest = tf.reduce_max(tf.where(is_word, drop, 0.0), axis=1, keepdims=True)
    kept = is_word & ((drop >= noise.drop) | (drop == luckiest))  # One word always survives.
    ids = tf.where(kept, tf.where(blank < noise.blank, BLANK, ids), tf.where(ids == END, END, PAD))
    place = tf.range(ids.shape[1], dtype=tf.float32) + noise.shuffle * shift
    place = tf.where(kept, place, tf.where(ids == END, 1e8, 1e9))
    return tf.gather(ids, tf.argsort(place, stable=True), batch_dims=1)
