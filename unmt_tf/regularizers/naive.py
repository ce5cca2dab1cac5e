"""Naive regularization."""

from unmt_tf.config.schema import RegularizerConfig
from unmt_tf.regularizers.alignment import WordWise
from unmt_tf.regularizers.base import Loss, Pair, cosine


class Naive(WordWise):
    def __init__(self, config: RegularizerConfig, vocabulary_size: int, width: int) -> None:
        super().__init__(config, vocabulary_size)
        self.built = True

    def call(self, pair: Pair) -> dict[str, Loss]:
        """Eq. 11: 1 − the mean cosine of aligned words."""
        x, y, mask = self.aligned_embeddings(pair)
        return {"naive": Loss.over(1 - cosine(x, y), mask)}
