"""The result of preparation, as training reads it."""

import contextlib
import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from data_prep.common.errors import UserError
from data_prep.common.id_arrays import Floats, Sentences
from data_prep.common.lines import stored_lines
from data_prep.corpora.base import SPLITS
from data_prep.stages.ids import load_real
from data_prep.stages.parallel import ParallelIds, load_parallel
from data_prep.stages.synthetic import load_synthetic
from data_prep.vocabulary.pipeline import TextPipeline


@dataclass(frozen=True)
class Prepared:
    """Each list has one entry a language, in the order of `languages`."""

    languages: Sequence[str]
    corpus_folder: Path
    ids_folder: Path
    pipeline_folder: Path
    embeddings_file: Path | None = None
    synthetic_folder: Path | None = None
    parallel_folder: Path | None = None
    caveats: Sequence[str] = ()  # what a reader of the model's scores should know
    # Of the vectors, weights, dictionary and parallel text that the user gave.
    external_hashes: dict[str, str] = field(default_factory=dict)
    versions: dict[str, int] = field(default_factory=dict)  # of the stages, by name

    def hold(self) -> None:
        """Opens all that a run reads after its start, which then outlasts the cache's deletion."""
        _ = self.pipeline, self._real, self._synthetic, self._parallel, self._lines

    @functools.cached_property
    def pipeline(self) -> TextPipeline:
        with _named_loss():
            return TextPipeline.load(self.pipeline_folder)

    @property
    def identity(self) -> str:
        """Changes whenever the ids or the initial embeddings do."""
        return self.embeddings_file.parent.name if self.embeddings_file else self.ids_folder.name

    def real(self) -> list[Sentences]:
        """The training sentences, as ids."""
        return self._real

    def synthetic(self) -> list[Sentences] | None:
        """The lexicon's translation of each real sentence, if the recipe uses any."""
        return self._synthetic

    def parallel(self) -> list[ParallelIds]:
        """The user's parallel sentences by target language, if there are any."""
        return self._parallel

    def embeddings(self) -> Floats | None:
        """[ids, width] unit vectors, zero where the text gives none, if the recipe uses any."""
        with _named_loss():
            return np.load(self.embeddings_file) if self.embeddings_file else None

    def text_files(self) -> list[Path]:
        """The normalised text that everything else is made from."""
        names = itertools.product(("train", *SPLITS, "held_out"), self.languages)
        paths = (self.corpus_folder / f"{split}.{language}" for split, language in names)
        return [path for path in paths if path.exists()]

    def lines(self, split: str) -> list[list[str]]:
        """The raw lines of "dev", "test" or "held_out"; empty if there is no such set."""
        return self._lines.get(split, [])

    def training_lines(self, language: str) -> Iterator[str]:
        return stored_lines(self.corpus_folder / f"train.{language}")

    def validation_lines(self) -> list[list[str]]:
        """Those of the dev set, or else the held-out ones."""
        return self.lines("dev") or self.lines("held_out")

    @functools.cached_property
    def _real(self) -> list[Sentences]:
        with _named_loss():
            return [load_real(self.ids_folder, language) for language in self.languages]

    @functools.cached_property
    def _synthetic(self) -> list[Sentences] | None:
        if self.synthetic_folder is None:
            return None
        with _named_loss():
            return [load_synthetic(self.synthetic_folder, language) for language in self.languages]

    @functools.cached_property
    def _parallel(self) -> list[ParallelIds]:
        if self.parallel_folder is None:
            return []
        with _named_loss():
            return [load_parallel(self.parallel_folder, target) for target in (0, 1)]

    @functools.cached_property
    def _lines(self) -> dict[str, list[list[str]]]:
        with _named_loss():
            present = {path.stem for path in self.corpus_folder.iterdir()}
            return {
                split: [
                    list(stored_lines(self.corpus_folder / f"{split}.{language}"))
                    for language in self.languages
                ]
                for split in present & {*SPLITS, "held_out"}
            }


@contextlib.contextmanager
def _named_loss() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise UserError(
            f"{error.filename} has gone from the cache: give the same command, which prepares it "
            "again"
        ) from error
