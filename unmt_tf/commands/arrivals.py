"""Batches of lines that are large for a file, yet answer a person or a pipe line by line."""

import contextlib
import queue
import threading
from collections.abc import Iterable, Iterator

_PATIENCE = 0.05  # seconds


def arrivals(lines: Iterable[str], most: int) -> Iterator[list[str]]:
    """Lists of up to `most` lines. A list ends early when the next line keeps it waiting."""
    waiting: queue.Queue[str | Exception | None] = queue.Queue(most)

    def read() -> None:
        try:
            for line in lines:
                waiting.put(line)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        items = [waiting.get()]
        with contextlib.suppress(queue.Empty):
            while isinstance(items[-1], str) and len(items) < most:
                items.append(waiting.get(timeout=_PATIENCE))
        yield [item for item in items if isinstance(item, str)]
        if isinstance(items[-1], Exception):
            raise items[-1]
        if items[-1] is None:
            return
