"""Shares one model among concurrent requests.

A request is cut into jobs of whole passages. Jobs wait in separate queues by their size, each with
threads of its own, and the model gets only a small slice of a job at a time. So a short request
never waits for a long one to finish, and the work for a cancelled request stops within one slice.
"""

import asyncio
import functools
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from data_prep.common.direction import Direction
from unmt_tf.translation.backend import Backend, Ids
from unmt_tf.translation.markup.glossary import Glossary
from unmt_tf.translation.markup.memory import NO_MEMORY, Memory
from unmt_tf.translation.markup.passage_translation import Extras, Translation
from unmt_tf.translation.markup.spans import Passage, length_of
from unmt_tf.translation.translator import Translator

# Larger batches and slices use the model better, but make other requests wait longer for it.
_BATCH_CHARACTERS = 4000
_SLICE_TOKENS = 1000
_SHORT_CHARACTERS = 1000  # Jobs up to this size, a paragraph or so, have a queue to themselves.
_WORKERS = 2  # for each queue: one prepares its text while the model works on the other's
# Under load a worker waits this long, so that clients that were just answered can join its batch.
_LINGER_SECONDS = 0.002

_Item = TypeVar("_Item")


class BatchSettings(NamedTuple):
    """The settings that passages must have in common to share a batch."""

    direction: Direction
    extras: Extras = Extras()
    memory: Memory = NO_MEMORY


class _Job(NamedTuple):
    settings: BatchSettings
    passages: list[Passage]
    characters: int
    result: asyncio.Future[list[Translation]]  # It is cancelled when the request is.


class Batcher:
    """Translates the passages of concurrent requests together. Use it only from the event loop."""

    def __init__(
        self, translator: Translator, glossaries: Sequence[Glossary], beam: int | None
    ) -> None:
        """`glossaries` has one glossary for each source language."""
        self._translator, self._glossaries, self._beam = translator, glossaries, beam
        self._short_jobs = _JobQueue(self._translate_batch)
        self._medium_jobs = _JobQueue(self._translate_batch)
        self._oversized_jobs = _JobQueue(self._translate_batch)  # Each is one very long passage.

    async def translate(
        self, passages: Sequence[Passage], settings: BatchSettings
    ) -> list[Translation]:
        """Returns the translation of each passage. Cancelling the call drops its remaining work.

        A long text queues one job at a time, so it takes turns with other long texts.
        """
        translations: list[Translation] = []
        for group, characters in _groups(passages, _characters, _BATCH_CHARACTERS):
            if characters <= _SHORT_CHARACTERS:
                queue = self._short_jobs
            elif characters <= _BATCH_CHARACTERS:
                queue = self._medium_jobs
            else:
                queue = self._oversized_jobs
            result = asyncio.get_running_loop().create_future()
            translations += await queue.run(_Job(settings, group, characters, result))
        return translations

    def _translate_batch(self, jobs: Sequence[_Job]) -> list[Translation]:
        """Returns the translations of all the jobs' passages. It runs in a worker thread."""
        direction, extras, memory = jobs[0].settings
        backend = _SlicingBackend(self._translator.backend, jobs)
        sliced = Translator(self._translator.pipeline, backend, presets=self._translator.presets)
        return sliced.translate_passages(
            [passage for job in jobs for passage in job.passages],
            direction,
            self._beam,
            self._glossaries[direction.source],
            extras,
            memory,
        )


