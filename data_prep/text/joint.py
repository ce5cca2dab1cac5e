"""The papers' vocabularies: one list of cased pieces or words for both languages."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from data_prep.files import read_json, write_json
from data_prep.text.casing import Casing
from data_prep.text.codec import Codec
from data_prep.text.splitters import LONGEST_WORD, SPLITTERS, Splitter
from data_prep.text.symbols import FIRST_PIECE

_PIECES, _MODEL = "vocabulary.json", "vocabulary.model"
_REMEMBERED = 500_000  # spellings


def _pieces_of(token: str, splitter: Splitter) -> list[str]:
    """None for a token that would not come back as it went in."""
    pieces = splitter.split(token) if len(token) <= LONGEST_WORD else []
    return pieces if "".join(pieces).strip() == token else []


@dataclass(frozen=True)
class Vocabulary:
    splitter: Splitter
    pieces: list[str]

    @classmethod
    def cut_to(
        cls,
        counts: Sequence[Mapping[str, int]],
        splitter: Splitter,
        size: int,
        allowed: Container[str] | None = None,
    ) -> tuple["Vocabulary", list[range]]:
        """The commonest `size` pieces in the two languages' tokens, and each language's ids.

        Those that both languages use stand in the middle, so that each has one stretch of ids.
        """
        first, second = used = [Counter[str](), Counter[str]()]
        for tokens, own in zip(counts, used, strict=True):
            for token, count in tokens.items():
                for piece in _pieces_of(token, splitter):
                    if allowed is None or piece in allowed:
                        own[piece] += count
        pieces = [piece for piece, _ in (first + second).most_common(size)]
        pieces.sort(key=lambda piece: (piece in second) - (piece in first))
        sizes, stop = [len(own.keys() & pieces) for own in used], FIRST_PIECE + len(pieces)
        ids = [range(FIRST_PIECE, FIRST_PIECE + sizes[0]), range(stop - sizes[1], stop)]
        return cls(splitter, pieces), ids

    def save(self, folder: Path) -> None:
        write_json(folder / _PIECES, {"splitter": self.splitter.kind, "pieces": self.pieces})
        (folder / _MODEL).write_bytes(self.splitter.model)

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        content = read_json(folder / _PIECES)
        return cls(
            SPLITTERS[content["splitter"]]((folder / _MODEL).read_bytes()), content["pieces"]
        )


class JointCodec(Codec):
    """Spells any token out of the pieces that this language's training text has."""

    keeps_case = True

    def __init__(
        self, words: Sequence[str], casing: Casing, vocabulary: Vocabulary, ids: range
    ) -> None:
        super().__init__(words, casing, vocabulary.pieces, FIRST_PIECE, ids)
        self._vocabulary, self._id_of = vocabulary, {self.pieces[i - FIRST_PIECE]: i for i in ids}
        self._remembered = functools.lru_cache(_REMEMBERED)(self._spell)

    def spell(self, token: str) -> Sequence[int]:
        return self._remembered(token)

    def _spell(self, token: str) -> Sequence[int]:
        ids = [self._id_of.get(each, 0) for each in _pieces_of(token, self._vocabulary.splitter)]
        return ids if all(ids) else ()

    def save(self, folder: Path, language: str) -> None:
        self._vocabulary.save(folder)
        ids, casing = [self.ids.start, self.ids.stop], dataclasses.asdict(self.casing)
        content = {"ids": ids, "words": self.words, "casing": casing}
        write_json(folder / f"text.{language}.json", content)

    @classmethod
    def load(cls, folder: Path, language: str) -> "JointCodec":
        content = read_json(folder / f"text.{language}.json")
        casing, ids = Casing(**content["casing"]), range(*content["ids"])
        return cls(content["words"], casing, Vocabulary.load(folder), ids)


def is_joint(folder: Path) -> bool:
    return (folder / _PIECES).exists()
