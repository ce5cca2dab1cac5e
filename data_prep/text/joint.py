"""The papers' vocabularies: one list of pieces or words for both languages."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from data_prep.files import read_json, write_json
from data_prep.text.casing import Casing
from data_prep.text.categories import UNKNOWN, category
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

    @classmethod
    def unshared(
        cls, counts: Sequence[Mapping[str, int]], size: int
    ) -> tuple["Vocabulary", list[range]]:
        """Each language's commonest `size` words, with two ids for one that both have."""
        first, second = (cls.cut_to([own, {}], Splitter(), size)[0].pieces for own in counts)
        middle = FIRST_PIECE + len(first)
        ids = [range(FIRST_PIECE, middle), range(middle, middle + len(second))]
        return cls(Splitter(), first + second), ids

    def save(self, folder: Path) -> None:
        write_json(folder / _PIECES, {"splitter": self.splitter.kind, "pieces": self.pieces})
        (folder / _MODEL).write_bytes(self.splitter.model)

    @classmethod
    def load(cls, folder: Path) -> "Vocabulary":
        content = read_json(folder / _PIECES)
        return cls(
            SPLITTERS[content["splitter"]]((folder / _MODEL).read_bytes()), content["pieces"]
        )


@dataclass(frozen=True)
class Preprocessing:
    """The keys of the same names in the `text` section."""

    lower: bool = False
    categories: bool = False
    carry_names: bool = False

    def form(self, token: str, known: Container[str]) -> str | None:
        """What pieces are to spell, or None for a token that is carried over."""
        lower = token.lower()
        if self.categories and category(token) != UNKNOWN:
            return None
        if self.carry_names and token != lower and lower not in known:
            return None
        return lower if self.lower else token


class JointCodec(Codec):
    """Spells any token out of the pieces that this language's training text has."""

    def __init__(
        self,
        words: Sequence[str],
        casing: Casing,
        vocabulary: Vocabulary,
        ids: range,
        rules: Preprocessing,
    ) -> None:
        super().__init__(words, casing, vocabulary.pieces, FIRST_PIECE, ids)
        self.keeps_case, self._rules, self._known = not rules.lower, rules, set(words)
        self._vocabulary, self._id_of = vocabulary, {self.pieces[i - FIRST_PIECE]: i for i in ids}
        self._remembered = functools.lru_cache(_REMEMBERED)(self._spell)

    def spell(self, token: str) -> Sequence[int]:
        return self._remembered(token)

    def _spell(self, token: str) -> Sequence[int]:
        if (form := self._rules.form(token, self._known)) is None:
            return ()
        ids = [self._id_of.get(each, 0) for each in _pieces_of(form, self._vocabulary.splitter)]
        return ids if all(ids) else ()

    def slot(self, token: str, number: int) -> int:
        return category(token) if self._rules.categories else super().slot(token, number)

    def save(self, folder: Path, language: str) -> None:
        self._vocabulary.save(folder)
        ids, casing = [self.ids.start, self.ids.stop], dataclasses.asdict(self.casing)
        rules = dataclasses.asdict(self._rules)
        content = {"ids": ids, "rules": rules, "words": self.words, "casing": casing}
        write_json(folder / f"text.{language}.json", content)

    @classmethod
    def load(cls, folder: Path, language: str) -> "JointCodec":
        content = read_json(folder / f"text.{language}.json")
        casing, ids = Casing(**content["casing"]), range(*content["ids"])
        rules = Preprocessing(**content["rules"])
        return cls(content["words"], casing, Vocabulary.load(folder), ids, rules)


def is_joint(folder: Path) -> bool:
    return (folder / _PIECES).exists()
