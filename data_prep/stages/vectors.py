"""The vectors stage: a vector for each word, learned by fastText or read from a user's files."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from data_prep.common.files import sha256
from data_prep.common.id_arrays import Floats
from data_prep.common.lines import Encoding
from data_prep.common.messages import Notices
from data_prep.common.options import DataOptions
from data_prep.corpora.user_files import file_by_language
from data_prep.lexicon.fasttext_vectors import train_vectors
from data_prep.lexicon.vec_files import at_width, check, read_vectors
from data_prep.stages.cache import Stage
from data_prep.stages.settings import Settings
from data_prep.stages.tokens import load_words, lower_cased_file

STAGE = Stage("vectors", "training word vectors with fastText")
READING_STAGE = Stage("vectors", "reading the word vectors")
# The width of vectors that serve only the lexicon, and so need not match the model.
_LEXICON_WIDTH = 128
# fastText makes fewer passes over a large text, since the vectors only initialize the model.
_ENOUGH_TOKENS = 20_000_000


def run(settings: Settings, tokens_folder: Path) -> Path | None:
    """Returns the stage's folder, or None if neither the lexicon nor the embeddings need it."""
    source = settings.lexicon_source
    if source == "model" or (source != "induction" and settings.embeddings != "monolingual"):
        return None
    width = settings.width if settings.embeddings else _LEXICON_WIDTH
    if files := vector_files(settings.languages, settings.data):
        encoding = Encoding(settings.data.encoding, settings.data.encoding_errors)
        return READING_STAGE.run(
            settings.cache,
            [tokens_folder.name, width, file_hashes(settings), dataclasses.astuple(encoding)],
            lambda folder: _read(folder, tokens_folder, files, width, encoding),
        )
    epochs = settings.lexicon.vector_epochs
    return STAGE.run(
        settings.cache,
        [tokens_folder.name, width, epochs],
        lambda folder: _train(folder, tokens_folder, settings.languages, width, epochs),
    )


def _train(
    folder: Path, tokens_folder: Path, languages: Sequence[str], width: int, epochs: int
) -> None:
    for language in languages:
        words = load_words(tokens_folder, language)
        passes = min(epochs, max(1, _ENOUGH_TOKENS // len(words.lines.ids)))
        text = lower_cased_file(tokens_folder, language)
        save_vectors(folder, language, train_vectors(text, words.forms, width, passes))


def _read(
    folder: Path, tokens_folder: Path, files: dict[str, Path], width: int, encoding: Encoding
) -> Notices:
    notices = Notices(caveats=["the embeddings start from --vectors, so outside text was used"])
    for language, path in files.items():
        vectors = read_vectors(path, encoding, load_words(tokens_folder, language).forms)
        save_vectors(folder, language, at_width(vectors, width))
        found = vectors.any(axis=1).sum()
        notices.info.append(f"{language}: {found:,} of {len(vectors):,} words have a vector")
    return notices


def vector_files(languages: Sequence[str], options: DataOptions) -> dict[str, Path]:
    """Returns the files of `--vectors` by language, after checking that they hold vectors."""
    if not options.vectors:
        return {}
    files = file_by_language("vectors", options.vectors, languages)
    for path in files.values():
        check(path, Encoding(options.encoding, options.encoding_errors))
    return files


def file_hashes(settings: Settings) -> dict[str, str]:
    """Returns the hash of each file of `--vectors`, under a name such as "vectors.de"."""
    files = vector_files(settings.languages, settings.data)
    return {f"vectors.{language}": sha256(path) for language, path in files.items()}


def save_vectors(folder: Path, language: str, vectors: Floats) -> None:
    """Writes [words, width] vectors, which are in the order of the language's `Words`."""
    np.save(folder / f"vectors.{language}.npy", vectors)


def load_vectors(folder: Path, language: str) -> Floats:
    """Returns the vectors that `save_vectors` wrote."""
    return np.load(folder / f"vectors.{language}.npy")
