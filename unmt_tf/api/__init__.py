"""The Python interface. Importing it starts no TensorFlow, defines no flag and sets up no log.

The names in `__all__` are public. The modules beside this file do the work of each command. They
are imported only when they are needed, so that translating with an export starts quickly.
"""

import functools
import os
import pickle
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import regex

from data_prep.common.errors import UserError
from data_prep.common.options import LanguageFile
from unmt_tf.config.files import choices
from unmt_tf.config.regularizers import REGULARIZERS, SOURCE_HASHES, register_if_file, source_hash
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
_Files = Mapping[str, _Path | Sequence[_Path]]  # one or more files for each language label
_Factory = Callable[[int], "Regularizer"]  # It takes the model's width.

_registered: dict[str, _Factory] = {}  # what `register_regularizer` was given, by name


def __getattr__(name: str) -> Any:
    """Imports the regularizer classes on first use, since they need TensorFlow."""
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
    parallel: _Files | _Path | Sequence[_Path] | None = None,
    via: str | None = None,
    init: _Path | None = None,
    encoder: _Path | None = None,
    seed: int | None = None,
    run: _Path | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Path:
    """Trains a model, or resumes its run, as the `train` command does. Returns the run's folder.

    Training runs in a child process, so it can be called any number of times. Its messages,
    progress bars and errors appear in the caller. Ctrl-C saves a checkpoint before it stops.

    Args:
        pair: The two language labels, such as "de-en".
        reg: A built-in regularizer, a name given to `register_regularizer`, or "FILE.py:CLASS".
        recipe: The name of a built-in recipe, or a YAML file.
        size: The recipe's size, such as "small".
        corpus: The name of a built-in corpus.
        mono: The monolingual text: a file or a list of files for each language label.
        dev: Parallel text for validation: a file for each language label.
        test: Parallel text for the final scores: a file for each language label.
        dictionary: A file of known word pairs.
        parallel: Parallel text to train on: TMX, XLIFF, CSV or TSV files, or a mapping with a file
            for each language label.
        via: The label of a relative of the small language, which takes its place in `parallel`.
        init: A run or model folder to continue from.
        encoder: A pretrained encoder that helps to induce the lexicon.
        seed: The seed of the weights, the batches and the noise.
        run: The run's folder. By default it is named after the settings, inside `runs/`.
        settings: Config keys and their values, as in `{"train.steps": 500}`.
    """
    from unmt_tf.api import child_process

    arguments = {
        **_text_keys(pair, corpus, mono, dev, test),
        "data.dictionary": dictionary,
        "data.parallel": _language_files(
            parallel if parallel is None or isinstance(parallel, Mapping) else {"": parallel}
        ),
        "data.via": via,
        "train.init": init,
        "data.encoder": encoder,
        "seed": seed,
    }
    values = _config_values(arguments, settings)
    factories = {name: _portable_factory(name, make) for name, make in _registered.items()}
    return child_process.call_in_child_process(
        functools.partial(
            _train_here, os.fspath(recipe), size, reg, values, run, factories, SOURCE_HASHES
        )
    )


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
    """Runs or resumes a table as the `reproduce` command does. Returns its Markdown file.

    `table` is a built-in table's name or a YAML file, and each of its rows is trained with `seeds`
    seeds. `regs` adds rows for your own regularizers, each given as "FILE.py:CLASS". The table is
    written into the folder `output`. The other arguments are those of `train`.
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
    """Aligns the words of sentence pairs by Algorithm 1 of Ai & Fang.

    Returns a list for each pair, with a (source, target, score) link for each known source word.
    `to` is the language of `targets`. By default, `model` is that of the latest run.
    """
    from unmt_tf.api.alignment import align_pairs

    return list(align_pairs(sources, targets, to, model))


def evaluate(model: _Path | None = None, test: _Files | None = None) -> dict[str, dict[str, Any]]:
    """Returns the scores that `evaluate --json` prints, by direction.

    `test` holds a file for each language label. By default, the latest run is scored on its own
    test set.
    """
    from unmt_tf.api.evaluation import evaluate_saved

    return evaluate_saved(model, _language_files(test)).scores


def register_regularizer(name: str, make: _Factory) -> None:
    """Lets `train(reg=name)` use the regularizer that `make` builds from the model's width.

    `make` may be defined in a script or a notebook. It is copied into the training process,
    together with the global variables that it uses.
    """
    if name in choices("reg") or not regex.fullmatch(r"\w+", name):
        raise UserError(f"{name!r} is built in or is not one word: choose another name")
    _registered[name] = make
    SOURCE_HASHES[name] = source_hash(make)
    _add_regularizer(name, make)


def _add_regularizer(name: str, make: _Factory) -> None:
    REGULARIZERS[name] = {"ours": lambda config, vocabulary_size, width: make(width)}


def _portable_factory(name: str, make: _Factory) -> _Factory:
    """Returns a copy of `make` that the training process unpickles only when it is called.

    Unpickling imports TensorFlow, which that process must first configure. And a regularizer that
    cannot be copied must not stop the runs that use another one.
    """
    from unmt_tf.api.child_process import pickle_with_code

    try:
        pickled = pickle_with_code(make)
    except Exception as error:  # Objects refuse to be pickled with errors of any type.
        reason = str(error).partition("\n")[0]

        def refuse(width: int) -> "Regularizer":
            raise UserError(
                f"the regularizer {name!r} cannot be copied into the training process ({reason}): "
                "create that object inside its __init__, or define the class in a module"
            )

        return refuse
    return lambda width: pickle.loads(pickled)(width)


def _train_here(
    recipe: str,
    size: str | None,
    reg: str | None,
    values: dict[str, Any],
    run: _Path | None,
    factories: Mapping[str, _Factory],
    source_hashes: Mapping[str, str],
) -> Path:
    """Does the work of `train` in this process. `factories` are the registered regularizers."""
    from unmt_tf.api.training import run_training

    for name, make in factories.items():
        _add_regularizer(name, make)
    SOURCE_HASHES.update(source_hashes)
    request = Request(recipe, size, reg and register_if_file(reg), values)
    return run_training(request, run).folder


def _text_keys(
    pair: str | None,
    corpus: str | None,
    mono: _Files | None,
    dev: _Files | None,
    test: _Files | None,
) -> dict[str, Any]:
    """Returns the arguments that name the text, under their config keys."""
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
    """Merges the arguments that were given with `settings`, which win. Paths become strings."""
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
