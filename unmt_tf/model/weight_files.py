"""Keras weights in a file.

Keras names each array after the attributes and classes that lead to it, so renaming one would
break every stored model. A new name goes into `_STORED_NAMES` instead.
"""

import io
from collections.abc import Mapping
from pathlib import Path

import h5py
import keras
import regex

_STORED_NAMES = {
    "input_embedding": "entry",
    "gates": "readers",
    "gated_embedding": "reader",
    "language_specific": "private",
}
_NAMES_IN_CODE = {stored: name for name, stored in _STORED_NAMES.items()}
_MODEL_IN_CHECKPOINT = "layers/transformer"


class _InMemory(io.BytesIO):
    def __str__(self) -> str:
        return "memory.weights.h5"  # Keras checks the name.


def write_weights(model: keras.Model, path: Path) -> None:
    """Through memory: on a full disk, HDF5 prints a traceback for each array that it drops."""
    buffer = _InMemory()
    model.save_weights(buffer)
    _rename_groups(buffer, _STORED_NAMES)
    path.write_bytes(buffer.getbuffer())


def read_weights(model: keras.Model, path: Path) -> None:
    buffer = _InMemory(path.read_bytes())
    _rename_groups(buffer, _NAMES_IN_CODE)
    model.load_weights(buffer)


def _rename_groups(buffer: io.BytesIO, names: Mapping[str, str]) -> None:
    """Only those of the Transformer, since a user's regularizer may have any name."""

    def rename_within(group: h5py.Group) -> None:
        for name, child in list(group.items()):
            if isinstance(child, h5py.Group):
                rename_within(child)
                stem = regex.sub(r"_\d+$", "", name)  # Keras numbers the items of a list.
                if stem in names:
                    group.move(name, names[stem] + name.removeprefix(stem))

    with h5py.File(buffer, "r+") as file:
        rename_within(file.get(_MODEL_IN_CHECKPOINT, file))
