"""Finds a model's files, and reads arrays from safetensors and PyTorch files."""

import functools
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
import regex
import safetensors

from data_prep.common.errors import UserError, require_extra
from data_prep.common.id_arrays import Floats

# A name on the Hub is OWNER/MODEL, or for older models just MODEL.
_HUB_NAME = regex.compile(r"(\w[\w.-]*/)?\w[\w.-]*(?<!\.(pth|pt|bin|safetensors))")
_FLOAT_TYPES = ("F64", "F32", "F16", "BF16")


class Array(NamedTuple):
    """An array in a file. Its `shape` is known at once, and its values are loaded by `read`."""

    shape: tuple[int, ...]
    read: Callable[[], Floats]


class Repository:
    """The files of a model in Hugging Face's layout. `source` is a folder, or a name on the Hub."""

    def __init__(self, source: str) -> None:
        self._source, self._folder = source, Path(source).expanduser()
        self._is_local = self._folder.is_dir()
        is_in_a_folder = "/" in source and self._folder.parent.exists()
        if not self._is_local and (is_in_a_folder or not _HUB_NAME.fullmatch(source)):
            raise UserError(f"{source} does not exist: check the path")
        self.name = self._folder.resolve().name if self._is_local else source

    def file(self, *names: str) -> Path:
        """Returns the local path of the first of the files `names` that the model has."""
        paths = (self._folder / name for name in names) if self._is_local else self._fetch(names)
        for path in paths:
            if path.is_file():
                return path
        raise UserError(f"{self._source} has no {' or '.join(names)}: is it a Hugging Face model?")

    def _fetch(self, names: Sequence[str]) -> Iterator[Path]:
        """Downloads and yields those of the files `names` that exist.

        Offline, the Hub's cache cannot tell that a file does not exist, so a file that is not
        cached is an error only after the other names have been tried.
        """
        from huggingface_hub import errors, hf_hub_download  # Slow to import.

        failure: Exception | None = None
        for name in names:
            try:
                yield Path(hf_hub_download(self._source, name))
            except errors.LocalEntryNotFoundError as error:
                failure = error
            except errors.EntryNotFoundError:
                continue
            except (errors.HfHubHTTPError, errors.HFValidationError) as error:
                failure = error
                break
        if failure:
            raise UserError(
                f"{self._source} is not a folder, and its {' or '.join(names)} cannot be "
                "downloaded from Hugging Face: check the name and the network, or give a folder "
                "with a copy"
            ) from failure

    def weights(self) -> tuple[Path, dict[str, Array]]:
        """Returns the path of the weights file, and its arrays by name."""
        path = self.file("model.safetensors", "pytorch_model.bin")
        if path.suffix == ".bin":
            return path, torch_arrays(load_torch(path))
        return path, _safetensors_arrays(path)


def _safetensors_arrays(path: Path) -> dict[str, Array]:
    try:
        file = safetensors.safe_open(path, "numpy")
    except safetensors.SafetensorError as error:
        raise UserError(f"{path} is damaged: {error}") from error

    def read(name: str) -> Floats:
        dtype = file.get_slice(name).get_dtype()
        if dtype not in _FLOAT_TYPES:
            raise UserError(
                f"{path} stores {name} as {dtype}: give weights that are not quantized, in "
                "float32, float16 or bfloat16"
            )
        array = file.get_tensor(name)
        # NumPy has no bfloat16 of its own. Importing ml_dtypes adds it, for safetensors too.
        return array.astype(np.float32) if array.dtype == ml_dtypes.bfloat16 else array

    return {
        name: Array(tuple(file.get_slice(name).get_shape()), functools.partial(read, name))
        for name in file.keys()  # noqa: SIM118
    }


def load_torch(path: Path) -> Any:
    """Returns the content of a PyTorch file. One that holds more than plain data is refused."""
    require_extra("pytorch", f"the PyTorch file {path}")
    import torch

    # XLM's files also hold NumPy arrays and scalars, often pickled under NumPy 1's module names.
    # Only numeric types are allowed, so that no array can hold Python objects.
    dtypes = [type(np.dtype(code)) for code in "?bBhHiIlLqQefd"]
    allowed: list[Any] = []
    for example in (np.empty(0), np.float64(0)):
        rebuild: Any = example.__reduce__()[0]
        allowed += [rebuild, (rebuild, f"numpy.core.multiarray.{rebuild.__name__}")]
    try:
        with torch.serialization.safe_globals([*allowed, np.ndarray, np.dtype, *dtypes]):
            return torch.load(path, "cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, IndexError) as error:
        raise UserError(
            f"{path} is not a complete PyTorch checkpoint of plain data: give XLM's or MASS's .pth "
            "file, or the folder of a Hugging Face model"
        ) from error


def torch_arrays(tensors: Mapping[str, Any]) -> dict[str, Array]:
    """Returns each PyTorch tensor as an `Array` that reads as float32."""

    def read(tensor: Any) -> Floats:
        return tensor.detach().float().numpy()

    return {name: Array(tuple(t.shape), functools.partial(read, t)) for name, t in tensors.items()}
