"""The `Translator`, which turns raw text into raw text with a saved model or its export.

TensorFlow or CTranslate2 is imported only when a model is loaded.
"""

import functools
import os
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.config.schema import MAX_BEAM
from unmt_tf.evaluation.caveats import log_caveats
from unmt_tf.storage.exports import is_export, read_caveats
from unmt_tf.translation.backend import Backend
from unmt_tf.translation.confidence import WordConfidence
from unmt_tf.translation.detection import Detector
from unmt_tf.translation.documents import Content, Document, warn_if_nothing_to_translate
from unmt_tf.translation.documents.base import LanguagePair
from unmt_tf.translation.markup.glossary import NO_GLOSSARY, Glossary, Terms, load_glossary
from unmt_tf.translation.markup.memory import NO_MEMORY, Memory, Sentences, load_memory
from unmt_tf.translation.markup.memory_matching import translate_with_memory
from unmt_tf.translation.markup.passage_translation import Extras, Translation, translate_passages
from unmt_tf.translation.markup.plain_text import line_passage, text_passages
from unmt_tf.translation.markup.spans import Passage, length_of
from unmt_tf.translation.micro_batching import full_batches
from unmt_tf.translation.presets import NO_PRESETS, Presets, read_presets


class ScoredTranslation(NamedTuple):
    """A translated line with the estimated probabilities that its words are right.

    `confidence` is their mean, or 1 if the model chose no word. `words` gives each word's place in
    `text`, and `doubtful` has the start and the end of each word that `--mark` would mark.
    """

    text: str
    confidence: float
    words: Sequence[WordConfidence]
    doubtful: Sequence[tuple[int, int]]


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
    `presets` has the memory and the glossary of an export, which apply to every translation.
    """

    def __init__(
        self,
        pipeline: TextPipeline,
        backend: Backend,
        caveats: Sequence[str] = (),
        presets: Presets = NO_PRESETS,
    ) -> None:
        self.pipeline = pipeline
        self.caveats = list(caveats)
        self.presets = presets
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
            translator = cls(backend.pipeline, backend, caveats, read_presets(path))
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

    def model_alone(self) -> "Translator":
        """Returns a translator that does not use the export's memory and glossary."""
        return Translator(self.pipeline, self._backend, self.caveats)

    @property
    def languages(self) -> list[str]:
        """The labels of the model's two languages."""
        return list(self.pipeline.languages)

    @property
    def backend(self) -> Backend:
        """The model with its search. This is not part of the public interface."""
        return self._backend

    @functools.cached_property
    def detector(self) -> Detector:
        """Tells the two languages apart. This is not part of the public interface."""
        return Detector(self.pipeline)

    def translate(
        self,
        lines: Iterable[str],
        to: str,
        beam: int | None = None,
        *,
        glossary: Terms | None = None,
        memory: Sentences | None = None,
    ) -> list[str]:
        """Returns one translated line for each of `lines`, in the language `to`.

        `beam` defaults to the model's own, and 1 is greedy search. `glossary` is a file, or a
        mapping from each term to its translation, where None keeps the term unchanged. `memory` is
        a TMX, XLIFF, CSV or TSV file, or a mapping from each sentence to its translation.
        """
        return [found.text for found in self._of_lines(lines, to, beam, glossary, memory, Extras())]

    def translate_with_confidence(
        self,
        lines: Iterable[str],
        to: str,
        beam: int | None = None,
        *,
        glossary: Terms | None = None,
        memory: Sentences | None = None,
    ) -> list[ScoredTranslation]:
        """Returns what `translate` does, with a confidence for each line and each of its words."""
        return [
            ScoredTranslation(
                found.text,
                statistics.fmean([word.probability for word in found.confidence] or [1]),
                found.confidence,
                found.doubtful,
            )
            for found in self._of_lines(lines, to, beam, glossary, memory, Extras(confidence=True))
        ]

    def _of_lines(
        self,
        lines: Iterable[str],
        to: str,
        beam: int | None,
        glossary: Terms | None,
        memory: Sentences | None,
        extras: Extras,
    ) -> list[Translation]:
        direction, terms = self._checked_arguments(to, beam, glossary)
        stored = load_memory(memory, self.languages, direction)
        passages = list(text_passages(lines))
        self.check_language(passages, direction)
        return self.translate_passages(passages, direction, beam, terms, extras, stored)

    def translate_document(
        self,
        text: Content,
        to: str,
        format: str,
        beam: int | None = None,
        *,
        glossary: Terms | None = None,
        memory: Sentences | None = None,
    ) -> Content:
        """Returns the document `text` translated into the language `to`, with its markup kept.

        `format` is one of `documents.FORMATS`, such as "text", "html", "po" or "docx". A string
        gives a string, and the bytes of a file give bytes, which "docx" requires. The other
        arguments mean the same as in `translate`. What stays untranslated is logged as a warning.
        """
        direction, terms = self._checked_arguments(to, beam, glossary)
        document = Document(text, format, LanguagePair(self.languages[direction.source], to))
        stored = load_memory(memory, self.languages, direction)
        return self.translate_parsed(document, direction, beam, terms, stored)

    def _checked_arguments(
        self, to: str, beam: int | None, terms: Terms | None
    ) -> tuple[Direction, Glossary]:
        """Returns the direction and the glossary, or refuses a wrong language or beam."""
        direction = self.pipeline.direction_into(to)
        if beam is not None and not 1 <= beam <= MAX_BEAM:
            raise UserError(f"the beam must be from 1 to {MAX_BEAM}, not {beam}")
        return direction, load_glossary(terms, self.languages, direction)

    def translate_parsed(
        self,
        document: Document[Content],
        direction: Direction,
        beam: int | None,
        glossary: Glossary,
        memory: Memory = NO_MEMORY,
        marks: bool = False,
    ) -> Content:
        """Returns a parsed document's translation. This is not part of the public interface."""
        warn_if_nothing_to_translate(document.passages)
        self.check_language(document.passages, direction)
        translations = self.translate_passages(
            document.passages, direction, beam, glossary, Extras(marks=marks), memory
        )
        return document.written_with([found.spans for found in translations])

    def check_language(self, passages: Sequence[Passage], direction: Direction) -> None:
        """Warns if the text seems not to be in the source language.

        This is not part of the public interface.
        """
        detection = self.detector.detect(passages, default=direction.source)
        self.detector.warn_if_in_doubt(detection, direction.source)

    def translate_in_detail(
        self,
        lines: Iterable[str],
        direction: Direction,
        beam: int | None = None,
        checks_meaning: bool = False,
    ) -> list[Translation]:
        """Returns each line's translation together with the tokens that the model read and wrote.

        By default that is the model's own work, with none of its faults of meaning corrected. This
        is not part of the public interface.
        """
        passages = map(line_passage, lines)
        return self.translate_passages(passages, direction, beam, extras=Extras(checks_meaning))

    def translate_passages(
        self,
        passages: Iterable[Passage],
        direction: Direction,
        beam: int | None = None,
        glossary: Glossary = NO_GLOSSARY,
        extras: Extras = Extras(),  # noqa: B008 (It is immutable.)
        memory: Memory = NO_MEMORY,
    ) -> list[Translation]:
        """Returns the translation of each passage. Every other method translates through this one.

        `glossary` and `memory` add to the presets, and win over them. This is not part of the
        public interface.
        """
        terms = glossary.over(self.presets.glossaries[direction.source])
        stored = memory.over(self.presets.memory)

        def by_model(batch: Sequence[Passage]) -> list[Translation]:
            return translate_passages(
                self.pipeline, batch, direction, self._backend, beam, terms, extras
            )

        return [
            translation
            for batch in full_batches(passages, length=length_of)
            for translation in translate_with_memory(
                self.pipeline, batch, direction, stored, by_model
            )
        ]
