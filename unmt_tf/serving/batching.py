"""Translating the passages of concurrent requests together."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from data_prep.common.direction import Direction
from unmt_tf.translation.markup.passage_translation import Translation
from unmt_tf.translation.markup.spans import Passage, length_of

_WORKERS = 2  # One prepares its text while the model works on the other's.
_BATCH_CHARACTERS = 4000
_LINGER = 0.002  # seconds under load, for the clients that were just answered to ask again


class Task(NamedTuple):
    """What passages must have in common to share a batch."""

    direction: Direction
    with_alignments: bool = False


class _Job(NamedTuple):
    task: Task
    passages: list[Passage]
    characters: int
    result: asyncio.Future[list[Translation]]


class Batcher:
    """A batch holds what came while the workers were busy, so a lone request never waits."""

    def __init__(self, translate: Callable[[list[Passage], Task], list[Translation]]) -> None:
        self._translate = translate
        self._pool = ThreadPoolExecutor(_WORKERS)
        self._waiting: deque[_Job] = deque()
        self._unfinished = 0  # jobs
        self._workers: set[asyncio.Task[None]] = set()

    async def translate(self, passages: Sequence[Passage], task: Task) -> list[Translation]:
        """A long text joins the queue a batch at a time, so that others get their turn."""
        translations: list[Translation] = []
        part: list[Passage] = []
        characters = 0
        for number, passage in enumerate(passages, 1):
            part.append(passage)
            characters += length_of(passage) + 1
            if characters >= _BATCH_CHARACTERS or number == len(passages):
                job = _Job(task, part, characters, asyncio.get_running_loop().create_future())
                self._waiting.append(job)
                if len(self._workers) < _WORKERS:
                    self._workers.add(asyncio.create_task(self._work()))
                self._unfinished += 1
                try:
                    translations += await job.result
                finally:
                    self._unfinished -= 1
                part, characters = [], 0
        return translations

    async def _work(self) -> None:
        try:
            while self._waiting:
                if len(self._workers) > 1:
                    await asyncio.sleep(_LINGER)
                if self._waiting:
                    await self._run(self._next_batch())
        finally:
            self._workers.discard(asyncio.current_task())

    def _next_batch(self) -> list[_Job]:
        """At most one worker's share of the jobs, or it would leave the other idle."""
        jobs = [self._waiting.popleft()]
        characters = jobs[0].characters
        for _ in range(len(self._waiting)):
            job = self._waiting.popleft()
            fits = characters + job.characters <= _BATCH_CHARACTERS
            if fits and job.task == jobs[0].task and len(jobs) * _WORKERS < self._unfinished:
                jobs.append(job)
                characters += job.characters
            else:
                self._waiting.append(job)
        return jobs

    async def _run(self, jobs: list[_Job]) -> None:
        passages = [passage for job in jobs for passage in job.passages]
        loop = asyncio.get_running_loop()
        try:
            found = await loop.run_in_executor(self._pool, self._translate, passages, jobs[0].task)
        except Exception as error:
            if len(jobs) > 1:  # One request's fault must not fail the others.
                for job in jobs:
                    await self._run([job])
            elif not jobs[0].result.done():
                jobs[0].result.set_exception(error)
            return
        for job in jobs:
            if not job.result.done():
                job.result.set_result(found[: len(job.passages)])
            del found[: len(job.passages)]
