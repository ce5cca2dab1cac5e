"""What translation needs of a model, whether TensorFlow or CTranslate2 runs it."""

from collections.abc import Sequence
from typing import Protocol

from data_prep.common.direction import Direction

Ids = list[int]


class Backend(Protocol):
    """A model with its search, which translates sentences of ids. No sentence includes its EOS."""

    def translate(
        self, sources: Sequence[Ids], direction: Direction, beam: int | None = None
    ) -> list[Ids]:
        """Returns the best translation of each source. `beam` defaults to the model's own."""

    def alternatives(
        self, sources: Sequence[Ids], direction: Direction, count: int
    ) -> list[list[Ids]]:
        """Returns up to `count` translations of each source, with the best first."""

    def token_scores(
        self, sources: Sequence[Ids], targets: Sequence[Ids], direction: Direction
    ) -> list[list[float]]:
        """Returns the log-probability of each id of each target, and then that of its EOS."""
