"""Raw text to raw text. Only the back end needs TensorFlow, and it is imported on loading."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from data_prep.errors import UserError
from data_prep.text.direction import Direction
from data_prep.text.pipeline import TextPipeline
from data_prep.text.translation import Ids, Translation, translate_lines
from unmt_tf.config.schema import MAX_BEAM
from unmt_tf.storage.models import find_translator


class Backend(Protocol):
    """A model with its search."""

    def translate(
        self, sources: Sequence[Ids], direction: Direction, beam: int | None = None
    ) -> list[Ids]:
        """The ids of each translation, without EOS. `beam` defaults to the model's own."""


class Translator:
    """Translates both ways between a model's two languages.

    >>> Translator.load("runs/demo-de-en-quick-small-bow-1").translate(["Es werde Licht!"], to="en")
    """

    def __init__(self, pipeline: TextPipeline, backend: Backend) -> None:
        self.pipeline = pipeline
        self._backend = backend

    @classmethod
    def load(cls, folder: str | os.PathLike[str] | None = None) -> "Translator":
        """From a model folder or a run folder; by default, the latest run."""
        return cls.of_model(find_translator(folder))

    @classmethod
    def of_model(cls, model_folder: Path) -> "Translator":
        """Not public: from that very folder, even if its model is only pre-trained."""
        from unmt_tf.inference.tensorflow_backend import TensorFlowBackend
        from unmt_tf.model.saving import load_model

        model, pipeline, card = load_model(model_folder)
        return cls(pipeline, TensorFlowBackend(model, card.search))

    @property
    def languages(self) -> list[str]:
        return list(self.pipeline.languages)

    def translate(self, lines: Iterable[str], to: str, beam: int | None = None) -> list[str]:
        """One line out for each line in. `beam` defaults to the model's own; 1 is greedy."""
        if isinstance(lines, str):
            raise TypeError("give a list of lines, not one string")
        if to not in self.languages:
            raise UserError(f"the model translates to {' or '.join(self.languages)}, not to {to!r}")
        if beam is not None and not 1 <= beam <= MAX_BEAM:
            raise UserError(f"the beam must be from 1 to {MAX_BEAM}, not {beam}")
        direction = Direction.into(self.languages.index(to))
        return [found.text for found in self.translate_in_detail(lines, direction, beam)]

    def translate_in_detail(
        self, lines: Iterable[str], direction: Direction, beam: int | None = None
    ) -> list[Translation]:
        """Not public: with all that the model read and wrote."""

        def translate_ids(sources: list[Ids]) -> list[Ids]:
            return self._backend.translate(sources, direction, beam)

        return translate_lines(self.pipeline, lines, direction, translate_ids)