class _JobQueue:
    """Runs jobs in batches. A batch holds what arrived while the workers were busy."""

    def __init__(self, translate: Callable[[Sequence[_Job]], list[Translation]]) -> None:
        self._translate = translate
        self._threads = ThreadPoolExecutor(_WORKERS)
        self._waiting: deque[_Job] = deque()
        self._unfinished_jobs = 0
        self._workers: set[asyncio.Task[None]] = set()

    async def run(self, job: _Job) -> list[Translation]:
        """Queues the job, and returns its translations."""
        self._waiting.append(job)
        if len(self._workers) < _WORKERS:
            self._workers.add(asyncio.create_task(self._work()))
        self._unfinished_jobs += 1
        try:
            return await job.result
        finally:
            self._unfinished_jobs -= 1
            if job.result.cancelled():
                self._waiting = deque(other for other in self._waiting if other is not job)

    async def _work(self) -> None:
        try:
            while self._waiting:
                if len(self._workers) > 1:
                    await asyncio.sleep(_LINGER_SECONDS)
                if self._waiting:
                    await self._run_batch(self._take_batch())
        finally:
            self._workers.discard(asyncio.current_task())

    def _take_batch(self) -> list[_Job]:
        """Removes and returns the oldest job, with as many others as can share its batch.

        It takes at most one worker's share of the jobs, so that the other worker is not left idle.
        """
        jobs = [self._waiting.popleft()]
        characters = jobs[0].characters
        for _ in range(len(self._waiting)):
            job = self._waiting.popleft()
            fits = characters + job.characters <= _BATCH_CHARACTERS
            is_within_share = len(jobs) * _WORKERS < self._unfinished_jobs
            if fits and is_within_share and job.settings == jobs[0].settings:
                jobs.append(job)
                characters += job.characters
            else:
                self._waiting.append(job)
        return jobs

    async def _run_batch(self, jobs: list[_Job]) -> None:
        """Translates the jobs, and gives each one that is still wanted its result or its error."""
        loop = asyncio.get_running_loop()
        try:
            translations = await loop.run_in_executor(self._threads, self._translate, jobs)
        except Exception as error:
            for job in jobs:
                if job.result.cancelled():
                    continue
                if len(jobs) == 1:
                    job.result.set_exception(error)
                else:  # One request's error must not fail the others, so each is tried alone.
                    await self._run_batch([job])
            return
        for job in jobs:
            if not job.result.cancelled():
                job.result.set_result(translations[: len(job.passages)])
            del translations[: len(job.passages)]


class _AbandonedError(Exception):
    """Stops a worker thread when nobody waits for its batch any more."""


class _SlicingBackend:
    """Passes segments to a backend in small slices, as long as one of the jobs is still wanted."""

    def __init__(self, backend: Backend, jobs: Sequence[_Job]) -> None:
        self._backend, self._jobs = backend, jobs

    def translate(
        self, sources: Sequence[Ids], direction: Direction, beam: int | None = None
    ) -> list[Ids]:
        """Returns the backend's translations, in the order of `sources`."""
        return self._in_slices(lambda part: self._backend.translate(part, direction, beam), sources)

    def alternatives(
        self, sources: Sequence[Ids], direction: Direction, count: int
    ) -> list[list[Ids]]:
        """Returns the backend's alternatives, in the order of `sources`."""
        search = functools.partial(self._backend.alternatives, direction=direction, count=count)
        return self._in_slices(search, sources)

    def token_scores(
        self, sources: Sequence[Ids], targets: Sequence[Ids], direction: Direction
    ) -> list[list[float]]:
        """Returns the backend's scores, in the order of `sources`."""
        score = functools.partial(self._backend.token_scores, direction=direction)
        return self._in_slices(score, sources, targets)

    def _in_slices(self, work: Callable[..., list[_Item]], *texts: Sequence[Ids]) -> list[_Item]:
        """Calls `work` with the same slice of each of the `texts`, and returns all its results."""

        def length(index: int) -> int:
            return len(texts[0][index])

        by_length = sorted(range(len(texts[0])), key=length)  # Similar lengths need less padding.
        outputs: dict[int, _Item] = {}
        for indices, _ in _groups(by_length, length, _SLICE_TOKENS):
            if all(job.result.cancelled() for job in self._jobs):
                raise _AbandonedError
            results = work(*([text[i] for i in indices] for text in texts))
            outputs.update(zip(indices, results, strict=True))
        return [outputs[index] for index in range(len(outputs))]


def _characters(passage: Passage) -> int:
    return length_of(passage) + 1  # An empty line also costs some work.


def _groups(
    items: Sequence[_Item], size_of: Callable[[_Item], int], max_size: int
) -> Iterator[tuple[list[_Item], int]]:
    """Yields runs of items with their total size, which only a lone item takes over `max_size`."""
    group: list[_Item] = []
    total = 0
    for item in items:
        size = size_of(item)
        if group and total + size > max_size:
            yield group, total
            group, total = [], 0
        group.append(item)
        total += size
    if group:
        yield group, total
