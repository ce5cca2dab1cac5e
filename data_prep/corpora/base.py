"""The interface that every corpus implements."""

from collections.abc import Iterable
from typing import Protocol

from data_prep.cleaning.findings import Finding

SPLITS = ("dev", "test")


class Corpus(Protocol):
    """Text in two languages. Creating a corpus checks the request, but does not load the text."""

    def identity(self) -> object:
        """Returns JSON data that changes whenever the text does, for use in cache keys."""

    def monolingual(self, language: str) -> Iterable[str]:
        """Returns the normalised training lines of `language`.

        They should not be translations of the other language's lines.
        """

    def parallel(self, split: str) -> dict[str, list[str]]:
        """Returns the normalised lines of the "dev" or "test" set by language.

        The result is empty if the corpus has no such set.
        """

    def approximate_bytes(self, language: str) -> int:
        """Returns about how long the language's text is, if another process may read it, or 0."""
        return 0

    def findings(self) -> Iterable[Finding]:
        """Returns what the user must be told about where the text comes from. Most have nothing."""
        return ()
