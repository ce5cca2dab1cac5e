"""Stage 4: a vector for each word, learned from the text or read from the user's files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from data_prep.corpora.own import file_by_language
from data_prep.lexicon.vec_files import at_width, check, read_vectors
from data_prep.lexicon.vectors import train_vectors
from data_prep.options import DataOptions
from data_prep.stages.cache import Notices
from data_prep.stages.text import load_words
from data_prep.text.lines import Encoding

_ENOUGH_TOKENS = 20_000_000  # for vectors that are only a start


def write_vectors(
    folder: Path, text: Path, languages: Sequence[str], width: int, epochs: int
) -> None:
    for language in languages:
        words = load_words(text, language)
        passes = min(epochs, max(1, _ENOUGH_TOKENS // len(words.lines.ids)))
        vectors = train_vectors(text / f"tokens.{language}", words.forms, width, passes)
        np.save(folder / f"vectors.{language}.npy", vectors)


def vector_files(languages: Sequence[str], options: DataOptions) -> dict[str, Path]:
    """The files of `--vectors` by language, or a `UserError` before any work."""
    if not options.vectors:
        return {}
    files = file_by_language("vectors", options.vectors, languages)
    for path in files.values():
        check(path, Encoding(options.encoding, options.encoding_errors))
    return files


def write_given_vectors(
    folder: Path, text: Path, files: dict[str, Path], width: int, encoding: Encoding
) -> Notices:
    notices = Notices(caveats=["the embeddings start from --vectors, so outside text has a part"])
    for language, path in files.items():
        vectors = read_vectors(path, encoding, load_words(text, language).forms)
        np.save(folder / f"vectors.{language}.npy", at_width(vectors, width))
        found = vectors.any(axis=1).sum()
        notices.choices.append(f"{language}: {found:,} of {len(vectors):,} words have a vector")
    return notices
