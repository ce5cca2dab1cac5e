"""Which way to translate. A language is its index, 0 or 1, in the pair's sorted labels."""

from collections.abc import Sequence
from typing import NamedTuple


class Direction(NamedTuple):
    source: int
    target: int

    @classmethod
    def into(cls, target: int) -> "Direction":
        return cls(source=1 - target, target=target)

    @property
    def reverse(self) -> "Direction":
        return Direction(source=self.target, target=self.source)

    def name(self, languages: Sequence[str]) -> str:
        """As in "de-en"."""
        return f"{languages[self.source]}-{languages[self.target]}"


# By source language.
BOTH_DIRECTIONS = (Direction(source=0, target=1), Direction(source=1, target=0))
