"""Raw text to raw text. Only a back end needs TensorFlow or CTranslate2, and only on loading."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError, require_extra
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.config.schema import MAX_BEAM
from unmt_tf.storage.exports import is_export, read_caveats
from unmt_tf.translation.documents import Document
from unmt_tf.translation.markup.glossary import NO_GLOSSARY, Glossary, Terms, load_glossaries
from unmt_tf.translation.markup.passage_translation import Ids, Translation, translate_passages
from unmt_tf.translation.markup.plain_text import line_passage, text_passages
from unmt_tf.translation.markup.spans import Passage, length_of
from unmt_tf.translation.micro_batching import full_batches


class Backend(Protocol):
    """A model with its search."""

    def translate(
        self, sources: Sequence[Ids], direction: Direction, beam: int | None = None
    ) -> list[Ids]:
        """The ids of each translation, without EOS. `beam` defaults to the model's own."""


def find_model_or_export(folder: str | os.PathLike[str] | None) -> Path:
    if folder is not None and is_export(Path(folder).expanduser()):
        return Path(folder).expanduser()
    from unmt_tf.storage.models import find_translator  # An export starts sooner without it.

    return find_translator(folder)


class Translator:
    """Translates both ways between a model's two languages.

    >>> Translator.load("runs/demo-de-en-quick-small-bow-1").translate(["Es werde Licht!"], to="en")
    """

    def __init__(
        self, pipeline: TextPipeline, backend: Backend, caveats: Sequence[str] = ()
    ) -> None:
        self.pipeline = pipeline
        self.caveats = list(caveats)
        self._backend = backend

    @classmethod
    def load(
        cls, folder: str | os.PathLike[str] | None = None, *, device: str | None = None
    ) -> "Translator":
        """From a CTranslate2 export, a model folder or a run folder; by default, the latest run.

        `device` is for an export: "cpu", the default, or "cuda".
        """
        path = find_model_or_export(folder)
        if is_export(path):
            require_extra("ctranslate2", f"the export in {path}")
            from unmt_tf.translation.ctranslate_backend import CTranslateBackend

            caveats = read_caveats(path)
            backend = CTranslateBackend(path, device or "cpu")
            return cls(backend.pipeline, backend, caveats)
        if device:
            raise UserError(
                f"a device is only for a CTranslate2 export, and {path} is none: "
                "TensorFlow takes the GPU of CUDA_VISIBLE_DEVICES"
            )
        return cls.of_model(path)

    @classmethod
    def of_model(cls, model_folder: Path) -> "Translator":
        """Not public: from that very folder, even if its model is only pre-trained."""
        from unmt_tf.model.saving import load_model
        from unmt_tf.translation.tensorflow_backend import TensorFlowBackend

        model, pipeline, card = load_model(model_folder)
        return cls(pipeline, TensorFlowBackend(model, card.search), card.caveats)

    @property
    def languages(self) -> list[str]:
        return list(self.pipeline.languages)

    def translate(
        self,
        lines: Iterable[str],
        to: str,
        beam: int | None = None,
        *,
        glossary: Terms | None = None,
    ) -> list[str]:
        """One line out for each line in. `beam` defaults to the model's own; 1 is greedy.

        `glossary` is a file, or maps each term to its translation, or to None to keep it.
        """
        passages = list(text_passages(lines))
        return [found.text for found in self._translate(passages, to, beam, glossary)]

    def translate_document(
        self,
        text: str,
        to: str,
        format: str,
        beam: int | None = None,
        *,
        glossary: Terms | None = None,
    ) -> str:
        """`format` is "text", "html", "markdown", "srt" or "po"."""
        document = Document(text, format, to)
        translations = self._translate(document.passages, to, beam, glossary)
        return document.written_with([found.pieces for found in translations])

    def _translate(
        self, passages: Sequence[Passage], to: str, beam: int | None, terms: Terms | None
    ) -> list[Translation]:
        direction = self.pipeline.direction_into(to)
        if beam is not None and not 1 <= beam <= MAX_BEAM:
            raise UserError(f"the beam must be from 1 to {MAX_BEAM}, not {beam}")
        glossary = load_glossaries(terms, self.languages)[direction.source]
        return self.translate_passages(passages, direction, beam, glossary)

    def translate_in_detail(
        self, lines: Iterable[str], direction: Direction, beam: int | None = None
    ) -> list[Translation]:
        """Not public: each line on its own, with all that the model read and wrote."""
        return self.translate_passages(map(line_passage, lines), direction, beam)

    def translate_passages(
        self,
        passages: Iterable[Passage],
        direction: Direction,
        beam: int | None = None,
        glossary: Glossary = NO_GLOSSARY,
        with_alignments: bool = False,
    ) -> list[Translation]:
        """Not public: the way of all translation."""

        def translate_ids(sources: list[Ids]) -> list[Ids]:
            return self._backend.translate(sources, direction, beam)

        return [
            translation
            for batch in full_batches(passages, length=length_of)
            for translation in translate_passages(
                self.pipeline, batch, direction, translate_ids, glossary, with_alignments
            )
        ]
