"""One language's tokens to ids and back. A token that has no spelling takes a slot."""

import abc
import functools
from collections.abc import Iterable, Sequence
from pathlib import Path

from data_prep.text.casing import Casing
from data_prep.text.symbols import FIRST_SLOT, SLOTS


class Codec(abc.ABC):
    """So nothing is ever `<unk>`."""

    keeps_case: bool

    def __init__(
        self, words: Sequence[str], casing: Casing, pieces: Sequence[str], first_id: int, ids: range
    ) -> None:
        """`words` are the known ones, in lower case. `pieces` are numbered from `first_id`, and
        have a space on each side that ends a word. This language may write those in `ids`."""
        self.words, self.casing = list(words), casing
        self.pieces, self.first_id, self.ids = pieces, first_id, ids

    @abc.abstractmethod
    def spell(self, token: str) -> Sequence[int]:
        """The token's ids, or none if it must be carried over."""

    @abc.abstractmethod
    def save(self, folder: Path, language: str) -> None: ...

    def slot(self, token: str, number: int) -> int:
        """For the carried token of that number. The slots take turns."""
        return FIRST_SLOT + number % SLOTS

    @functools.cached_property
    def spelling(self) -> dict[str, Sequence[int]]:
        """The ids of each known word, in its commonest casing."""
        return {word: self.spell(self.casing.forms.get(word, word)) for word in self.words}

    def encode(self, tokens: Iterable[str], first_slot: int = 0) -> tuple[list[int], list[str]]:
        """The ids, and the tokens to carry over."""
        ids: list[int] = []
        carried: list[str] = []
        for token in tokens:
            if known := self.spell(token):
                ids += known
            else:
                ids.append(self.slot(token, first_slot + len(carried)))
                carried.append(token)
        return ids, carried

    def decode(self, ids: Iterable[int]) -> list[str | int]:
        """Tokens, and the ids of slots where they stand."""
        tokens: list[str | int] = []
        text = ""
        for each in ids:
            if FIRST_SLOT <= each < FIRST_SLOT + SLOTS:
                tokens += [*text.split(), each]
                text = ""
            elif each in self.ids:
                text += self.pieces[each - self.first_id]
        return [*tokens, *text.split()]
