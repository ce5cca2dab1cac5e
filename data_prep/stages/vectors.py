"""The vectors stage: a vector for each word, learned from the text or read from a user's files."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from data_prep.common.id_arrays import Floats
from data_prep.common.lines import Encoding
from data_prep.common.messages import Notices
from data_prep.common.options import DataOptions
from data_prep.corpora.user_files import file_by_language
from data_prep.lexicon.fasttext_vectors import subword_embeddings, train_vectors
from data_prep.lexicon.vec_files import at_width, check, read_vectors
from data_prep.stages.cache import Stage
from data_prep.stages.tokens import load_words, lower_cased_file
from data_prep.vocabulary.pipeline import TextPipeline

STAGE = Stage("vectors", "training fastText vectors")
GIVEN_STAGE = Stage("vectors", "reading the vectors")
MONOLINGUAL_STAGE = Stage("monolingual", "making embeddings from the unmapped vectors")
MONOLINGUAL = "monolingual.npy"
OUTSIDE_TEXT = "the embeddings start from --vectors, so outside text has a part"
_ENOUGH_TOKENS = 20_000_000  # for vectors that only initialize


def write(
    folder: Path, tokens_folder: Path, languages: Sequence[str], width: int, epochs: int
) -> None:
    for language in languages:
        words = load_words(tokens_folder, language)
        passes = min(epochs, max(1, _ENOUGH_TOKENS // len(words.lines.ids)))
        text = lower_cased_file(tokens_folder, language)
        np.save(_path(folder, language), train_vectors(text, words.forms, width, passes))


def vector_files(languages: Sequence[str], options: DataOptions) -> dict[str, Path]:
    """The files of `--vectors` by language, or a `UserError` before any work."""
    if not options.vectors:
        return {}
    files = file_by_language("vectors", options.vectors, languages)
    for path in files.values():
        check(path, Encoding(options.encoding, options.encoding_errors))
    return files


def write_given(
    folder: Path, tokens_folder: Path, files: dict[str, Path], width: int, encoding: Encoding
) -> Notices:
    notices = Notices(caveats=[OUTSIDE_TEXT])
    for language, path in files.items():
        vectors = read_vectors(path, encoding, load_words(tokens_folder, language).forms)
        np.save(_path(folder, language), at_width(vectors, width))
        found = vectors.any(axis=1).sum()
        notices.info.append(f"{language}: {found:,} of {len(vectors):,} words have a vector")
    return notices


def write_monolingual(
    folder: Path, tokens_folder: Path, ids_folder: Path, vectors_folder: Path
) -> None:
    """Embeddings for `model.embedding_init=monolingual`, which need no lexicon."""
    pipeline = TextPipeline.load(ids_folder)
    counts = [load_words(tokens_folder, language).counts for language in pipeline.languages]
    vectors = [load_vectors(vectors_folder, language) for language in pipeline.languages]
    np.save(folder / MONOLINGUAL, subword_embeddings(pipeline, counts, vectors))


def load_vectors(folder: Path, language: str) -> Floats:
    """[words, width], in the order of the language's `Words`."""
    return np.load(_path(folder, language))


def _path(folder: Path, language: str) -> Path:
    return folder / f"vectors.{language}.npy"
