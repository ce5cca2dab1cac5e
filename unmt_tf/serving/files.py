"""Keeps translated files in memory for a short time, so that their owners can download them."""

import asyncio
import secrets
from typing import NamedTuple

LIFETIME_MINUTES = 30  # This is as long as LibreTranslate keeps a file.
# These bound the memory that the files take. Beyond either, the oldest file is deleted early.
MAX_FILES = 1000
MAX_TOTAL_BYTES = 64_000_000


class File(NamedTuple):
    """An uploaded or a translated file."""

    name: str
    content: bytes


class TranslatedFiles:
    """Stores each file under a token that cannot be guessed. Use it only from the event loop."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[File, asyncio.TimerHandle]] = {}  # The oldest comes first.
        self._total_bytes = 0

    def add(self, file: File) -> str:
        """Stores the file until it expires, and returns its token."""
        token = secrets.token_urlsafe()
        expiry = asyncio.get_running_loop().call_later(60 * LIFETIME_MINUTES, self._delete, token)
        self._files[token] = file, expiry
        self._total_bytes += len(file.content)
        while len(self._files) > MAX_FILES or self._total_bytes > MAX_TOTAL_BYTES:
            self._delete(next(iter(self._files)))
        return token

    def get(self, token: str) -> File | None:
        """Returns the file, or None if it has expired or never existed."""
        return self._files[token][0] if token in self._files else None

    def _delete(self, token: str) -> None:
        file, expiry = self._files.pop(token)
        expiry.cancel()
        self._total_bytes -= len(file.content)
