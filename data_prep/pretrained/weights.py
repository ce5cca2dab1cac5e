"""Finding files of weights, and reading their arrays."""

import functools
import pickle
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import regex
import safetensors

from data_prep.common.errors import UserError, require_extra
from data_prep.common.id_arrays import Floats

# Older models go by a name without its owner too.
_HUB_NAME = regex.compile(r"(\w[\w.-]*/)?\w[\w.-]*(?<!\.(pth|pt|bin|safetensors))")


class Array(NamedTuple):
    shape: tuple[int, ...]
    read: Callable[[], Floats]


class Repository:
    """A model in Hugging Face's layout: a folder, or a name on the Hub."""

    def __init__(self, source: str) -> None:
        self._source, self._folder = source, Path(source).expanduser()
        self._is_local = self._folder.is_dir()
        is_in_a_folder = "/" in source and self._folder.parent.exists()
        if not self._is_local and (is_in_a_folder or not _HUB_NAME.fullmatch(source)):
            raise UserError(f"{source} does not exist: check the path")
        self.name = self._folder.resolve().name if self._is_local else source

    def file(self, *names: str) -> Path:
        """The first of `names` that the model has."""
        paths = (self._folder / name for name in names) if self._is_local else self._fetch(names)
        for path in paths:
            if path.is_file():
                return path
        raise UserError(f"{self._source} has no {' or '.join(names)}: is it a Hugging Face model?")

    def _fetch(self, names: Sequence[str]) -> Iterator[Path]:
        """Offline, the Hub's cache cannot say that a file does not exist, so all are tried."""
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
                f"{self._source} is no folder, and its {' or '.join(names)} cannot be downloaded "
                "from Hugging Face: check the name and the network, or give a folder with a copy"
            ) from failure

    def weights(self) -> tuple[Path, dict[str, Array]]:
        path = self.file("model.safetensors", "pytorch_model.bin")
        return path, torch_arrays(load_torch(path)) if path.suffix == ".bin" else _safe_arrays(path)


def _safe_arrays(path: Path) -> dict[str, Array]:
    try:
        file = safetensors.safe_open(path, "numpy")
    except safetensors.SafetensorError as error:
        raise UserError(f"{path} is damaged: {error}") from error
    return {
        name: Array(
            tuple(file.get_slice(name).get_shape()), functools.partial(file.get_tensor, name)
        )
        for name in file.keys()  # noqa: SIM118
    }


def load_torch(path: Path) -> Any:
    require_extra("pytorch", f"the PyTorch file {path}")
    import torch

    # XLM keeps NumPy arrays among its settings and scalars among its scores, often under the
    # names that NumPy 1 had. Neither may hold objects.
    kinds = [type(np.dtype(code)) for code in "?bBhHiIlLqQefd"]
    harmless: list[Any] = []
    for example in (np.empty(0), np.float64(0)):
        rebuild: Any = example.__reduce__()[0]
        harmless += [rebuild, (rebuild, f"numpy.core.multiarray.{rebuild.__name__}")]
    try:
        with torch.serialization.safe_globals([*harmless, np.ndarray, np.dtype, *kinds]):
            return torch.load(path, "cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, KeyError, IndexError) as error:
        raise UserError(
            f"{path} is not a whole PyTorch checkpoint of plain data: give XLM's or MASS's .pth "
            "file, or the folder of a Hugging Face model"
        ) from error


def torch_arrays(tensors: Mapping[str, Any]) -> dict[str, Array]:
    def read(tensor: Any) -> Floats:
        return tensor.detach().float().numpy()

    return {name: Array(tuple(t.shape), functools.partial(read, t)) for name, t in tensors.items()}
