"""Reads and writes Keras weights as HDF5 files.

Keras names each array after the attributes and classes that lead to it. Those names are part of the
stored format, so a layer or an attribute can be renamed only by adding it to `_STORED_NAMES`.
"""

import io
from collections.abc import Mapping
from pathlib import Path

import h5py
import keras
import regex

# The stored format's name for each attribute or class that has another name in the code.
_STORED_NAMES = {
    "input_embedding": "entry",
    "gates": "readers",
    "gated_embedding": "reader",
    "language_specific": "private",
}
_NAMES_IN_CODE = {stored: name for name, stored in _STORED_NAMES.items()}
_MODEL_IN_CHECKPOINT = "layers/transformer"


class _InMemory(io.BytesIO):
    """A buffer that Keras accepts in place of a weights file."""

    def __str__(self) -> str:
        return "memory.weights.h5"  # Keras checks the name.


def write_weights(model: keras.Model, path: Path) -> None:
    """Writes all the weights of `model` to `path`.

    The file is built in memory first, since on a full disk HDF5 prints a traceback for each array.
    """
    buffer = _InMemory()
    model.save_weights(buffer)
    _rename_groups(buffer, _STORED_NAMES)
    path.write_bytes(buffer.getbuffer())


def read_weights(model: keras.Model, path: Path) -> None:
    """Loads the weights at `path` into `model`, which must have the same structure."""
    buffer = _InMemory(path.read_bytes())
    _rename_groups(buffer, _NAMES_IN_CODE)
    model.load_weights(buffer)


def _rename_groups(buffer: io.BytesIO, names: Mapping[str, str]) -> None:
    """Renames the HDF5 groups in `buffer` by `names`.

    Only the Transformer's groups are renamed, since a user's regularizer may use any name.
    """

    def rename_within(group: h5py.Group) -> None:
        for name, child in list(group.items()):
            if isinstance(child, h5py.Group):
                rename_within(child)
                stem = regex.sub(r"_\d+$", "", name)  # Keras numbers the items of a list.
                if stem in names:
                    group.move(name, names[stem] + name.removeprefix(stem))

    with h5py.File(buffer, "r+") as file:
        rename_within(file.get(_MODEL_IN_CHECKPOINT, file))
