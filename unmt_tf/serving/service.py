"""Translates the texts of one request, and collects what its client should be warned about."""

import asyncio
import contextlib
import contextvars
import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from unmt_tf.serving.batching import Batcher, BatchSettings
from unmt_tf.serving.detection import Detection, Detector
from unmt_tf.serving.languages import language_name
from unmt_tf.translation.documents import Document
from unmt_tf.translation.markup.glossary import Glossary
from unmt_tf.translation.markup.passage_translation import SegmentAlignment, Translation
from unmt_tf.translation.markup.spans import has_letters
from unmt_tf.translation.translator import Translator

# A request with more characters is parsed and written in a thread. That costs a little time, but
# the event loop can answer other requests meanwhile.
_MAX_INLINE_CHARACTERS = 2000
_DOCUMENT_THREADS = 2  # More would slow the event loop, with which they share Python's lock.
# If the model knows a smaller share of the words, the client is warned. A higher share would also
# warn about ordinary text in a language with many word forms.
_MIN_KNOWN_SHARE = 1 / 3

_Result = TypeVar("_Result")
_request_warnings: contextvars.ContextVar[list[str]] = contextvars.ContextVar("request_warnings")


class TranslationRequest(NamedTuple):
    """What a client asks for. A language is its index in the model's languages."""

    texts: Sequence[str]
    format: str
    source: int | None  # None asks for the language to be detected.
    target: int
    name: str = "q"  # what an error message calls the text
    with_alignments: bool = False


class TranslationResult(NamedTuple):
    """The outcome of a request. `texts` and `alignments` have one entry for each of its texts."""

    texts: list[str]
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
        self.detector = Detector(translator.pipeline)
        self._translator, self._beam = translator, beam
        self._batcher = Batcher(translator, glossaries, beam)
        self._document_threads = ThreadPoolExecutor(_DOCUMENT_THREADS)
        translation_log = logging.getLogger("unmt_tf.translation")
        translation_log.addHandler(_WARNING_COLLECTOR)
        translation_log.propagate = False  # The collector decides what reaches the server's log.

    def warm_up(self) -> None:
        """Loads or traces both directions, which the first requests would otherwise wait for."""
        for direction in BOTH_DIRECTIONS:
            words = self._translator.pipeline.codecs[direction.source].words[:20]
            self._translator.translate_in_detail([" ".join(words)], direction, self._beam)

    async def translate(self, request: TranslationRequest) -> TranslationResult:
        """Translates the request's texts, which are all taken to be in one language.

        Raises a `UserError` if a text is malformed. Cancelling the call drops its remaining work.
        """
        direction = Direction.into(request.target)
        with _collected_warnings() as warnings:
            documents = await self._run_for(request, lambda: self._parse(request))
            passages = [passage for document in documents for passage in document.passages]
            detection = self.detector.detect(passages, default=direction.source)
            source = detection.language if request.source is None else request.source
            if not any(map(has_letters, passages)):
                warnings.append("No text to translate was found.")
            else:
                warnings += self._language_warnings(detection, source, request.target)
            if source == request.target:
                no_alignments: list[list[SegmentAlignment]] = [[] for _ in documents]
                return TranslationResult(list(request.texts), no_alignments, detection, warnings)

            settings = BatchSettings(direction, request.with_alignments)
            translations = await self._batcher.translate(passages, settings)
            texts, alignments = await self._run_for(
                request, lambda: _write_documents(documents, translations)
            )
        return TranslationResult(texts, alignments, detection, warnings)

    def _parse(self, request: TranslationRequest) -> list[Document]:
        target = self.languages[request.target]
        return [Document(text, request.format, target, request.name) for text in request.texts]

    async def _run_for(self, request: TranslationRequest, work: Callable[[], _Result]) -> _Result:
        """Returns the result of `work`, which runs in a thread if the request is long."""
        if sum(map(len, request.texts)) <= _MAX_INLINE_CHARACTERS:
            return work()
        context = contextvars.copy_context()  # The thread's warnings belong to this request too.
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._document_threads, context.run, work)

    def _language_warnings(self, detection: Detection, source: int, target: int) -> Iterator[str]:
        """Yields a warning for each sign that the text is not in the language to translate from."""
        if source == target:
            yield f"The text was taken to be in {self.names[target]} already, so it is unchanged."
        if detection.known_words < _MIN_KNOWN_SHARE * detection.words:
            yield (
                "The model knows few of these words, so the text may be in neither "
                f"{self.names[0]} nor {self.names[1]}."
            )
        elif detection.is_clear and detection.language != source:
            yield f"The text looks like {self.names[detection.language]}, not {self.names[source]}."


def _write_documents(
    documents: Sequence[Document], translations: Sequence[Translation]
) -> tuple[list[str], list[list[SegmentAlignment]]]:
    """Returns each document's translated text and its alignments.

    `translations` has one entry for each passage of the first document, then of the second, etc.
    """
    texts, alignments, remaining = [], [], iter(translations)
    for document in documents:
        own = list(itertools.islice(remaining, len(document.passages)))
        texts.append(document.written_with([translation.spans for translation in own]))
        alignments.append([segment for translation in own for segment in translation.alignments])
    return texts, alignments


class _WarningCollector(logging.Handler):
    """Gives each warning to the request that was being handled when it was logged.

    Such a message may quote the client's text, so it is kept out of the server's log.
    """

    def emit(self, record: logging.LogRecord) -> None:
        warnings = _request_warnings.get(None)
        if warnings is None:
            logging.getLogger("unmt_tf").handle(record)
        elif record.levelno >= logging.WARNING:
            warnings.append(record.getMessage().removesuffix(".") + ".")


_WARNING_COLLECTOR = _WarningCollector()


@contextlib.contextmanager
def _collected_warnings() -> Iterator[list[str]]:
    """Yields a list that receives the warnings which the document formats log within the block."""
    warnings: list[str] = []
    token = _request_warnings.set(warnings)
    try:
        yield warnings
    finally:
        _request_warnings.reset(token)
