"""Algorithm 1 and the neighbour trick, which prepare word pairs for `naive` and `gan`."""

import tensorflow as tf

from data_prep.vocabulary.symbols import FIRST_SUBWORD
from unmt_tf.config.schema import RegularizerConfig
from unmt_tf.regularizers.base import Pair, Regularizer, Side

_BELOW_ALL = -10.0  # lower than any cosine or double_cos
_BLOCK = 1024  # words whose neighbours are searched at once; more is faster and takes more memory


def _mean_of_best(cosines: tf.Tensor, mask: tf.Tensor, k: int) -> tf.Tensor:
    """Returns the [batch, n] means of the `k` highest of [batch, n, m] `cosines`.

    Only the columns where the [batch, m] `mask` is 1 count. If there are fewer than `k`, all do.
    """
    masked = tf.where(mask[:, None, :] > 0, cosines, _BELOW_ALL)
    best = tf.math.top_k(masked, min(k, cosines.shape[2])).values
    used = tf.cast(best > _BELOW_ALL, tf.float32)
    return tf.math.divide_no_nan(tf.reduce_sum(best * used, 2), tf.reduce_sum(used, 2))


def double_cos(synthetic: Side, real: Side, csls_k: int) -> tf.Tensor:
    """Returns the [batch, n, m] similarities of n synthetic words x and m real words y.

    This is CSLS, 2·cos(x, y) − r(x) − r(y), where r is a word's mean cosine with the `csls_k`
    closest words of the other sentence.
    """
    x, y = (tf.math.l2_normalize(side.embeddings, -1) for side in (synthetic, real))
    cosines = tf.matmul(x, y, transpose_b=True)
    r_x = _mean_of_best(cosines, real.mask, csls_k)
    r_y = _mean_of_best(tf.transpose(cosines, [0, 2, 1]), synthetic.mask, csls_k)
    return 2 * cosines - r_x[:, :, None] - r_y[:, None, :]


def align(synthetic: Side, real: Side, csls_k: int) -> tf.Tensor:
    """Returns Algorithm 1's INDEX, [batch, n]: the best real position for each synthetic one."""
    scores = tf.where(real.mask[:, None, :] > 0, double_cos(synthetic, real, csls_k), _BELOW_ALL)
    return tf.argmax(scores, axis=2, output_type=tf.int32)


def nearest_neighbours(embedding_matrix: tf.Tensor, k: int) -> tf.Tensor:
    """Returns the [ids, k] closest subwords of each id by cosine, from either language.

    An id is never its own neighbour. `embedding_matrix` is [ids, width].
    """
    unit = tf.math.l2_normalize(embedding_matrix, 1)
    ids = tf.range(unit.shape[0])
    blocks = []
    for start in range(0, unit.shape[0], _BLOCK):
        cosines = tf.matmul(unit[start : start + _BLOCK], unit, transpose_b=True)
        eligible = (ids >= FIRST_SUBWORD) & (ids != ids[start : start + _BLOCK, None])
        blocks.append(tf.math.top_k(tf.where(eligible, cosines, _BELOW_ALL), k).indices)
    return tf.concat(blocks, axis=0)


class WordWise(Regularizer):
    """The base class of the regularizers that compare aligned words.

    Each word has one set of neighbours, which are found in the encoder's embeddings. If the decoder
    has its own embeddings, a real word is averaged with the decoder's vectors of those neighbours.
    """

    def __init__(self, config: RegularizerConfig, vocabulary_size: int) -> None:
        super().__init__()
        self.csls_k = config.csls_k
        k = min(config.neighbours, vocabulary_size - FIRST_SUBWORD - 1)
        # int64, since TensorFlow keeps int32 variables on the host.
        self.neighbours = self.add_weight((vocabulary_size, k), "zeros", "int64", trainable=False)

    def refresh(self, embedding_matrix: tf.Tensor) -> None:
        """Searches for every word's nearest neighbours again."""
        found = nearest_neighbours(embedding_matrix, self.neighbours.shape[1])
        self.neighbours.assign(tf.cast(found, tf.int64))

    def align(self, pair: Pair) -> tf.Tensor:
        """Returns the [batch, n] position of the real word that each synthetic word aligns with."""
        return align(pair.synthetic, pair.real, self.csls_k)

    def aligned_embeddings(self, pair: Pair) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Returns Algorithm 1's output: the synthetic words x̃ and their aligned real words y.

        Both are [batch, n, width]. The third result is a [batch, n] mask of the positions that
        count.
        """
        index = self.align(pair)
        x = self._with_neighbours(pair.synthetic)
        y = tf.gather(self._with_neighbours(pair.real), index, batch_dims=1)  # Z[INDEX]
        return x, y, pair.synthetic.mask * pair.mask[:, None]

    def _with_neighbours(self, side: Side) -> tf.Tensor:
        """Applies the neighbour trick: each word becomes the mean of itself and its neighbours."""
        neighbours = tf.gather(side.embedding_matrix, tf.gather(self.neighbours, side.ids))
        return (side.embeddings + tf.reduce_sum(neighbours, axis=2)) / (1 + neighbours.shape[2])
