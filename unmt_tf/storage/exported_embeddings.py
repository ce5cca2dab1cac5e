"""Reads the embedding matrices back from a CTranslate2 export.

CTranslate2 has no function that returns a model's weights, so this reads `model.bin` in the layout
that `ctranslate2.specs.ModelSpec._serialize` writes.
"""

import io
from pathlib import Path

import numpy as np

from data_prep.common.files import read_json
from data_prep.common.id_arrays import Floats
from unmt_tf.storage.exports import named_read_errors, weights_folder

_BINARY_VERSION = 6
_TYPES = ("float32", "int8", "int16", "int32", "float16")  # by their number in the file


def read_embeddings(export: Path, target_language: str) -> tuple[Floats, Floats]:
    """Returns the encoder's and the decoder's [ids, width] embeddings for one direction.

    The rows of ids that the direction does not use are zero.
    """
    folder = weights_folder(export, target_language)
    with named_read_errors(export):
        weights = _read_weights(folder / "model.bin")
        return (
            _by_id(_matrix(weights, "encoder/embeddings_0/weight"), _row_ids(folder, "source")),
            _by_id(_matrix(weights, "decoder/embeddings/weight"), _row_ids(folder, "target")),
        )


def _read_weights(path: Path) -> dict[str, np.ndarray]:
    """Returns each array in a CTranslate2 model file, by its name."""
    file = io.BytesIO(path.read_bytes())

    def read_integer(size: int) -> int:
        return int(np.frombuffer(file.read(size), f"<u{size}")[0])

    def read_string() -> str:
        return file.read(read_integer(2)).decode().removesuffix("\0")

    if read_integer(4) != _BINARY_VERSION:
        raise ValueError(f"{path.name} is not in version {_BINARY_VERSION} of CTranslate2's format")
    read_string()  # the architecture's name
    read_integer(4)  # its revision
    weights = {}
    for _ in range(read_integer(4)):
        name = read_string()
        shape = [read_integer(4) for _ in range(read_integer(1))]
        dtype = _TYPES[read_integer(1)]
        weights[name] = np.frombuffer(file.read(read_integer(4)), dtype).reshape(shape)
    for _ in range(read_integer(4)):  # Equal arrays are stored once, and the others are aliases.
        alias = read_string()
        weights[alias] = weights[read_string()]
    return weights


def _matrix(weights: dict[str, np.ndarray], name: str) -> Floats:
    """Returns a matrix in float32. Each row of a quantized one is stored times its own scale."""
    matrix, scales = weights[name].astype(np.float32), weights.get(f"{name}_scale")
    return matrix if scales is None else matrix / scales[:, None]


def _row_ids(folder: Path, side: str) -> list[int]:
    """Returns the id of each row of the "source" or the "target" embeddings."""
    shared = folder / "shared_vocabulary.json"
    tokens = read_json(shared if shared.exists() else folder / f"{side}_vocabulary.json")
    return list(map(int, tokens))


def _by_id(rows: Floats, ids: list[int]) -> Floats:
    matrix = np.zeros((max(ids) + 1, rows.shape[1]), np.float32)
    matrix[ids] = rows
    return matrix
