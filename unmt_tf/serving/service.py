"""Translates the texts of one request, and collects what its client should be warned about."""

import asyncio
import contextvars
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, NamedTuple, TypeVar

from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.common.errors import UserError
from unmt_tf.serving.batching import Batcher, BatchSettings
from unmt_tf.serving.corrections import MemoryFile, pairs_to_store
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
from unmt_tf.translation.markup.memory import NO_MEMORY, Memory
from unmt_tf.translation.markup.passage_translation import Extras, SegmentAlignment, Translation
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
    extras: Extras = Extras()


class TranslationResult(NamedTuple, Generic[Content]):
    """The outcome of a request. The first three fields have one entry for each of its texts."""

    texts: list[Content]
    alignments: list[list[SegmentAlignment]]
    doubtful: list[list[tuple[int, int]]]  # the offsets of doubtful words, for plain text only
    detection: Detection
    warnings: list[str]

    def add(
        self,
        text: Content,
        alignments: Iterable[SegmentAlignment] = (),
        doubtful: Iterable[tuple[int, int]] = (),
    ) -> None:
        """Adds the outcome for the next text."""
        self.texts.append(text)
        self.alignments.append(list(alignments))
        self.doubtful.append(list(doubtful))


class TranslationService:
    """Offers one model to concurrent requests. It knows nothing about HTTP."""

    def __init__(
        self,
        translator: Translator,
        glossaries: Sequence[Glossary],
        beam: int | None = None,
        memory: MemoryFile | None = None,
    ) -> None:
        """`glossaries` has one glossary for each source language. `beam` overrides the model's."""
        self.takes_corrections = memory is not None and memory.is_writable
        self._memory_file = memory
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
            if self._memory_file:
                self._memory_file.memory.find("", direction)  # This builds its index.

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
            result: TranslationResult[Content] = TranslationResult([], [], [], detection, warnings)
            if source == request.target:
                for text in request.texts:
                    result.add(text)
                return result

            memory = await self._current_memory()
            settings = BatchSettings(direction, request.extras, memory)
            translations = await self._batcher.translate(passages, settings)
            stored = memory.over(self._translator.presets.memory)
            await self._run_for(
                request, lambda: _write_documents(request, documents, translations, stored, result)
            )
        return result

    async def save_correction(self, source: str, translation: str, direction: Direction) -> None:
        """Stores a corrected translation on disk. Every later request uses it."""
        file = self._memory_file
        assert file, "This needs `takes_corrections`."
        orthographies, presets = self._translator.pipeline.orthographies, self._translator.presets

        def choose(memory: Memory) -> list[tuple[str, str]]:
            stored = memory.over(presets.memory)
            return pairs_to_store(source, translation, direction, orthographies, stored)

        await asyncio.to_thread(file.add, choose)

    async def _current_memory(self) -> Memory:
        """Returns the user's memory, with what other programs have saved in it meanwhile."""
        if self._memory_file is None:
            return NO_MEMORY
        if self._memory_file.has_changed():
            await asyncio.to_thread(self._memory_file.reload)
        return self._memory_file.memory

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
    request: TranslationRequest[Content],
    documents: Sequence[Document[Content]],
    translations: Sequence[Translation],
    memory: Memory,
    result: TranslationResult[Content],
) -> None:
    """Adds each document's translation to `result`.

    `translations` has one entry for each passage of the first document, then of the second, etc.
    """
    remaining = iter(translations)
    for source, document in zip(request.texts, documents, strict=True):
        own = list(itertools.islice(remaining, len(document.passages)))
        text = document.written_with([translation.spans for translation in own])
        alignments = [segment for translation in own for segment in translation.alignments]
        if request.format != "text" or not isinstance(source, str) or not isinstance(text, str):
            result.add(text, alignments)
            continue
        # Passages are single lines, so they cannot give a correction that joins or adds lines.
        entry = memory.find(source, Direction.into(request.target))
        if entry and "\n" in entry.source + entry.translation:
            result.add(entry.translation)
        else:
            result.add(text, alignments, _doubtful_in(text, own))


def _doubtful_in(text: str, lines: Sequence[Translation]) -> Iterator[tuple[int, int]]:
    """Yields the offsets of the doubtful words in `text`, which is the `lines` joined."""
    position = 0
    for line in lines:
        position = text.find(line.text, position)
        yield from ((position + start, position + end) for start, end in line.doubtful)
        position += len(line.text)
