"""The direction of a translation between the two languages of a pair."""

from collections.abc import Sequence
from typing import NamedTuple


class Direction(NamedTuple):
    """A source and a target language, each as its index, 0 or 1, in the pair's sorted labels."""

    source: int
    target: int

    @classmethod
    def into(cls, target: int) -> "Direction":
        """Returns the direction from the other language into `target`."""
        return cls(source=1 - target, target=target)

    @property
    def reverse(self) -> "Direction":
        """Returns the opposite direction."""
        return Direction(source=self.target, target=self.source)

    def name(self, languages: Sequence[str]) -> str:
        """Returns a name such as "de-en", given the pair's sorted labels."""
        return f"{languages[self.source]}-{languages[self.target]}"


# The index of a direction here is its source language.
BOTH_DIRECTIONS = (Direction(source=0, target=1), Direction(source=1, target=0))
