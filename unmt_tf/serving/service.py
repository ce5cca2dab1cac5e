"""Translates the texts of one request, and collects what its client should be warned about."""

import asyncio
import contextvars
import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, NamedTuple, TypeVar

from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.common.errors import UserError
from unmt_tf.serving.batching import Batcher, BatchSettings
from unmt_tf.translation.detection import Detection
from unmt_tf.translation.documents import (
    BINARY_FORMATS,
    Content,
    Document,
    warn_if_nothing_to_translate,
)
from unmt_tf.translation.documents.base import LanguagePair
from unmt_tf.translation.languages import language_name
from unmt_tf.translation.markup.glossary import Glossary
from unmt_tf.translation.markup.passage_translation import SegmentAlignment, Translation
from unmt_tf.translation.markup.spans import length_of
from unmt_tf.translation.translator import Translator
from unmt_tf.translation.user_warnings import collected_warnings, warn

# A request with more characters is parsed and written in a thread. That costs a little time, but
# the event loop can answer other requests meanwhile.
_MAX_INLINE_CHARACTERS = 2000
_DOCUMENT_THREADS = 2  # More would slow the event loop, with which they share Python's lock.
# A compressed file can hold far more text than the limit on a request's size is meant to allow.
_MAX_CHARACTERS = 1_000_000

_Result = TypeVar("_Result")


class TranslationRequest(NamedTuple, Generic[Content]):
    """What a client asks for. A language is its index in the model's languages."""

    texts: Sequence[Content]  # strings, or the bytes of files
    format: str
    source: int | None  # None asks for the language to be detected.
    target: int
    name: str = "q"  # what an error message calls the text
    with_alignments: bool = False


class TranslationResult(NamedTuple, Generic[Content]):
    """The outcome of a request. `texts` and `alignments` have one entry for each of its texts."""

    texts: list[Content]
    alignments: list[list[SegmentAlignment]]
    detection: Detection
    warnings: list[str]


class TranslationService:
    """Offers one model to concurrent requests. It knows nothing about HTTP."""

    def __init__(
        self, translator: Translator, glossaries: Sequence[Glossary], beam: int | None = None
    ) -> None:
        """`glossaries` has one glossary for each source language. `beam` overrides the model's."""
        self.languages = translator.languages
        self.names = [language_name(label) for label in self.languages]
        self.caveats = translator.caveats
        self.detector = translator.detector
        self._translator, self._beam = translator, beam
        self._batcher = Batcher(translator, glossaries, beam)
        self._document_threads = ThreadPoolExecutor(_DOCUMENT_THREADS)

    def warm_up(self) -> None:
        """Loads or traces both directions, which the first requests would otherwise wait for."""
        for direction in BOTH_DIRECTIONS:
            words = self._translator.pipeline.codecs[direction.source].words[:20]
            self._translator.translate_in_detail([" ".join(words)], direction, self._beam)

    async def translate(self, request: TranslationRequest[Content]) -> TranslationResult[Content]:
        """Translates the request's texts, which are all taken to be in one language.

        Raises a `UserError` if a text is malformed. Cancelling the call drops its remaining work.
        """
        direction = Direction.into(request.target)
        with collected_warnings() as warnings:
            documents = await self._run_for(request, lambda: self._parse(request))
            passages = [passage for document in documents for passage in document.passages]
            if sum(map(length_of, passages)) > _MAX_CHARACTERS:
                limit = f"{_MAX_CHARACTERS:,} characters of text"
                raise UserError(f"{request.name} has over {limit}: send less at a time")
            detection = self.detector.detect(passages, default=direction.source)
            source = detection.language if request.source is None else request.source
            warn_if_nothing_to_translate(passages)
            if source == request.target and detection.words:
                language = self.names[source]
                warn(f"The text was taken to be in {language} already, so it is unchanged.")
            self.detector.warn_if_in_doubt(detection, source)
            if source == request.target:
                no_alignments: list[list[SegmentAlignment]] = [[] for _ in documents]
                return TranslationResult(list(request.texts), no_alignments, detection, warnings)

            settings = BatchSettings(direction, request.with_alignments)
            translations = await self._batcher.translate(passages, settings)
            texts, alignments = await self._run_for(
                request, lambda: _write_documents(documents, translations)
            )
        return TranslationResult(texts, alignments, detection, warnings)

    def _parse(self, request: TranslationRequest[Content]) -> list[Document[Content]]:
        pair = LanguagePair(self.languages[1 - request.target], self.languages[request.target])
        return [Document(text, request.format, pair, request.name) for text in request.texts]

    async def _run_for(self, request: TranslationRequest, work: Callable[[], _Result]) -> _Result:
        """Returns the result of `work`, which runs in a thread if the request is long."""
        is_short = sum(map(len, request.texts)) <= _MAX_INLINE_CHARACTERS
        if is_short and request.format not in BINARY_FORMATS:  # A short archive may unpack slowly.
            return work()
        context = contextvars.copy_context()  # The thread's warnings belong to this request too.
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._document_threads, context.run, work)


def _write_documents(
    documents: Sequence[Document[Content]], translations: Sequence[Translation]
) -> tuple[list[Content], list[list[SegmentAlignment]]]:
    """Returns each document's translated text and its alignments.

    `translations` has one entry for each passage of the first document, then of the second, etc.
    """
    texts, alignments, remaining = [], [], iter(translations)
    for document in documents:
        own = list(itertools.islice(remaining, len(document.passages)))
        texts.append(document.written_with([translation.spans for translation in own]))
        alignments.append([segment for translation in own for segment in translation.alignments])
    return texts, alignments
