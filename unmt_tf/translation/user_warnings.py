"""Tells the user what was not translated, or may have been translated wrongly.

A warning is logged unless a caller collects it. The server collects warnings for its answer, as
they may quote the client's text, and a command collects them to add the name of their file.
"""

import contextlib
import contextvars
import logging
from collections.abc import Iterator

_collected: contextvars.ContextVar[list[str]] = contextvars.ContextVar("collected_warnings")
log = logging.getLogger(__name__)


def warn(message: str) -> None:
    """Passes a sentence to the user. It does not name the file, and its full stop is optional."""
    sentence = message.removesuffix(".") + "."
    warnings = _collected.get(None)
    if warnings is None:
        log.warning("%s", sentence)
    elif sentence not in warnings:
        warnings.append(sentence)


@contextlib.contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Yields a list that receives the block's warnings, each once, instead of the log."""
    warnings: list[str] = []
    token = _collected.set(warnings)
    try:
        yield warnings
    finally:
        _collected.reset(token)
