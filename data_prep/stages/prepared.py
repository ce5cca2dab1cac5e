"""The result of preparation, as training reads it."""

import contextlib
import functools
import hashlib
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from data_prep.common.errors import UserError
from data_prep.common.files import sha256
from data_prep.common.id_arrays import Floats, Sentences
from data_prep.common.lines import stored_lines
from data_prep.corpora.base import SPLITS
from data_prep.stages.pairs import load_real, load_synthetic
from data_prep.stages.parallel import ParallelIds, load_parallel
from data_prep.vocabulary.pipeline import TextPipeline


@dataclass(frozen=True)
class Prepared:
    """The folders of the cache that one run trains on, and readers for their contents.

    Each method that returns a list has one entry for each language, in the order of `languages`.

    Attributes:
        corpus_folder: Holds the training, dev and test text as lines.
        ids_folder: Holds the training sentences as ids.
        pipeline_folder: Holds the `TextPipeline`.
        embeddings_file: The initial embedding matrix, if the model does not start at random.
        synthetic_folder: Holds a translation of each training sentence, if the recipe uses any.
        parallel_folder: Holds the user's parallel sentences as ids, if there are any.
        caveats: What a reader of the model's scores should know.
        external_hashes: Hashes of the vectors, weights and bilingual data that the user gave.
        words: The number of words in each language's text after cleaning.
    """

    languages: Sequence[str]
    corpus_folder: Path
    ids_folder: Path
    pipeline_folder: Path
    embeddings_file: Path | None = None
    synthetic_folder: Path | None = None
    parallel_folder: Path | None = None
    caveats: Sequence[str] = ()
    external_hashes: dict[str, str] = field(default_factory=dict)
    words: dict[str, int] = field(default_factory=dict)

    def hold(self) -> None:
        """Opens everything that a run reads after its start, so the cache may be deleted."""
        _ = self.pipeline, self._real, self._synthetic, self._parallel, self._lines

    @functools.cached_property
    def pipeline(self) -> TextPipeline:
        with _missing_file_as_user_error():
            return TextPipeline.load(self.pipeline_folder)

    @functools.cached_property
    def identity(self) -> str:
        """A hash of the subwords, the training sentences and the initial embeddings."""
        digest = hashlib.sha256()
        for codec, sentences in zip(self.pipeline.codecs, self.real(), strict=True):
            digest.update("\n".join(codec.subwords).encode())
            digest.update(sentences.ids.data)
            digest.update(sentences.offsets.data)
        if (embeddings := self.embeddings()) is not None:
            digest.update(embeddings.tobytes())
        return digest.hexdigest()

    def real(self) -> list[Sentences]:
        """Returns the training sentences as ids."""
        return self._real

    def synthetic(self) -> list[Sentences] | None:
        """Returns the translation of each training sentence that was made before training."""
        return self._synthetic

    def parallel(self) -> list[ParallelIds]:
        """Returns the user's parallel sentences by target language, or an empty list."""
        return self._parallel

    def embeddings(self) -> Floats | None:
        """Returns [ids, width] unit vectors, with zeros for ids that the text does not use."""
        with _missing_file_as_user_error():
            return np.load(self.embeddings_file) if self.embeddings_file else None

    def lines(self, split: str) -> list[list[str]]:
        """Returns the lines of "dev", "test" or "held_out", or nothing if there is no such set."""
        return self._lines.get(split, [])

    def training_lines(self, language: str) -> Iterator[str]:
        """Streams one language's training text."""
        return stored_lines(self.corpus_folder / f"train.{language}")

    def validation_lines(self) -> list[list[str]]:
        """Returns the dev set, or without one the lines that were held out of training."""
        return self.lines("dev") or self.lines("held_out")

    @functools.cached_property
    def _real(self) -> list[Sentences]:
        with _missing_file_as_user_error():
            return [load_real(self.ids_folder, language) for language in self.languages]

    @functools.cached_property
    def _synthetic(self) -> list[Sentences] | None:
        if self.synthetic_folder is None:
            return None
        with _missing_file_as_user_error():
            return [load_synthetic(self.synthetic_folder, language) for language in self.languages]

    @functools.cached_property
    def _parallel(self) -> list[ParallelIds]:
        if self.parallel_folder is None:
            return []
        with _missing_file_as_user_error():
            return [load_parallel(self.parallel_folder, target) for target in (0, 1)]

    @functools.cached_property
    def _lines(self) -> dict[str, list[list[str]]]:
        with _missing_file_as_user_error():
            present = {path.stem for path in self.corpus_folder.iterdir()}
            return {
                split: [
                    list(stored_lines(self.corpus_folder / f"{split}.{language}"))
                    for language in self.languages
                ]
                for split in present & {*SPLITS, "held_out"}
            }


def text_hashes(corpus_folder: Path, languages: Sequence[str]) -> dict[str, str]:
    """Returns the hash of each text file of the corpus stage, by the file's name."""
    names = itertools.product(("train", *SPLITS, "held_out"), languages)
    paths = (corpus_folder / f"{split}.{language}" for split, language in names)
    return {path.name: sha256(path) for path in paths if path.exists()}


@contextlib.contextmanager
def _missing_file_as_user_error() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise UserError(
            f"{error.filename} has gone from the cache: run the same command to prepare it again"
        ) from error
