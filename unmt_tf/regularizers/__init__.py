"""The four regularizers of Ai & Fang (2021), by the name that `--reg` takes."""

from collections.abc import Callable

from unmt_tf.config.schema import RegularizerConfig
from unmt_tf.regularizers.autoencoder import AutoEncoder
from unmt_tf.regularizers.base import Regularizer
from unmt_tf.regularizers.bow import BagOfWords
from unmt_tf.regularizers.gan import Gan
from unmt_tf.regularizers.naive import Naive

# Each is made from its config section, the number of ids and the model's width.
REGULARIZERS: dict[str, Callable[[RegularizerConfig, int, int], Regularizer | None]] = {
    "none": lambda config, vocabulary, width: None,
    "naive": Naive,
    "autoencoder": AutoEncoder,
    "gan": Gan,
    "bow": BagOfWords,
}
