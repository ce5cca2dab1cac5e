"""The noise that turns X into X′ in Eq. 1 (Lample et al. 2018)."""

import numpy as np
import tensorflow as tf

from data_prep.vocabulary.symbols import BLANK, EOS, PAD
from unmt_tf.config.schema import NoiseConfig
from unmt_tf.model.randomness import Randomness

_EOS_POSITION, _PAD_POSITION = 1e8, 1e9  # Sorting by position puts EOS and then PAD last.


def _word_numbers(ids: tf.Tensor, word_boundaries: np.ndarray) -> tf.Tensor:
    """Returns, for [batch, length] subword ids, the index of each one's word in its sentence."""
    begins_word, ends_word = tf.unstack(tf.gather(word_boundaries, ids), axis=2)
    is_new_word = tf.cast(begins_word[:, 1:] | ends_word[:, :-1], tf.int32)
    return tf.pad(tf.cumsum(is_new_word, axis=1), [(0, 0), (1, 0)])


def corrupt(
    ids: tf.Tensor, noise: NoiseConfig, random: Randomness, word_boundaries: np.ndarray
) -> tf.Tensor:
    """Returns [batch, length] `ids` with some units shuffled, dropped and masked.

    A unit is a subword or a whole word, as `noise.unit` says. Each sentence keeps at least one
    unit, and still ends with EOS. `word_boundaries` is [ids, 2]: whether each id begins a word, and
    whether it ends one.
    """
    if not (noise.shuffle or noise.drop or noise.blank):
        return ids
    draws = [random.uniform(ids.shape) for _ in range(3)]
    if noise.unit == "word":
        unit = _word_numbers(ids, word_boundaries)
        draws = [tf.gather(draw, unit, batch_dims=1) for draw in draws]
    else:
        unit = tf.range(ids.shape[1])
    shuffle_draw, drop_draw, blank_draw = draws

    is_eos = ids == EOS
    is_word = (ids != PAD) & ~is_eos
    # The unit with the highest draw is never dropped, so that no sentence becomes empty.
    highest_draw = tf.reduce_max(tf.where(is_word, drop_draw, 0.0), axis=1, keepdims=True)
    is_kept = is_word & ((drop_draw >= noise.drop) | (drop_draw == highest_draw))
    ids = tf.where(blank_draw < noise.blank, BLANK, ids)
    ids = tf.where(is_kept, ids, tf.where(is_eos, EOS, PAD))

    position = tf.cast(unit, tf.float32) + noise.shuffle * shuffle_draw
    position = tf.where(is_kept, position, tf.where(is_eos, _EOS_POSITION, _PAD_POSITION))
    return tf.gather(ids, tf.argsort(position, stable=True), batch_dims=1)
