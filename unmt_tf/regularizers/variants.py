"""Other ways to read the paper's equations, by `reg.variant`. See docs/equations.md."""

import keras
import tensorflow as tf

from unmt_tf.model.embeddings import OutputLayer
from unmt_tf.regularizers.autoencoder import AutoEncoder
from unmt_tf.regularizers.base import Loss, Pair
from unmt_tf.regularizers.bow import BagOfWords
from unmt_tf.regularizers.gan import Gan
from unmt_tf.regularizers.naive import Naive

SMOOTHING = 0.1


def _logits(words: tf.Tensor, voc: OutputLayer) -> tf.Tensor:
    """[batch, length, columns]."""
    return tf.reshape(voc.logits(tf.reshape(words, [-1, words.shape[2]])), [*words.shape[:2], -1])


def _summed(scores: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(scores * mask[..., None], axis=1)


class LiteralAutoEncoder(AutoEncoder):
    def call(self, pair: Pair) -> dict[str, Loss]:
        """Eq. 8 alone."""
        return {"autoencoder": super().call(pair)["autoencoder"]}


class LiteralBagOfWords(BagOfWords):
    def scores(self, pair: Pair) -> tuple[tf.Tensor, tf.Tensor]:
        """Eq. 9, with a `Voc` that ends in its softmax."""
        synthetic = _logits(self.feed_forward(pair.synthetic.embeddings), pair.voc)
        real = _logits(pair.real.embeddings, pair.voc)
        target = tf.sigmoid(_summed(tf.nn.softmax(real), pair.real.mask))
        return _summed(tf.nn.softmax(synthetic), pair.synthetic.mask), target


class LiteralGan(Gan):
    @property
    def adversary_variables(self) -> list[keras.Variable]:
        return []

    def call(self, pair: Pair) -> dict[str, Loss]:
        """Eq. 12: L_D + L_G, which W, D and the embeddings all minimise."""
        return {name: loss._replace(adversary=False) for name, loss in super().call(pair).items()}


class FragmentBagOfWords(BagOfWords):
    def scores(self, pair: Pair) -> tuple[tf.Tensor, tf.Tensor]:
        """Summed ReLUs of the logits, against the smoothed set of the real sentence's tokens."""
        logits = tf.nn.relu(_logits(self.feed_forward(pair.synthetic.embeddings), pair.voc))
        counts = _summed(tf.one_hot(pair.real_columns, logits.shape[2]), pair.real.mask)
        target = (1 - SMOOTHING) * tf.minimum(counts, 1) + SMOOTHING / 2
        return _summed(logits, pair.synthetic.mask), target


class FragmentNaive(Naive):
    def align(self, pair: Pair) -> tf.Tensor:
        """Algorithm 1 by plain dot products."""
        dots = tf.matmul(pair.synthetic.embeddings, pair.real.embeddings, transpose_b=True)
        scores = tf.where(pair.real.mask[:, None] > 0, dots, tf.float32.min)
        return tf.argmax(scores, axis=2, output_type=tf.int32)
