"""Other readings of the paper's equations, which `reg.variant` selects.

The "literal" variants follow the equations exactly as they are printed. The "fragment" variants
follow unused fragments of the first author's public code for other papers.
"""

import keras
import tensorflow as tf

from unmt_tf.model.embeddings import OutputLayer
from unmt_tf.regularizers.autoencoder import AutoEncoder
from unmt_tf.regularizers.base import Loss, Pair
from unmt_tf.regularizers.bow import BagOfWords
from unmt_tf.regularizers.gan import Gan
from unmt_tf.regularizers.naive import Naive

SMOOTHING = 0.1  # of the labels of `FragmentBagOfWords`


def _logits(words: tf.Tensor, voc: OutputLayer) -> tf.Tensor:
    """Returns the [batch, length, columns] logits of [batch, length, width] `words`."""
    return tf.reshape(voc.logits(tf.reshape(words, [-1, words.shape[2]])), [*words.shape[:2], -1])


def _summed(scores: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """Sums [batch, length, columns] `scores` over the positions where `mask` is 1."""
    return tf.reduce_sum(scores * mask[..., None], axis=1)


class LiteralAutoEncoder(AutoEncoder):
    """The auto-encoder regularizer without its reconstruction loss."""

    def call(self, pair: Pair) -> dict[str, Loss]:
        """Returns Eq. 8 alone."""
        return {"autoencoder": super().call(pair)["autoencoder"]}


class LiteralBagOfWords(BagOfWords):
    """The bag-of-words regularizer with a `Voc` that includes its softmax."""

    def scores(self, pair: Pair) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns Eq. 9's scores, as sums of probabilities instead of logits."""
        synthetic = _logits(self.feed_forward(pair.synthetic.embeddings), pair.voc)
        real = _logits(pair.real.embeddings, pair.voc)
        target = tf.sigmoid(_summed(tf.nn.softmax(real), pair.real.mask))
        return _summed(tf.nn.softmax(synthetic), pair.synthetic.mask), target


class LiteralGan(Gan):
    """The GAN regularizer with a single loss for both players."""

    @property
    def adversary_variables(self) -> list[keras.Variable]:
        return []

    def call(self, pair: Pair) -> dict[str, Loss]:
        """Returns Eq. 12's L_D and L_G, whose sum W, D and the embeddings all minimise."""
        return {name: loss._replace(adversary=False) for name, loss in super().call(pair).items()}


class FragmentBagOfWords(BagOfWords):
    """The bag-of-words regularizer with the real sentence's own tokens as its target."""

    def scores(self, pair: Pair) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the summed ReLUs of the logits, and the smoothed set of the real tokens."""
        logits = tf.nn.relu(_logits(self.feed_forward(pair.synthetic.embeddings), pair.voc))
        counts = _summed(tf.one_hot(pair.real_columns, logits.shape[2]), pair.real.mask)
        target = (1 - SMOOTHING) * tf.minimum(counts, 1) + SMOOTHING / 2
        return _summed(logits, pair.synthetic.mask), target


class FragmentNaive(Naive):
    """The naive regularizer with a simpler alignment."""

    def align(self, pair: Pair) -> tf.Tensor:
        """Returns Algorithm 1's INDEX, using dot products in place of `double_cos`."""
        dots = tf.matmul(pair.synthetic.embeddings, pair.real.embeddings, transpose_b=True)
        scores = tf.where(pair.real.mask[:, None] > 0, dots, tf.float32.min)
        return tf.argmax(scores, axis=2, output_type=tf.int32)
