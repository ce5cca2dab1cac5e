"""The vocabularies of the papers: one list of subwords or words that serves both languages."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from data_prep.common.files import read_json, write_json
from data_prep.tokenization.casing import Casing
from data_prep.vocabulary.codec import Codec, describe_known_words
from data_prep.vocabulary.subwords import MAX_WORD_LENGTH, SPLITTERS, Splitter
from data_prep.vocabulary.symbols import FIRST_SUBWORD, UNKNOWN, category

_VOCABULARY, _SPLITTER_MODEL = "vocabulary.json", "vocabulary.model"
_CACHED_TOKENS = 500_000  # A larger cache splits fewer tokens twice, and takes more memory.


def _subwords_of(token: str, splitter: Splitter) -> list[str]:
    """Returns the token's subwords, or none if it is too long or they do not spell it exactly."""
    subwords = splitter.split(token) if len(token) <= MAX_WORD_LENGTH else []
    return subwords if "".join(subwords).strip() == token else []


def _count_subwords(
    token_counts: Mapping[str, int], splitter: Splitter, allowed: Container[str] | None
) -> Counter[str]:
    """Returns how often each subword occurs, counting only those `allowed` unless it is None."""
    counts = Counter[str]()
    for token, count in token_counts.items():
        for subword in _subwords_of(token, splitter):
            if allowed is None or subword in allowed:
                counts[subword] += count
    return counts


def _used_subwords(own: Counter[str], other: Counter[str], min_share: float) -> set[str]:
    """Returns the subwords for which `own` has `min_share` of the two relative frequencies."""
    own_total, other_total = own.total(), other.total()
    return {
        subword
        for subword, count in own.items()
        if (1 - min_share) * count * other_total >= min_share * other[subword] * own_total
    }


@dataclass(frozen=True)
class JointVocabulary:
    """The subwords of both languages in the order of their ids, and how words split into them."""

    splitter: Splitter
    subwords: list[str]

    @classmethod
    def from_counts(
        cls,
        token_counts: Sequence[Mapping[str, int]],
        splitter: Splitter,
        size: int,
        allowed: Container[str] | None = None,
        min_share: float = 0.0,
    ) -> tuple["JointVocabulary", list[range]]:
        """Returns a vocabulary of the commonest subwords, and the ids that each language uses.

        Subwords that both languages use are numbered in the middle, so that each language's ids
        form one range.

        Args:
            token_counts: For each of the two languages, how often each token occurs.
            splitter: Splits a token into subwords.
            size: The largest number of subwords to keep.
            allowed: If given, the only subwords that may be kept, such as a checkpoint's.
            min_share: A language uses a subword only if it has at least this share of the
                subword's two relative frequencies. It is at most a half.
        """
        first, second = (_count_subwords(counts, splitter, allowed) for counts in token_counts)
        kept = [subword for subword, _ in (first + second).most_common(size)]
        in_first = _used_subwords(first, second, min_share)
        in_second = _used_subwords(second, first, min_share)
        first_only = [subword for subword in kept if subword not in in_second]
        shared = [subword for subword in kept if subword in in_first and subword in in_second]
        second_only = [subword for subword in kept if subword not in in_first]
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
        """Returns a vocabulary of each language's `size` commonest words, and each language's ids.

        A word that occurs in both languages gets two ids.
        """
        first, second = (
            [word for word, _ in _count_subwords(counts, Splitter(), None).most_common(size)]
            for counts in token_counts
        )
        middle = FIRST_SUBWORD + len(first)
        ids = [range(FIRST_SUBWORD, middle), range(middle, middle + len(second))]
        return cls(Splitter(), first + second), ids

    def save(self, folder: Path) -> None:
        """Writes the subwords and the splitter's model into the folder."""
        write_json(folder / _VOCABULARY, {"splitter": self.splitter.kind, "pieces": self.subwords})
        (folder / _SPLITTER_MODEL).write_bytes(self.splitter.model)

    @classmethod
    def load(cls, folder: Path) -> "JointVocabulary":
        """Reads what `save` wrote."""
        content = read_json(folder / _VOCABULARY)
        splitter = SPLITTERS[content["splitter"]].read(folder / _SPLITTER_MODEL)
        return cls(splitter, content["pieces"])


