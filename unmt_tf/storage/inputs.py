"""Hashes of the files that a config names, so that work is matched by content and not by path."""

import os
from pathlib import Path

from data_prep.common.files import sha256
from data_prep.corpora import open_corpus
from data_prep.stages.cache import short_hash
from unmt_tf.config.regularizers import FILES, SOURCE_HASHES
from unmt_tf.config.schema import Config
from unmt_tf.storage.models import WEIGHTS
from unmt_tf.storage.runs import BEST, LAST

TEXT_KEYS = ("data.mono", "data.dev", "data.test")
FILE_KEYS = ("data.dictionary", "data.parallel", "data.vectors", "data.encoder", "data.pretrained")


def file_hashes(config: Config) -> dict[str, str]:
    """Returns a hash for each of FILE_KEYS that the config sets."""
    hashes = {}
    for key in FILE_KEYS:
        value = getattr(config.data, key.removeprefix("data."))
        if isinstance(value, str):
            hashes[key] = _content_hash(value)
        elif value:
            files = sorted(value, key=lambda file: file.language)
            hashes[key] = short_hash([[file.language, _content_hash(file.path)] for file in files])
    return hashes


def input_hashes(config: Config) -> dict[str, str]:
    """Returns the hashes of all data files that the user gave. "data.mono" stands for TEXT_KEYS."""
    hashes = file_hashes(config)
    if config.data.mono:
        hashes["data.mono"] = short_hash(open_corpus(config.languages, config.data).identity())
    elif config.data.test:  # A run that learns corrections has no other text.
        hashes["data.test"] = short_hash(sorted(_content_hash(f.path) for f in config.data.test))
    return hashes


def initial_model_hash(folder: str) -> str:
    """Returns a hash of the weights that `--init` would take from a run or a model folder."""
    path = Path(os.path.expanduser(folder))
    candidates = (model / WEIGHTS for model in (path, path / BEST, path / LAST))
    return _content_hash(str(next(filter(Path.is_file, candidates), folder)))


def regularizer_hash(name: str) -> str | None:
    """Returns a hash of the code of a user's regularizer, or None for a built-in one."""
    return sha256(FILES[name].path) if name in FILES else SOURCE_HASHES.get(name)


def _content_hash(name: str) -> str:
    """Returns a hash of a file, or of a folder's files. A Hugging Face name stands for itself."""
    path = Path(os.path.expanduser(name))
    if path.is_dir():
        files = sorted(filter(Path.is_file, path.glob("[!.]*")))
        return short_hash({file.name: sha256(file) for file in files})
    return sha256(path) if path.is_file() else name
