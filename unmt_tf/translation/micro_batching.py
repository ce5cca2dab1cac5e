"""Batches of lines that are large for a file, yet answer a person or a pipe line by line."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

_MAX_LINES = 1000
_MAX_CHARACTERS = 500_000  # Long lines end a batch early, which bounds memory.
_MAX_WAIT = 0.05  # seconds, for one more line
_READ_AHEAD = 32  # lines

Line = TypeVar("Line")


def full_batches(
    lines: Iterable[Line], max_lines: int = _MAX_LINES, length: Callable[[Any], int] = len
) -> Iterator[list[Line]]:
    """For a file, whose lines are all there. `length` counts a line's characters."""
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
    """A batch ends early when the next line keeps it waiting."""
    waiting: queue.Queue[Line | Exception | None] = queue.Queue(_READ_AHEAD)  # None ends the input.

    def read() -> None:
        try:
            for line in lines:
                waiting.put(line)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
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
