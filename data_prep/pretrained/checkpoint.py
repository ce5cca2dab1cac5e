"""What every kind of public model comes to: arrays under XLM's names, subwords, and settings."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from data_prep.common.errors import UserError
from data_prep.common.files import sha256
from data_prep.common.id_arrays import Floats
from data_prep.pretrained.weights import Array
from data_prep.vocabulary.subwords import Splitter

ATTENTION = ("q_lin", "k_lin", "v_lin", "out_lin")
_FEW_CAPITALS = 0.01  # of the subwords


class Symbols(NamedTuple):
    """Rows of the embedding matrix."""

    bos: int
    eos: int
    pad: int
    unknown: int
    mask: int


@dataclass(frozen=True)
class Checkpoint:
    name: str  # for messages and the model's card, so without a path
    path: Path
    arrays: dict[str, Array]  # each name begins with `encoder.` or `decoder.`
    splitter: Splitter
    rows: dict[str, int]  # of each subword in the embedding matrix
    symbols: Symbols
    languages: Sequence[int]  # the row of each among the language embeddings, if there are any
    width: int
    heads: int
    activation: str
    norm_epsilon: float

    def __post_init__(self) -> None:
        for name, shape in self._expected_shapes():
            if (found := self.arrays[name].shape[-len(shape) :]) != shape:
                raise UserError(
                    f"{self.name} has the wrong width: its {name} ends in {found}, and its "
                    f"settings need {shape}"
                )
        rows = self.arrays["encoder.embeddings.weight"].shape[0]
        if max(*self.rows.values(), *self.symbols) >= rows:
            raise UserError(
                f"{self.name} has only {rows:,} rows: its vocabulary is another model's"
            )

    def _expected_shapes(self) -> Iterator[tuple[str, tuple[int, ...]]]:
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
        return ["encoder", "decoder"] if "decoder.embeddings.weight" in self.arrays else ["encoder"]

    @property
    def layers(self) -> int:
        def has(layer: int) -> bool:
            return all(f"{stack}.layer_norm2.{layer}.bias" in self.arrays for stack in self.stacks)

        return len(list(itertools.takewhile(has, itertools.count())))

    @property
    def is_lower_cased(self) -> bool:
        """By its subwords: Hugging Face's settings also call XLM's cased models lower-cased."""
        capitals = sum(subword != subword.lower() for subword in self.rows)
        return capitals < _FEW_CAPITALS * sum(subword.islower() for subword in self.rows)

    @functools.cached_property
    def digest(self) -> str:
        return sha256(self.path)

    @property
    def model_settings(self) -> dict[str, Any]:
        """The `model` keys that its weights need."""
        settings = {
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
        if name not in self.arrays:
            raise UserError(f"{self.name} is no whole model: it lacks {name}")
        return self.arrays[name].read().astype(np.float32, copy=False)