@dataclass(frozen=True)
class Preprocessing:
    """What happens to a token before it is split. These are config keys of the `text` section.

    Attributes:
        lower: Whether tokens are put in lower case.
        categories: Whether numbers and URLs are copied through, with one placeholder id per kind.
        copy_names: Whether an unknown word with a capital is copied through.
    """

    lower: bool = False
    categories: bool = False
    copy_names: bool = False

    def form(self, token: str, known_words: Container[str]) -> str | None:
        """Returns the text to split into subwords, or None if the token is copied through."""
        lower = token.lower()
        if self.categories and category(token) != UNKNOWN:
            return None
        if self.copy_names and token != lower and lower not in known_words:
            return None
        return lower if self.lower else token

    def to_json(self) -> dict[str, bool]:
        """Returns the settings under the keys of the stored format."""
        return {"lower": self.lower, "categories": self.categories, "carry_names": self.copy_names}

    @classmethod
    def from_json(cls, content: Mapping[str, bool]) -> "Preprocessing":
        """Reads what `to_json` returned."""
        return cls(content["lower"], content["categories"], content["carry_names"])


class JointCodec(Codec):
    """Encodes any token that can be spelled with the subwords of this language's training text."""

    def __init__(
        self,
        words: Sequence[str],
        casing: Casing,
        vocabulary: JointVocabulary,
        ids: range,
        rules: Preprocessing,
        min_count: int | None = None,
    ) -> None:
        """Builds one language's view of the shared `vocabulary`.

        `min_count` is how often the rarest of the `words` occurs in the training text, if that is
        known. `Codec` describes the other arguments.
        """
        super().__init__(words, casing, vocabulary.subwords, FIRST_SUBWORD, ids)
        self.keeps_case = not rules.lower
        self._rules = rules
        self._min_count = min_count
        self._known_words = set(words)
        self._vocabulary = vocabulary
        self._id_of = {self.subwords[token_id - FIRST_SUBWORD]: token_id for token_id in ids}
        self._encode_cached = functools.lru_cache(_CACHED_TOKENS)(self._encode_token)

    def encode_token(self, token: str) -> Sequence[int]:
        """Returns the token's subword ids, or none if it must be copied through."""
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
        """Returns the id of the token's category if those are in use, or else the next in turn."""
        return category(token) if self._rules.categories else super().placeholder(token, number)

    def with_casing_of(self, words: Container[str]) -> Self:
        """Returns a copy with the capitalisation of `words`, and of all that the model can write.

        A model that writes lower-case subwords has learned to spell rare words too, and those
        need their capitals back.
        """
        needed = {
            word
            for word, form in self.casing.forms.items()
            if word in words or (not self.keeps_case and self.encode_token(form))
        }
        return super().with_casing_of(needed)

    def describe_stored_words(self) -> list[str]:
        """Describes the known words and this language's part of the vocabulary."""
        unit = "complete words" if self._vocabulary.splitter.kind == Splitter.kind else "subwords"
        return [
            describe_known_words(self.words, self._min_count),
            f"the {len(self.ids):,} {unit} that the model reads and writes, which in a small "
            "text may include words that were seen only once",
        ]

    def save(self, folder: Path, language: str) -> None:
        """Writes the shared vocabulary, and this language's words and settings."""
        self._vocabulary.save(folder)
        content: dict[str, object] = {
            "ids": [self.ids.start, self.ids.stop],
            "rules": self._rules.to_json(),
            "words": self.words,
            "casing": dataclasses.asdict(self.casing),
        }
        if self._min_count is not None:
            content["min_count"] = self._min_count
        write_json(folder / f"text.{language}.json", content)

    @classmethod
    def load(cls, folder: Path, language: str) -> "JointCodec":
        """Reads what `save` wrote."""
        content = read_json(folder / f"text.{language}.json")
        return cls(
            content["words"],
            Casing(**content["casing"]),
            JointVocabulary.load(folder),
            range(*content["ids"]),
            Preprocessing.from_json(content["rules"]),
            content.get("min_count"),
        )


def is_joint(folder: Path) -> bool:
    """Returns whether the folder holds a joint vocabulary."""
    return (folder / _VOCABULARY).exists()
