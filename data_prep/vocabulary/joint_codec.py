"""The papers' vocabularies: one list of subwords or words for both languages."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from data_prep.common.files import read_json, write_json
from data_prep.tokenization.casing import Casing
from data_prep.vocabulary.codec import Codec
from data_prep.vocabulary.subwords import MAX_WORD_LENGTH, SPLITTERS, Splitter
from data_prep.vocabulary.symbols import FIRST_SUBWORD, UNKNOWN, category

_VOCABULARY, _SPLITTER_MODEL = "vocabulary.json", "vocabulary.model"
_CACHED_TOKENS = 500_000


def _subwords_of(token: str, splitter: Splitter) -> list[str]:
    """Empty for a token that would not come back as it went in."""
    subwords = splitter.split(token) if len(token) <= MAX_WORD_LENGTH else []
    return subwords if "".join(subwords).strip() == token else []


def _count_subwords(
    token_counts: Mapping[str, int], splitter: Splitter, allowed: Container[str] | None
) -> Counter[str]:
    counts = Counter[str]()
    for token, count in token_counts.items():
        for subword in _subwords_of(token, splitter):
            if allowed is None or subword in allowed:
                counts[subword] += count
    return counts


@dataclass(frozen=True)
class JointVocabulary:
    splitter: Splitter
    subwords: list[str]

    @classmethod
    def from_counts(
        cls,
        token_counts: Sequence[Mapping[str, int]],
        splitter: Splitter,
        size: int,
        allowed: Container[str] | None = None,
    ) -> tuple["JointVocabulary", list[range]]:
        """The commonest `size` subwords in the two languages' tokens, and each language's ids.

        Those that both languages use stand in the middle, so that each has one range of ids.
        """
        first, second = (_count_subwords(counts, splitter, allowed) for counts in token_counts)
        kept = [subword for subword, _ in (first + second).most_common(size)]
        first_only = [subword for subword in kept if subword not in second]
        shared = [subword for subword in kept if subword in first and subword in second]
        second_only = [subword for subword in kept if subword not in first]
        shared_start = FIRST_SUBWORD + len(first_only)
        ids = [
            range(FIRST_SUBWORD, shared_start + len(shared)),
            range(shared_start, FIRST_SUBWORD + len(kept)),
        ]
        return cls(splitter, first_only + shared + second_only), ids

    @classmethod
    def unshared(
        cls, token_counts: Sequence[Mapping[str, int]], size: int
    ) -> tuple["JointVocabulary", list[range]]:
        """Each language's commonest `size` words, with two ids for one that both have."""
        first, second = (
            [word for word, _ in _count_subwords(counts, Splitter(), None).most_common(size)]
            for counts in token_counts
        )
        middle = FIRST_SUBWORD + len(first)
        ids = [range(FIRST_SUBWORD, middle), range(middle, middle + len(second))]
        return cls(Splitter(), first + second), ids

    def save(self, folder: Path) -> None:
        write_json(folder / _VOCABULARY, {"splitter": self.splitter.kind, "pieces": self.subwords})
        (folder / _SPLITTER_MODEL).write_bytes(self.splitter.model)

    @classmethod
    def load(cls, folder: Path) -> "JointVocabulary":
        content = read_json(folder / _VOCABULARY)
        splitter = SPLITTERS[content["splitter"]].read(folder / _SPLITTER_MODEL)
        return cls(splitter, content["pieces"])


@dataclass(frozen=True)
class Preprocessing:
    """The keys of the same names in the `text` section."""

    lower: bool = False
    categories: bool = False
    copy_names: bool = False

    def form(self, token: str, known_words: Container[str]) -> str | None:
        """What subwords are to encode, or None for a token that is copied through."""
        lower = token.lower()
        if self.categories and category(token) != UNKNOWN:
            return None
        if self.copy_names and token != lower and lower not in known_words:
            return None
        return lower if self.lower else token

    def to_json(self) -> dict[str, bool]:
        return {"lower": self.lower, "categories": self.categories, "carry_names": self.copy_names}

    @classmethod
    def from_json(cls, content: Mapping[str, bool]) -> "Preprocessing":
        return cls(content["lower"], content["categories"], content["carry_names"])


class JointCodec(Codec):
    """Encodes any token with the subwords that this language's training text has."""

    def __init__(
        self,
        words: Sequence[str],
        casing: Casing,
        vocabulary: JointVocabulary,
        ids: range,
        rules: Preprocessing,
    ) -> None:
        super().__init__(words, casing, vocabulary.subwords, FIRST_SUBWORD, ids)
        self.keeps_case = not rules.lower
        self._rules = rules
        self._known_words = set(words)
        self._vocabulary = vocabulary
        self._id_of = {self.subwords[token_id - FIRST_SUBWORD]: token_id for token_id in ids}
        self._encode_cached = functools.lru_cache(_CACHED_TOKENS)(self._encode_token)

    def encode_token(self, token: str) -> Sequence[int]:
        return self._encode_cached(token)

    def _encode_token(self, token: str) -> Sequence[int]:
        form = self._rules.form(token, self._known_words)
        if form is None:
            return ()
        subwords = _subwords_of(form, self._vocabulary.splitter)
        if not all(subword in self._id_of for subword in subwords):
            return ()
        return [self._id_of[subword] for subword in subwords]

    def placeholder(self, token: str, number: int) -> int:
        return category(token) if self._rules.categories else super().placeholder(token, number)

    def save(self, folder: Path, language: str) -> None:
        self._vocabulary.save(folder)
        content = {
            "ids": [self.ids.start, self.ids.stop],
            "rules": self._rules.to_json(),
            "words": self.words,
            "casing": dataclasses.asdict(self.casing),
        }
        write_json(folder / f"text.{language}.json", content)

    @classmethod
    def load(cls, folder: Path, language: str) -> "JointCodec":
        content = read_json(folder / f"text.{language}.json")
        return cls(
            content["words"],
            Casing(**content["casing"]),
            JointVocabulary.load(folder),
            range(*content["ids"]),
            Preprocessing.from_json(content["rules"]),
        )


def is_joint(folder: Path) -> bool:
    return (folder / _VOCABULARY).exists()
