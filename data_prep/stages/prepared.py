"""The result of preparation, as training reads it."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from data_prep.corpora.base import SPLITS
from data_prep.stages.ids import load_real
from data_prep.stages.synthetic import load_synthetic
from data_prep.store import Floats, Sentences
from data_prep.text.lines import stored_lines
from data_prep.text.pipeline import TextPipeline


@dataclass(frozen=True)
class Prepared:
    """Each list has one entry a language, in the order of `languages`."""

    languages: Sequence[str]
    corpus_folder: Path
    ids_folder: Path
    pipeline_folder: Path
    embeddings_file: Path | None = None
    synthetic_folder: Path | None = None
    caveats: Sequence[str] = ()  # what a reader of the model's scores should know
    # Of the vectors and weights that the user gave.
    external_hashes: dict[str, str] = field(default_factory=dict)

    @functools.cached_property
    def pipeline(self) -> TextPipeline:
        return TextPipeline.load(self.pipeline_folder)

    @property
    def identity(self) -> str:
        """Changes whenever the ids or the initial embeddings do."""
        return self.embeddings_file.parent.name if self.embeddings_file else self.ids_folder.name

    def real(self) -> list[Sentences]:
        """The training sentences, as ids."""
        return [load_real(self.ids_folder, language) for language in self.languages]

    def synthetic(self) -> list[Sentences] | None:
        """The lexicon's translation of each real sentence, if the recipe uses any."""
        if self.synthetic_folder is None:
            return None
        return [load_synthetic(self.synthetic_folder, language) for language in self.languages]

    def embeddings(self) -> Floats | None:
        """[ids, width] unit vectors, zero where the text gives none, if the recipe uses any."""
        return np.load(self.embeddings_file) if self.embeddings_file else None

    def text_files(self) -> list[Path]:
        """The normalised text that everything else is made from."""
        names = itertools.product(("train", *SPLITS, "held_out"), self.languages)
        paths = (self.corpus_folder / f"{split}.{language}" for split, language in names)
        return [path for path in paths if path.exists()]

    def lines(self, split: str) -> list[list[str]]:
        """The raw lines of "dev", "test" or "held_out"; empty if there is no such set."""
        paths = [self.corpus_folder / f"{split}.{language}" for language in self.languages]
        return [list(stored_lines(path)) for path in paths if path.exists()]

    def validation_lines(self) -> list[list[str]]:
        """Those of the dev set, or else the held-out ones."""
        return self.lines("dev") or self.lines("held_out")
