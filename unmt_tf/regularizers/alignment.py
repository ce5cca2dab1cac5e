"""Algorithm 1 and the neighbour trick: the preprocessing of the word-wise regularizers."""

import tensorflow as tf

from data_prep.vocabulary.symbols import FIRST_SUBWORD
from unmt_tf.config.schema import RegularizerConfig
from unmt_tf.regularizers.base import Pair, Regularizer, Side

_BELOW_ALL = -10.0  # lower than any cosine or double_cos
_BLOCK = 1024


def _mean_of_best(cosines: tf.Tensor, mask: tf.Tensor, k: int) -> tf.Tensor:
    """[batch, n]: the mean of the best min(k, length) of [batch, n, m] cosines."""
    masked = tf.where(mask[:, None, :] > 0, cosines, _BELOW_ALL)
    best = tf.math.top_k(masked, min(k, cosines.shape[2])).values
    used = tf.cast(best > _BELOW_ALL, tf.float32)
    return tf.math.divide_no_nan(tf.reduce_sum(best * used, 2), tf.reduce_sum(used, 2))


def double_cos(synthetic: Side, real: Side, csls_k: int) -> tf.Tensor:
    """[batch, n, m]: CSLS, 2·cos(x, y) − r(x) − r(y), with neighbours inside the sentence pair."""
    x, y = (tf.math.l2_normalize(side.embeddings, -1) for side in (synthetic, real))
    cosines = tf.matmul(x, y, transpose_b=True)
    r_x = _mean_of_best(cosines, real.mask, csls_k)
    r_y = _mean_of_best(tf.transpose(cosines, [0, 2, 1]), synthetic.mask, csls_k)
    return 2 * cosines - r_x[:, :, None] - r_y[:, None, :]


def align(synthetic: Side, real: Side, csls_k: int) -> tf.Tensor:
    """Algorithm 1's INDEX, [batch, n]: the best real position for each synthetic one."""
    scores = tf.where(real.mask[:, None, :] > 0, double_cos(synthetic, real, csls_k), _BELOW_ALL)
    return tf.argmax(scores, axis=2, output_type=tf.int32)


def nearest_neighbours(embedding_matrix: tf.Tensor, k: int) -> tf.Tensor:
    """[ids, k]: each id's closest words by cosine, from either language, itself left out."""
    unit = tf.math.l2_normalize(embedding_matrix, 1)
    ids = tf.range(unit.shape[0])
    blocks = []
    for start in range(0, unit.shape[0], _BLOCK):
        cosines = tf.matmul(unit[start : start + _BLOCK], unit, transpose_b=True)
        eligible = (ids >= FIRST_SUBWORD) & (ids != ids[start : start + _BLOCK, None])
        blocks.append(tf.math.top_k(tf.where(eligible, cosines, _BELOW_ALL), k).indices)
    return tf.concat(blocks, axis=0)


class WordWise(Regularizer):
    """A regularizer that compares aligned words.

    A word has one set of neighbours, found in the encoder's embeddings. If the decoder's are
    untied, a real sentence's word is averaged with the decoder's vectors of those same words.
    """

    def __init__(self, config: RegularizerConfig, vocabulary_size: int) -> None:
        super().__init__()
        self.csls_k = config.csls_k
        k = min(config.neighbours, vocabulary_size - FIRST_SUBWORD - 1)
        # int64, since TensorFlow keeps int32 variables on the host.
        self.neighbours = self.add_weight((vocabulary_size, k), "zeros", "int64", trainable=False)

    def refresh(self, table: tf.Tensor) -> None:
        found = nearest_neighbours(table, self.neighbours.shape[1])
        self.neighbours.assign(tf.cast(found, tf.int64))

    def align(self, pair: Pair) -> tf.Tensor:
        return align(pair.synthetic, pair.real, self.csls_k)

    def aligned_embeddings(self, pair: Pair) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Aligned x̃ and y, both [batch, n, width], and the mask of the positions that count."""
        index = self.align(pair)
        x = self._with_neighbours(pair.synthetic)
        y = tf.gather(self._with_neighbours(pair.real), index, batch_dims=1)  # Z[INDEX]
        return x, y, pair.synthetic.mask * pair.mask[:, None]

    def _with_neighbours(self, side: Side) -> tf.Tensor:
        """The trick: a word stands for the mean of itself and its k nearest neighbours."""
        neighbours = tf.gather(side.embedding_matrix, tf.gather(self.neighbours, side.ids))
        return (side.embeddings + tf.reduce_sum(neighbours, axis=2)) / (1 + neighbours.shape[2])
