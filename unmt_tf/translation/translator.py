"""The `Translator`, which turns raw text into raw text with a saved model or its export.

TensorFlow or CTranslate2 is imported only when a model is loaded.
"""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.config.schema import MAX_BEAM
from unmt_tf.evaluation.caveats import log_caveats
from unmt_tf.storage.exports import is_export, read_caveats
from unmt_tf.translation.documents import Document
from unmt_tf.translation.markup.glossary import NO_GLOSSARY, Glossary, Terms, load_glossary
from unmt_tf.translation.markup.passage_translation import Ids, Translation, translate_passages
from unmt_tf.translation.markup.plain_text import line_passage, text_passages
from unmt_tf.translation.markup.spans import Passage, length_of
from unmt_tf.translation.micro_batching import full_batches


class Backend(Protocol):
    """A model with its search, which translates sentences of ids."""

    def translate(
        self, sources: Sequence[Ids], direction: Direction, beam: int | None = None
    ) -> list[Ids]:
        """Returns the ids of each translation, without EOS. `beam` defaults to the model's own."""


def find_model_or_export(folder: str | os.PathLike[str] | None) -> Path:
    """Returns `folder` if it is a CTranslate2 export, and else what `find_translator` finds."""
    if folder is not None and is_export(Path(folder).expanduser()):
        return Path(folder).expanduser()
    from unmt_tf.storage.models import find_translator  # Exports load faster without it.

    return find_translator(folder)


class Translator:
    """Translates in both directions between a model's two languages.

    >>> Translator.load("runs/my-run").translate(["Es werde Licht!"], to="en")

    `caveats` lists what a user of the model should know, such as a baseline that it did not beat.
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
        """Loads a CTranslate2 export, a model folder or a run, and logs its caveats as warnings.

        `folder` defaults to the latest run. A run whose model failed validation is refused, but its
        folder `last` can be named. `device` is only for an export: "cpu", the default, or "cuda".
        """
        path = find_model_or_export(folder)
        if is_export(path):
            from unmt_tf.translation.ctranslate_backend import CTranslateBackend

            caveats = read_caveats(path)
            backend = CTranslateBackend(path, device or "cpu")
            translator = cls(backend.pipeline, backend, caveats)
        elif device:
            raise UserError(
                f"a device can be chosen only for a CTranslate2 export, and {path} is not one: "
                "choose TensorFlow's GPU with CUDA_VISIBLE_DEVICES"
            )
        else:
            translator = cls.of_model(path)
        log_caveats(translator.caveats)
        return translator

    @classmethod
    def of_model(cls, model_folder: Path) -> "Translator":
        """Loads exactly that model folder, even a pre-trained one, and logs nothing.

        This is not part of the public interface.
        """
        from unmt_tf.model.saving import load_model
        from unmt_tf.translation.tensorflow_backend import TensorFlowBackend

        model, pipeline, card = load_model(model_folder)
        return cls(pipeline, TensorFlowBackend(model, card.search), card.caveats)

    @property
    def languages(self) -> list[str]:
        """The labels of the model's two languages."""
        return list(self.pipeline.languages)

    @property
    def backend(self) -> Backend:
        """The model with its search. This is not part of the public interface."""
        return self._backend

    def translate(
        self,
        lines: Iterable[str],
        to: str,
        beam: int | None = None,
        *,
        glossary: Terms | None = None,
    ) -> list[str]:
        """Returns one translated line for each of `lines`, in the language `to`.

        `beam` defaults to the model's own, and 1 is greedy search. `glossary` is a file, or a
        mapping from each term to its translation, where None keeps the term unchanged.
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
        """Returns the document `text` translated into the language `to`, with its markup kept.

        `format` is "text", "html", "markdown", "srt" or "po". `beam` and `glossary` mean the same
        as in `translate`.
        """
        document = Document(text, format, to)
        translations = self._translate(document.passages, to, beam, glossary)
        return document.written_with([found.spans for found in translations])

    def _translate(
        self, passages: Sequence[Passage], to: str, beam: int | None, terms: Terms | None
    ) -> list[Translation]:
        direction = self.pipeline.direction_into(to)
        if beam is not None and not 1 <= beam <= MAX_BEAM:
            raise UserError(f"the beam must be from 1 to {MAX_BEAM}, not {beam}")
        glossary = load_glossary(terms, self.languages, direction)
        return self.translate_passages(passages, direction, beam, glossary)

    def translate_in_detail(
        self, lines: Iterable[str], direction: Direction, beam: int | None = None
    ) -> list[Translation]:
        """Returns each line's translation together with the tokens that the model read and wrote.

        This is not part of the public interface.
        """
        return self.translate_passages(map(line_passage, lines), direction, beam)

    def translate_passages(
        self,
        passages: Iterable[Passage],
        direction: Direction,
        beam: int | None = None,
        glossary: Glossary = NO_GLOSSARY,
        with_alignments: bool = False,
    ) -> list[Translation]:
        """Returns the translation of each passage. Every other method translates through this one.

        `with_alignments` also links each source word to its output words. This is not part of the
        public interface.
        """

        def translate_ids(sources: list[Ids]) -> list[Ids]:
            return self._backend.translate(sources, direction, beam)

        return [
            translation
            for batch in full_batches(passages, length=length_of)
            for translation in translate_passages(
                self.pipeline, batch, direction, translate_ids, glossary, with_alignments
            )
        ]
