"""What every corpus offers."""

from collections.abc import Iterable
from typing import Any, Protocol

SPLITS = ("dev", "test")


class Corpus(Protocol):
    """Text in two languages. Making one checks the request and reads no training text."""

    def identity(self) -> Any:
        """JSON data that changes whenever the text does."""

    def monolingual(self, language: str) -> Iterable[str]:
        """Normalised training lines, none of them a translation of the other language's."""

    def parallel(self, split: str) -> dict[str, list[str]]:
        """The normalised lines of "dev" or "test" by language; empty if there is no such set."""
