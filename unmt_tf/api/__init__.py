"""The Python interface. Importing it starts no TensorFlow, defines no flag and sets up no log.

The names in `__all__` are public. The modules beside this file do the work of each command. They
are imported when they are needed, so that translating with an export starts at once.
"""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import regex

from data_prep.common.errors import UserError
from data_prep.common.options import LanguageFile
from unmt_tf.config.files import choices
from unmt_tf.config.regularizers import REGULARIZERS, register_if_file
from unmt_tf.config.request import DEFAULT_RECIPE, Request
from unmt_tf.translation.translator import Translator

if TYPE_CHECKING:
    from unmt_tf.api.alignment import Link
    from unmt_tf.regularizers.base import Loss, Pair, Regularizer

__all__ = [
    "Loss",
    "Pair",
    "Regularizer",
    "Translator",
    "UserError",
    "align",
    "evaluate",
    "register_regularizer",
    "reproduce",
    "train",
]

_Path = str | os.PathLike[str]
_Files = Mapping[str, _Path | Sequence[_Path]]  # by language


def __getattr__(name: str) -> Any:
    """The regularizers' classes need TensorFlow, and so are imported on their first use."""
    if name not in ("Loss", "Pair", "Regularizer"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from unmt_tf.regularizers import base

    return getattr(base, name)


def train(
    pair: str | None = None,
    *,
    reg: str | None = None,
    recipe: _Path = DEFAULT_RECIPE,
    size: str | None = None,
    corpus: str | None = None,
    mono: _Files | None = None,
    dev: _Files | None = None,
    test: _Files | None = None,
    dictionary: _Path | None = None,
    parallel: _Files | None = None,
    encoder: _Path | None = None,
    seed: int | None = None,
    run: _Path | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Path:
    """Trains or resumes as the `train` command does, and returns the run's folder.

    `settings` holds config keys, as in `{"train.steps": 500}`. An interrupt saves first.
    """
    from unmt_tf.api.training import run_training

    arguments = {
        **_text_keys(pair, corpus, mono, dev, test),
        "data.dictionary": dictionary,
        "data.parallel": _language_files(parallel),
        "data.encoder": encoder,
        "seed": seed,
    }
    name = reg and register_if_file(reg)
    request = Request(os.fspath(recipe), size, name, _config_values(arguments, settings))
    return run_training(request, run).folder


def reproduce(
    table: _Path,
    *,
    seeds: int = 3,
    regs: str | Sequence[str] = (),
    pair: str | None = None,
    size: str | None = None,
    corpus: str | None = None,
    mono: _Files | None = None,
    dev: _Files | None = None,
    test: _Files | None = None,
    output: _Path = "tables",
    settings: Mapping[str, Any] | None = None,
) -> Path:
    """Runs or resumes a table as the `reproduce` command does, and returns its Markdown file.

    Each run has a process of its own, so a regularizer of yours is given as FILE.py:CLASS.
    """
    from unmt_tf.api.reproduction import Reproduction

    values = _config_values(_text_keys(pair, corpus, mono, dev, test), settings)
    request, folder = Request(size=size, values=values), Path(output).expanduser()
    listed = [regs] if isinstance(regs, str) else list(map(os.fspath, regs))
    reproduction = Reproduction(os.fspath(table), request, seeds, folder, listed)
    reproduction.run()
    return reproduction.page_file


def align(
    sources: Sequence[str], targets: Sequence[str], to: str, model: _Path | None = None
) -> list[list["Link"]]:
    """Algorithm 1: for each pair, a (source, target, score) link for each known source word.

    `to` is the language of `targets`. By default, the model is that of the latest run.
    """
    from unmt_tf.api.alignment import align_pairs

    return list(align_pairs(sources, targets, to, model))


def evaluate(model: _Path | None = None, test: _Files | None = None) -> dict[str, dict[str, Any]]:
    """What `evaluate --json` prints. By default, of the latest run on its own test set."""
    from unmt_tf.api.evaluation import evaluate_saved

    return evaluate_saved(model, _language_files(test)).scores


def register_regularizer(name: str, make: Callable[[int], "Regularizer"]) -> None:
    """Lets `train(reg=name)` use the regularizer that `make` builds from the model's width."""
    if name in choices("reg") or not regex.fullmatch(r"\w+", name):
        raise UserError(f"{name!r} is built in or is not one word: choose another name")
    REGULARIZERS[name] = {"ours": lambda config, vocabulary_size, width: make(width)}


def _text_keys(
    pair: str | None,
    corpus: str | None,
    mono: _Files | None,
    dev: _Files | None,
    test: _Files | None,
) -> dict[str, Any]:
    return {
        "pair": pair,
        "data.corpus": corpus,
        "data.mono": _language_files(mono),
        "data.dev": _language_files(dev),
        "data.test": _language_files(test),
    }


def _config_values(
    arguments: Mapping[str, Any], settings: Mapping[str, Any] | None
) -> dict[str, Any]:
    given = {key: value for key, value in arguments.items() if value not in (None, "", [])}
    return {
        key: os.fspath(value) if isinstance(value, os.PathLike) else value
        for key, value in {**given, **(settings or {})}.items()
    }


def _language_files(files: _Files | None) -> list[LanguageFile]:
    return [
        LanguageFile(language, path)
        for language, paths in (files or {}).items()
        for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)
    ]
