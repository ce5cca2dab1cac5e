"""Lets threads take turns at handling text, while their models work side by side.

Only one thread runs Python at a time anyway. But `regex` hands over at every search, which makes
two threads on two cores much slower than one.
"""

import contextlib
import threading
from collections.abc import Iterator

_TURN, _thread = threading.Lock(), threading.local()


@contextlib.contextmanager
def in_turn() -> Iterator[None]:
    """Runs the block while no other thread is in such a block, except inside `out_of_turn`."""
    with _TURN:
        _thread.has_turn = True
        try:
            yield
        finally:
            _thread.has_turn = False


@contextlib.contextmanager
def out_of_turn() -> Iterator[None]:
    """Gives up this thread's turn, if it has one, while the block waits for a model."""
    if not getattr(_thread, "has_turn", False):
        yield
        return
    _TURN.release()
    try:
        yield
    finally:
        _TURN.acquire()
