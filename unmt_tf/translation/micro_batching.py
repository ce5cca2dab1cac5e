"""Groups input lines into batches: large ones for a file, and small ones for interactive use."""

import contextvars
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from unmt_tf.translation.turns import in_turn

_MAX_LINES = 1000  # More lines sort into batches of more even length, but delay the output.
_MAX_CHARACTERS = 500_000  # Long lines end a batch early, which bounds memory.
_MAX_WAIT = 0.05  # Seconds to wait for another line. Longer gives larger batches, later answers.
_READ_AHEAD = 32  # Lines that are read while a batch is being translated.

Line = TypeVar("Line")
Result = TypeVar("Result")


def full_batches(
    lines: Iterable[Line], max_lines: int = _MAX_LINES, length: Callable[[Any], int] = len
) -> Iterator[list[Line]]:
    """Yields the lines in order, in batches that are as large as the limits allow.

    `length` returns the number of characters in a line. The last batch may be empty.
    """
    batch, characters = [], 0
    for line in lines:
        batch.append(line)
        characters += length(line)
        if len(batch) == max_lines or characters > _MAX_CHARACTERS:
            yield batch
            batch, characters = [], 0
    yield batch


def micro_batches(
    lines: Iterable[Line], max_lines: int = _MAX_LINES, length: Callable[[Any], int] = len
) -> Iterator[list[Line]]:
    """Yields batches like `full_batches`, but ends one early if the next line is slow to arrive.

    A person or a program that sends one line and waits therefore gets its answer. If reading fails,
    the lines read so far are yielded before the error is raised.
    """
    waiting: queue.Queue[Line | Exception | None] = queue.Queue(_READ_AHEAD)  # None ends the input.

    def read() -> None:
        try:
            for line in lines:
                waiting.put(line)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    context = contextvars.copy_context()  # Warnings about the lines must reach the same caller.
    threading.Thread(target=context.run, args=[read], daemon=True).start()
    batch: list[Line] = []
    characters = 0
    while True:
        try:
            item = waiting.get(timeout=_MAX_WAIT if batch else None)
        except queue.Empty:
            is_complete = True
        else:
            if item is None or isinstance(item, Exception):
                break
            batch.append(item)
            characters += length(item)
            is_complete = len(batch) == max_lines or characters > _MAX_CHARACTERS
        if is_complete:
            yield batch
            batch, characters = [], 0
    yield batch
    if isinstance(item, Exception):
        raise item


def overlapped(
    translate: Callable[[list[Line]], Result], batches: Iterable[list[Line]]
) -> Iterator[Result]:
    """Yields `translate(batch)` for each batch in order, as soon as it is ready.

    Two batches are under way at once, so that one's text is handled while the model has the other.
    If reading fails, the results so far are yielded before the error is raised.
    """
    started: queue.Queue[Future[Result] | Exception | None] = queue.Queue(1)  # None ends the input.
    context, pool = contextvars.copy_context(), ThreadPoolExecutor(2)

    def start_all() -> None:
        try:
            for batch in batches:
                started.put(pool.submit(context.copy().run, in_turn()(translate), batch))
            started.put(None)
        except Exception as error:
            started.put(error)

    threading.Thread(target=context.copy().run, args=[start_all], daemon=True).start()
    try:
        while (item := started.get()) is not None:
            if isinstance(item, Exception):
                raise item
            yield item.result()
    finally:
        pool.shutdown(cancel_futures=True)
