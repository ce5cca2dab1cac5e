"""Batches of lines that are large for a file, yet answer a person or a pipe line by line."""

import contextlib
import queue
import threading
from collections.abc import Iterable, Iterator

_PATIENCE = 0.05  # seconds
MOST_CHARACTERS = 500_000  # Long lines make a list end early, which bounds memory.
_READ_AHEAD = 32  # lines


def arrivals(lines: Iterable[str], most: int) -> Iterator[list[str]]:
    """Lists of up to `most` lines. A list ends early when the next line keeps it waiting."""
    waiting: queue.Queue[str | Exception | None] = queue.Queue(_READ_AHEAD)

    def read() -> None:
        try:
            for line in lines:
                waiting.put(line)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        items, size = [waiting.get()], 0
        with contextlib.suppress(queue.Empty):
            while isinstance(last := items[-1], str) and len(items) < most:
                if (size := size + len(last)) > MOST_CHARACTERS:
                    break
                items.append(waiting.get(timeout=_PATIENCE))
        yield [item for item in items if isinstance(item, str)]
        if isinstance(items[-1], Exception):
            raise items[-1]
        if items[-1] is None:
            return
