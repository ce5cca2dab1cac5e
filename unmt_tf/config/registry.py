"""Every regularizer by name. A class is imported when it is built, since it needs TensorFlow."""

import pkgutil
from collections.abc import Callable
from typing import Any

from unmt_tf.config.schema import RegularizerConfig

# Takes the `reg` section, the number of ids and the model's width, and gives a `Regularizer`.
Factory = Callable[[RegularizerConfig, int, int], Any]
NO_REGULARIZER = "none"


def _built_in(path: str) -> Factory:
    return lambda *arguments: pkgutil.resolve_name(f"unmt_tf.regularizers.{path}")(*arguments)


# By `reg.name`, and then by `reg.variant`.
REGULARIZERS: dict[str, dict[str, Factory]] = {
    "autoencoder": {
        "ours": _built_in("autoencoder:AutoEncoder"),
        "literal": _built_in("variants:LiteralAutoEncoder"),
    },
    "bow": {
        "ours": _built_in("bow:BagOfWords"),
        "literal": _built_in("variants:LiteralBagOfWords"),
        "fragment": _built_in("variants:FragmentBagOfWords"),
    },
    "gan": {
        "ours": _built_in("gan:Gan"),
        "literal": _built_in("variants:LiteralGan"),
    },
    "naive": {
        "ours": _built_in("naive:Naive"),
        "fragment": _built_in("variants:FragmentNaive"),
    },
    NO_REGULARIZER: {"ours": lambda config, vocabulary_size, width: None},
}


def build_regularizer(config: RegularizerConfig, vocabulary_size: int, width: int) -> Any:
    """A `Regularizer`, or None."""
    return REGULARIZERS[config.name][config.variant](config, vocabulary_size, width)
