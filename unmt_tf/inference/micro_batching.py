"""Batches of lines that are large for a file, yet answer a person or a pipe line by line."""

import queue
import threading
from collections.abc import Iterable, Iterator

_MAX_LINES = 1000
_MAX_CHARACTERS = 500_000  # Long lines end a batch early, which bounds memory.
_MAX_WAIT = 0.05  # seconds, for one more line
_READ_AHEAD = 32  # lines


def full_batches(lines: Iterable[str]) -> Iterator[list[str]]:
    """For a file, whose lines are all there."""
    batch, characters = [], 0
    for line in lines:
        batch.append(line)
        characters += len(line)
        if len(batch) == _MAX_LINES or characters > _MAX_CHARACTERS:
            yield batch
            batch, characters = [], 0
    yield batch


def micro_batches(lines: Iterable[str], max_lines: int = _MAX_LINES) -> Iterator[list[str]]:
    """A batch ends early when the next line keeps it waiting."""
    waiting: queue.Queue[str | Exception | None] = queue.Queue(_READ_AHEAD)  # None ends the input.

    def read() -> None:
        try:
            for line in lines:
                waiting.put(line)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    batch: list[str] = []
    characters = 0
    while True:
        try:
            item = waiting.get(timeout=_MAX_WAIT if batch else None)
        except queue.Empty:
            is_complete = True
        else:
            if not isinstance(item, str):
                break
            batch.append(item)
            characters += len(item)
            is_complete = len(batch) == max_lines or characters > _MAX_CHARACTERS
        if is_complete:
            yield batch
            batch, characters = [], 0
    yield batch
    if item is not None:
        raise item
