"""The naive regularizer of Ai & Fang (Eq. 11)."""

from unmt_tf.config.schema import RegularizerConfig
from unmt_tf.regularizers.alignment import WordWise
from unmt_tf.regularizers.base import Loss, Pair, cosine


class Naive(WordWise):
    """Pulls the embeddings of aligned words together. It has no trainable weights of its own."""

    def __init__(self, config: RegularizerConfig, vocabulary_size: int, width: int) -> None:
        super().__init__(config, vocabulary_size)
        self.built = True

    def call(self, pair: Pair) -> dict[str, Loss]:
        """Returns Eq. 11: 1 − the mean cosine of aligned words."""
        x, y, mask = self.aligned_embeddings(pair)
        return {"naive": Loss.over(1 - cosine(x, y), mask)}
