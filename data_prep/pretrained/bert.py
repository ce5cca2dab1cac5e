"""The forward pass of BERT (Devlin et al. 2019) and XLM-R in NumPy, for --encoder."""

import functools

import numpy as np
import regex

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, sha256
from data_prep.common.id_arrays import Floats, Ints
from data_prep.pretrained.encoder_subwords import read_subwords
from data_prep.pretrained.weights import Repository

# The row of the position embeddings that the first token uses, for each type of model.
_FIRST_POSITION = {"bert": 0, "xlm-roberta": 2}
# The share of the layers that is run. Translations have their most similar states at this depth
# (Jalili Sabet et al. 2020).
_DEPTH = 2 / 3


class PretrainedEncoder:
    """A multilingual BERT or XLM-R model. Each weight is read when it is first used.

    Attributes:
        name: The model's name without its path, for messages.
        subwords: Converts our tokens to the model's subword ids.
        max_length: The most subwords that one sentence may have.
    """

    def __init__(self, source: str) -> None:
        """Opens the Hugging Face model whose folder or Hub name is `source`."""
        repository = Repository(source)
        config = read_json(repository.file("config.json"))
        if (kind := config.get("model_type")) not in _FIRST_POSITION:
            raise UserError(f"{source} is a model of type {kind}: give one of bert or xlm-roberta")
        self.name = repository.name
        self._path, arrays = repository.weights()
        self._arrays = {_standard_name(name): array for name, array in arrays.items()}
        self._weights: dict[str, Floats] = {}
        try:
            self.subwords = read_subwords(repository)
            self._layers = max(1, round(_DEPTH * config["num_hidden_layers"]))
            self._heads, self._epsilon = config["num_attention_heads"], config["layer_norm_eps"]
            self.max_length = config["max_position_embeddings"] - _FIRST_POSITION[kind]
        except KeyError as error:
            raise UserError(f"{source} is not a complete encoder: it lacks {error}") from error
        self._first_position = _FIRST_POSITION[kind]

    @functools.cached_property
    def digest(self) -> str:
        """Returns the sha256 of the weights file."""
        return sha256(self._path)

    def __call__(self, rows: Ints) -> Floats:
        """Returns the hidden states, of shape [sentences, length, width].

        `rows` has the subword ids, of shape [sentences, length]. It must hold no padding.
        """
        matrix = self._weight("embeddings.word_embeddings.weight")
        if rows.max() >= len(matrix):
            raise UserError(
                f"{self.name} has fewer embeddings than subwords: its vocabulary file belongs "
                "to another model"
            )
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
        """Returns the self-attention of `x`, [sentences, length, width], before its projection."""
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
            raise UserError(f"{self.name} is missing encoder weights: it lacks {name}")
        if name not in self._weights:
            self._weights[name] = self._arrays[name].read().astype(np.float32, copy=False)
        return self._weights[name]


def _standard_name(name: str) -> str:
    """Returns a weight's name without the model's prefix, and with gamma and beta renamed."""
    name = regex.sub(r"^(bert|roberta)\.", "", name)
    return name.replace(".gamma", ".weight").replace(".beta", ".bias")


def _gelu(x: Floats) -> Floats:
    """Returns GELU to within 0.00003, by a tanh of a fifth-degree polynomial.

    The exact form is slower, and the error of the usual cubic adds up over XLM-R's layers.
    """
    square = np.minimum(x * x, 36)  # Beyond this, the fitted polynomial would fall again.
    y = 0.0370186 - 0.0003536 * square
    y *= square
    y += 0.7974936
    y *= x
    np.tanh(y, out=y)
    y += 1
    y *= 0.5 * x
    return y
