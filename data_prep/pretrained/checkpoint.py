"""The common form into which XLM, MASS and XLM-R models are read."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from data_prep.common.errors import UserError
from data_prep.common.files import sha256
from data_prep.common.id_arrays import Floats
from data_prep.pretrained.weights import Array
from data_prep.vocabulary.subwords import Splitter

ATTENTION = ("q_lin", "k_lin", "v_lin", "out_lin")
# A model is lower-cased if its subwords with capitals are under this share of those without.
_FEW_CAPITALS = 0.01


class Symbols(NamedTuple):
    """The row of each special symbol in the embedding matrix."""

    bos: int
    eos: int
    pad: int
    unknown: int
    mask: int


@dataclass(frozen=True)
class Checkpoint:
    """A pretrained model. Creating one checks that its arrays have the shapes of its settings.

    Attributes:
        name: The model's name without its path, for messages and the model card.
        path: The file of its weights.
        arrays: The weights under XLM's names, each prefixed with `encoder.` or `decoder.`.
        splitter: Splits a word into the model's subwords.
        rows: The row of each subword in the embedding matrix.
        symbols: The rows of the special symbols.
        languages: The row of each of the pair's languages in the language embeddings. It is empty
            if the model has none.
        width: The size of the hidden states.
        heads: The number of attention heads.
        activation: The name of the activation in the feed-forward layers.
        norm_epsilon: The epsilon of layer normalisation.
    """

    name: str
    path: Path
    arrays: dict[str, Array]
    splitter: Splitter
    rows: dict[str, int]
    symbols: Symbols
    languages: Sequence[int]
    width: int
    heads: int
    activation: str
    norm_epsilon: float

    def __post_init__(self) -> None:
        for name, shape in self._expected_shapes():
            if (found := self.arrays[name].shape[-len(shape) :]) != shape:
                raise UserError(
                    f"{self.name} has the wrong width: the shape of {name} ends in {found}, "
                    f"and its settings need {shape}"
                )
        rows = self.arrays["encoder.embeddings.weight"].shape[0]
        if max(*self.rows.values(), *self.symbols) >= rows:
            raise UserError(
                f"{self.name} has only {rows:,} embeddings: its vocabulary file belongs to "
                "another model"
            )

    def _expected_shapes(self) -> Iterator[tuple[str, tuple[int, ...]]]:
        """Yields the name of each weight that is checked, and its last dimensions."""
        width, hidden = self.width, self.arrays["encoder.ffns.0.lin1.bias"].shape[0]
        for stack in self.stacks:
            names = ["embeddings", "position_embeddings", "layer_norm_emb"]
            if self.languages:
                names.append("lang_embeddings")
            for name in names:
                yield f"{stack}.{name}.weight", (width,)
            for layer in range(self.layers):
                for name in ATTENTION:
                    yield f"{stack}.attentions.{layer}.{name}.weight", (width, width)
                yield f"{stack}.ffns.{layer}.lin1.weight", (hidden, width)
                yield f"{stack}.ffns.{layer}.lin2.weight", (width, hidden)

    @property
    def stacks(self) -> list[str]:
        """Returns which of "encoder" and "decoder" the model has."""
        return ["encoder", "decoder"] if "decoder.embeddings.weight" in self.arrays else ["encoder"]

    @property
    def layers(self) -> int:
        """Returns the number of layers that all of the model's stacks have."""

        def has_layer(layer: int) -> bool:
            return all(f"{stack}.layer_norm2.{layer}.bias" in self.arrays for stack in self.stacks)

        return len(list(itertools.takewhile(has_layer, itertools.count())))

    @property
    def is_lower_cased(self) -> bool:
        """Returns whether the model knows only lower-case text.

        This is judged by its subwords, since Hugging Face's settings call XLM's cased models
        lower-cased too.
        """
        capitals = sum(subword != subword.lower() for subword in self.rows)
        return capitals < _FEW_CAPITALS * sum(subword.islower() for subword in self.rows)

    @functools.cached_property
    def digest(self) -> str:
        """Returns the sha256 of the weights file."""
        return sha256(self.path)

    @property
    def model_settings(self) -> dict[str, object]:
        """Returns the values that the config's `model` section needs to fit these weights."""
        settings: dict[str, object] = {
            "width": self.width,
            "heads": self.heads,
            "feed_forward": self.arrays["encoder.ffns.0.lin1.bias"].shape[0],
            "norm": "post",
            "norm_epsilon": self.norm_epsilon,
            "activation": self.activation,
            "positions": "learned",
            "scale_embeddings": False,
            "embedding_norm": True,
            "language": "embedding" if self.languages else "tokens",
            "embedding_init": "normal",
        }
        if "decoder" not in self.stacks:
            return settings
        is_mass = "decoder.encoder_attn.0.out_lin.0.weight" in self.arrays
        return settings | {"embeddings": "untied", "language_specific_attention_output": is_mass}

    def __getitem__(self, name: str) -> Floats:
        """Reads the weight `name` as float32."""
        if name not in self.arrays:
            raise UserError(f"{self.name} is not a complete model: it lacks {name}")
        return self.arrays[name].read().astype(np.float32, copy=False)
