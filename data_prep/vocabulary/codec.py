"""Codecs, which turn one language's tokens into a model's ids and back."""

import abc
import copy
import dataclasses
import functools
from collections.abc import Container, Iterable, Mapping, Sequence, Set
from pathlib import Path
from typing import NamedTuple, Self

from data_prep.common.files import read_json, write_json
from data_prep.tokenization.casing import Casing
from data_prep.vocabulary.subwords import SentencePieces
from data_prep.vocabulary.symbols import FIRST_PLACEHOLDER, PLACEHOLDERS, is_placeholder


class Verbatim(str):
    """A copied token that must reach the output unchanged, without a look-up in the lexicon."""


class Encoded(NamedTuple):
    """A segment's ids, and the tokens that its placeholders stand for, in order."""

    ids: list[int]
    copied: list[str]


class Codec(abc.ABC):
    """Maps the tokens of one language to ids and back.

    There is no `<unk>`. A token that cannot be encoded becomes a placeholder id, and is copied to
    the place of that id in the translation.
    """

    keeps_case: bool  # If False, the model sees lower case, and `casing` restores the capitals.

    def __init__(
        self,
        words: Sequence[str],
        casing: Casing,
        subwords: Sequence[str],
        first_id: int,
        ids: range,
    ) -> None:
        """Stores the vocabulary.

        Args:
            words: The language's known words, in lower case, the commonest first.
            casing: The usual capitalisation of the language's words.
            subwords: The text of each id, with a space on each side where a word ends.
            first_id: The id of `subwords[0]`.
            ids: The ids of the subwords that this language uses.
        """
        self.words = list(words)
        self.casing = casing
        self.subwords = subwords
        self.first_id = first_id
        self.ids = ids

    @abc.abstractmethod
    def encode_token(self, token: str) -> Sequence[int]:
        """Returns the token's ids, or an empty sequence if it must be copied through."""

    @abc.abstractmethod
    def save(self, folder: Path, language: str) -> None:
        """Writes the codec's files into the folder, under names that hold the language."""

    @abc.abstractmethod
    def describe_stored_words(self) -> list[str]:
        """Returns a noun phrase for each list of words from the training text in this codec."""

    def placeholder(self, token: str, number: int) -> int:
        """Returns the placeholder id for `token`, the segment's copied token with that number."""
        return FIRST_PLACEHOLDER + number % PLACEHOLDERS

    def can_read(self, token: str) -> bool:
        """Returns whether the model has learned anything about this word."""
        return token.lower() in self.word_ids

    @functools.cached_property
    def word_ids(self) -> dict[str, Sequence[int]]:
        """Returns the ids of each known word, encoded with its usual capitalisation."""
        return {word: self.encode_token(self.casing.forms.get(word, word)) for word in self.words}

    def encode(
        self,
        tokens: Iterable[str],
        first_placeholder: int = 0,
        protected: Mapping[str, str] | None = None,
    ) -> Encoded:
        """Returns the ids of a segment, with a placeholder for each token that is copied through.

        Args:
            tokens: The segment's tokens.
            first_placeholder: The number of the first copied token. Training varies it, so that
                the model learns every placeholder id.
            protected: Tokens that must be copied, each with the text that it stands for. That
                text decides which kind of placeholder the token gets.
        """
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
        """Returns the tokens that the ids spell. Placeholders stay in their places, as ids."""
        tokens: list[str | int] = []
        text = ""
        for token_id in ids:
            if token_id in self.ids:
                text += self.subwords[token_id - self.first_id]
            elif is_placeholder(token_id):
                tokens += [*text.split(), token_id]
                text = ""
        return [*tokens, *text.split()]

    def listed_words(self) -> Set[str]:
        """Returns the words that the codec lists for itself, apart from casing and names."""
        return set(self.words)

    def without_unused_names(self, translated: Container[str]) -> Self:
        """Returns a codec without the names that it would copy through even if it lacked them.

        `translated` has the words that the lexicon translates. Only `WordCodec` lists names.
        """
        return self

    def with_capitals(self, forms: Mapping[str, str]) -> Self:
        """Returns a copy that also knows the capitalised `forms` of words that are new to it."""
        listed, extended = self.listed_words(), copy.copy(self)
        new = {lower: form for lower, form in forms.items() if lower not in listed}
        extended.casing = Casing(new | self.casing.forms, self.casing.openers)
        return extended

    def with_casing_of(self, words: Container[str]) -> Self:
        """Returns a copy that knows the capitalisation of only these lower-case words."""
        reduced = copy.copy(self)
        forms = {lower: form for lower, form in self.casing.forms.items() if lower in words}
        reduced.casing = Casing(forms, self.casing.openers)
        return reduced


class MonolingualCodec(Codec):
    """Encodes the known words of one language, in lower case, with that language's own subwords."""

    keeps_case = False

    def __init__(
        self,
        words: Sequence[str],
        model: bytes,
        casing: Casing,
        first_id: int,
        min_count: int | None = None,
    ) -> None:
        """Builds the codec from a serialised SentencePiece `model`.

        `min_count` is how often the rarest of the `words` occurs in the training text, if that is
        known. `Codec` describes the other arguments.
        """
        self.model = model
        self._min_count = min_count
        self._splitter = SentencePieces(model)
        subwords = self._splitter.subwords[1:]  # The first is `<unk>`, which gets no id.
        ids = range(first_id, first_id + len(subwords))
        super().__init__(words, casing, subwords, first_id, ids)

    @classmethod
    def learn(
        cls, word_counts: dict[str, int], size: int, casing: Casing, first_id: int
    ) -> "MonolingualCodec":
        """Learns up to `size` subwords for the words in `word_counts`, the commonest first."""
        model = SentencePieces.learn(word_counts, size).model
        return cls(list(word_counts), model, casing, first_id, min(word_counts.values()))

    @functools.cached_property
    def word_ids(self) -> dict[str, Sequence[int]]:
        """Returns the subword ids of each known word."""
        id_of = dict(zip(self.subwords, self.ids, strict=True))
        split = self._splitter.split
        return {word: [id_of[subword] for subword in split(word)] for word in self.words}

    def encode_token(self, token: str) -> Sequence[int]:
        """Returns the ids of a known word in any case, and no ids for any other token."""
        return self.word_ids.get(token.lower(), ())

    def describe_stored_words(self) -> list[str]:
        """Describes the known words and their subwords."""
        return [
            f"{describe_known_words(self.words, self._min_count)}, "
            f"and {len(self.subwords):,} subwords that spell them"
        ]

    def save(self, folder: Path, language: str) -> None:
        """Writes the SentencePiece model and the word list."""
        (folder / f"pieces.{language}.model").write_bytes(self.model)
        casing = dataclasses.asdict(self.casing)
        content = {"first_id": self.first_id, "words": self.words, "casing": casing}
        if self._min_count is not None:
            content["min_count"] = self._min_count
        write_json(folder / f"text.{language}.json", content)

    @classmethod
    def load(cls, folder: Path, language: str) -> "MonolingualCodec":
        """Reads what `save` wrote."""
        content = read_json(folder / f"text.{language}.json")
        model = SentencePieces.read(folder / f"pieces.{language}.model").model
        casing = Casing(**content["casing"])
        return cls(content["words"], model, casing, content["first_id"], content.get("min_count"))


def describe_known_words(words: Sequence[str], min_count: int | None) -> str:
    """Returns a noun phrase for a vocabulary, with the count of its rarest word if it is known."""
    threshold = "" if min_count is None else f" (each seen {min_count:,} or more times)"
    return f"the {len(words):,} commonest words, which may include names{threshold}"
