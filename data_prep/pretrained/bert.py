"""The forward pass of BERT (Devlin et al. 2019), which is also XLM-R's."""

import functools

import numpy as np
import regex

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, sha256
from data_prep.common.id_arrays import Floats, Ints
from data_prep.pretrained.encoder_subwords import read_subwords
from data_prep.pretrained.weights import Repository

_FIRST_POSITION = {"bert": 0, "xlm-roberta": 2}  # by model type
_DEPTH = 2 / 3  # Of the layers. Languages are most alike there (Jalili Sabet et al. 2020).


class PretrainedEncoder:
    def __init__(self, source: str) -> None:
        """`source` is a Hugging Face model, by its folder or its name."""
        repository = Repository(source)
        config = read_json(repository.file("config.json"))
        if (kind := config.get("model_type")) not in _FIRST_POSITION:
            raise UserError(f"{source} is a model of type {kind}: give one of bert or xlm-roberta")
        self.name = repository.name
        self._path, arrays = repository.weights()
        self._arrays = {_plain_name(name): array for name, array in arrays.items()}
        self._weights: dict[str, Floats] = {}
        try:
            self.subwords = read_subwords(repository)
            self._layers = max(1, round(_DEPTH * config["num_hidden_layers"]))
            self._heads, self._epsilon = config["num_attention_heads"], config["layer_norm_eps"]
            self.max_length = config["max_position_embeddings"] - _FIRST_POSITION[kind]
        except KeyError as error:
            raise UserError(f"{source} is no whole encoder: it lacks {error}") from error
        self._first_position = _FIRST_POSITION[kind]

    @functools.cached_property
    def digest(self) -> str:
        return sha256(self._path)

    def __call__(self, rows: Ints) -> Floats:
        """[sentences, length, width], for [sentences, length] subwords with no padding."""
        matrix = self._weight("embeddings.word_embeddings.weight")
        if rows.max() >= len(matrix):
            raise UserError(f"{self.name} has too few rows: its vocabulary is another model's")
        positions = self._weight("embeddings.position_embeddings.weight")[self._first_position :]
        x: Floats = matrix[rows] + positions[: rows.shape[1]]
        x += self._weight("embeddings.token_type_embeddings.weight")[0]
        x = self._norm("embeddings", x)
        for layer in (f"encoder.layer.{number}" for number in range(self._layers)):
            attended = self._attention(f"{layer}.attention.self", x)
            x += self._linear(f"{layer}.attention.output.dense", attended)
            x = self._norm(f"{layer}.attention.output", x)
            hidden = _gelu(self._linear(f"{layer}.intermediate.dense", x))
            x = self._norm(f"{layer}.output", x + self._linear(f"{layer}.output.dense", hidden))
        return x

    def _attention(self, name: str, x: Floats) -> Floats:
        from scipy import special  # Slow to import, and every command imports this file.

        queries, keys, values = (
            self._linear(f"{name}.{part}", x).reshape(*x.shape[:2], self._heads, -1).swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        weights = special.softmax(queries @ keys.swapaxes(2, 3) * queries.shape[3] ** -0.5, axis=3)
        return (weights @ values).swapaxes(1, 2).reshape(x.shape)

    def _linear(self, name: str, x: Floats) -> Floats:
        y = x.reshape(-1, x.shape[-1]) @ self._weight(f"{name}.weight").T
        y += self._weight(f"{name}.bias")
        return y.reshape(*x.shape[:-1], -1)

    def _norm(self, name: str, x: Floats) -> Floats:
        x = (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + self._epsilon)
        return x * self._weight(f"{name}.LayerNorm.weight") + self._weight(f"{name}.LayerNorm.bias")

    def _weight(self, name: str) -> Floats:
        if name not in self._arrays:
            raise UserError(f"{self.name} is no whole encoder: it lacks {name}")
        if name not in self._weights:
            self._weights[name] = self._arrays[name].read().astype(np.float32, copy=False)
        return self._weights[name]


def _plain_name(name: str) -> str:
    """The first BERT files call a norm's weights gamma and beta."""
    name = regex.sub(r"^(bert|roberta)\.", "", name)
    return name.replace(".gamma", ".weight").replace(".beta", ".bias")


def _gelu(x: Floats) -> Floats:
    """Within 0.00003 of the exact form, and faster. The usual cubic drifts over XLM-R's layers."""
    square = np.minimum(x * x, 36)  # Beyond that, the fitted polynomial would turn.
    y = 0.0370186 - 0.0003536 * square
    y *= square
    y += 0.7974936
    y *= x
    np.tanh(y, out=y)
    y += 1
    y *= 0.5 * x
    return y
