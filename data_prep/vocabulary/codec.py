"""One language's tokens to ids and back."""

import abc
import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from data_prep.common.files import read_json, write_json
from data_prep.tokenization.casing import Casing
from data_prep.vocabulary.subwords import SentencePieces
from data_prep.vocabulary.symbols import FIRST_PLACEHOLDER, PLACEHOLDERS, is_placeholder


class Verbatim(str):
    """A copied token that the lexicon must leave alone."""


class Encoded(NamedTuple):
    ids: list[int]
    copied: list[str]  # the tokens that became placeholders, in order


class Codec(abc.ABC):
    """A token that its subwords cannot encode becomes a placeholder, so nothing is `<unk>`."""

    keeps_case: bool

    def __init__(
        self,
        words: Sequence[str],
        casing: Casing,
        subwords: Sequence[str],
        first_id: int,
        ids: range,
    ) -> None:
        """
        words: the language's known words, in lower case, the commonest first.
        subwords: numbered from `first_id`. Each has a space on a side where it ends a word.
        ids: the subwords that this language may write.
        """
        self.words = list(words)
        self.casing = casing
        self.subwords = subwords
        self.first_id = first_id
        self.ids = ids

    @abc.abstractmethod
    def encode_token(self, token: str) -> Sequence[int]:
        """The token's ids, or none if it must be copied through."""

    @abc.abstractmethod
    def save(self, folder: Path, language: str) -> None: ...

    def placeholder(self, token: str, number: int) -> int:
        """The id for the copied token of that number. The placeholders take turns."""
        return FIRST_PLACEHOLDER + number % PLACEHOLDERS

    def can_read(self, token: str) -> bool:
        """Whether a model would make something of this word."""
        return token.lower() in self.word_ids

    @functools.cached_property
    def word_ids(self) -> dict[str, Sequence[int]]:
        """The ids of each known word, in its commonest casing."""
        return {word: self.encode_token(self.casing.forms.get(word, word)) for word in self.words}

    def encode(
        self,
        tokens: Iterable[str],
        first_placeholder: int = 0,
        protected: Mapping[str, str] | None = None,
    ) -> Encoded:
        """Each key of `protected` is copied through, with the placeholder that suits its value."""
        protected = protected or {}
        ids: list[int] = []
        copied: list[str] = []
        for token in tokens:
            if token not in protected and (subword_ids := self.encode_token(token)):
                ids += subword_ids
            else:
                number = first_placeholder + len(copied)
                ids.append(self.placeholder(protected.get(token, token), number))
                copied.append(token)
        return Encoded(ids, copied)

    def decode(self, ids: Iterable[int]) -> list[str | int]:
        """Tokens, and the ids of placeholders where they stand."""
        tokens: list[str | int] = []
        text = ""
        for token_id in ids:
            if is_placeholder(token_id):
                tokens += [*text.split(), token_id]
                text = ""
            elif token_id in self.ids:
                text += self.subwords[token_id - self.first_id]
        return [*tokens, *text.split()]


class MonolingualCodec(Codec):
    keeps_case = False

    def __init__(self, words: Sequence[str], model: bytes, casing: Casing, first_id: int) -> None:
        """`model` is SentencePiece's."""
        self.model = model
        self._splitter = SentencePieces(model)
        subwords = self._splitter.subwords[1:]  # `<unk>` has no id.
        ids = range(first_id, first_id + len(subwords))
        super().__init__(words, casing, subwords, first_id, ids)

    @classmethod
    def learn(
        cls, word_counts: dict[str, int], size: int, casing: Casing, first_id: int
    ) -> "MonolingualCodec":
        """Learns up to `size` subwords for the known words in `word_counts`."""
        model = SentencePieces.learn(word_counts, size).model
        return cls(list(word_counts), model, casing, first_id)

    @functools.cached_property
    def word_ids(self) -> dict[str, Sequence[int]]:
        id_of = dict(zip(self.subwords, self.ids, strict=True))
        split = self._splitter.split
        return {word: [id_of[subword] for subword in split(word)] for word in self.words}

    def encode_token(self, token: str) -> Sequence[int]:
        return self.word_ids.get(token.lower(), ())

    def save(self, folder: Path, language: str) -> None:
        (folder / f"pieces.{language}.model").write_bytes(self.model)
        casing = dataclasses.asdict(self.casing)
        content = {"first_id": self.first_id, "words": self.words, "casing": casing}
        write_json(folder / f"text.{language}.json", content)

    @classmethod
    def load(cls, folder: Path, language: str) -> "MonolingualCodec":
        content = read_json(folder / f"text.{language}.json")
        model = SentencePieces.read(folder / f"pieces.{language}.model").model
        return cls(content["words"], model, Casing(**content["casing"]), content["first_id"])
