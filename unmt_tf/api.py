"""The Python interface. Importing it starts no TensorFlow, defines no flag and sets up no log."""

import importlib
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import regex

from data_prep.errors import UserError
from data_prep.text.lines import UTF8
from unmt_tf.config.compose import REGISTERED, choices
from unmt_tf.evaluate import parallel_text
from unmt_tf.runs.models import find_translator
from unmt_tf.runs.request import Request
from unmt_tf.train import run_training

if TYPE_CHECKING:
    from unmt_tf.regularizers.base import Loss, Pair, Regularizer
    from unmt_tf.translator import Translator

__all__ = [
    "Loss",
    "Pair",
    "Regularizer",
    "Translator",
    "UserError",
    "evaluate",
    "register_regularizer",
    "train",
]

_Path = str | os.PathLike[str]
_Files = Mapping[str, _Path | Sequence[_Path]]  # by language


def __getattr__(name: str) -> Any:
    """The classes need TensorFlow, and so are imported on their first use."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "translator" if name == "Translator" else "regularizers.base"
    return getattr(importlib.import_module(f"unmt_tf.{module}"), name)


def _as_flags(files: _Files | None) -> list[str]:
    return [
        f"{language}={os.fspath(path)}"
        for language, own in (files or {}).items()
        for path in ([own] if isinstance(own, str | os.PathLike) else own)
    ]


def train(
    pair: str | None = None,
    *,
    reg: str | None = None,
    recipe: _Path = "quick",
    size: str | None = None,
    corpus: str | None = None,
    mono: _Files | None = None,
    dev: _Files | None = None,
    test: _Files | None = None,
    run: _Path | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Path:
    """Trains or resumes as the `train` command does, and returns the run's folder.

    `settings` holds config keys, as in `{"train.steps": 500}`. An interrupt saves first.
    """
    files = {"data.mono": mono, "data.dev": dev, "data.test": test}
    values: dict[str, Any] = {"pair": pair, "data.corpus": corpus}
    values |= {key: _as_flags(own) for key, own in files.items()}
    values = {key: value for key, value in values.items() if value}
    for key, value in (settings or {}).items():
        values[key] = os.fspath(value) if isinstance(value, os.PathLike) else value
    return run_training(Request(os.fspath(recipe), size, reg, values), run)[0]


def evaluate(model: _Path | None = None, test: _Files | None = None) -> dict[str, dict[str, Any]]:
    """What `evaluate --json` prints. By default, of the latest run on its own test set."""
    folder = find_translator(model)
    texts = parallel_text(folder, _as_flags(test), UTF8)
    from unmt_tf.evaluation import evaluate_model

    return evaluate_model(folder, texts).scores


def register_regularizer(name: str, make: Callable[[int], "Regularizer"]) -> None:
    """Lets `train(reg=name)` use the regularizer that `make` builds from the model's width."""
    if name in choices("reg") or not regex.fullmatch(r"\w+", name):
        raise UserError(f"{name!r} is built in or is not one word: choose another name")
    from unmt_tf.regularizers import REGULARIZERS

    REGULARIZERS[name] = lambda config, vocabulary, width: make(width)
    REGISTERED.add(name)
