"""Tunes Python's garbage collector, in the processes that belong to the toolkit."""

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # Python's default is 700. More would free cycles later.


def collect_garbage_rarely() -> None:
    """Spares the time that goes into searching lexicons and batches of tokens for cycles."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
