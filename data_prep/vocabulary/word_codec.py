"""The teacher recipe's vocabulary: an id for each common word, and a way to read any other.

A rarer word is a placeholder, which the lexicon fills. An unseen one is read as the words that its
spelling suggests, such as the parts of a compound. A name is copied as it is.
"""

import dataclasses
import functools
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from data_prep.common.files import read_json, write_json
from data_prep.tokenization.casing import Casing, case_variant_at
from data_prep.vocabulary.codec import Codec, Encoded, Verbatim
from data_prep.vocabulary.speller import MIN_COUNT, Speller, plain
from data_prep.vocabulary.symbols import FIRST_PLACEHOLDER, FIRST_SUBWORD, UNKNOWN, category

# A placeholder tells the model what kind of token it holds. Those of a kind take turns.
NAMES = range(FIRST_PLACEHOLDER, FIRST_PLACEHOLDER + 3)
NUMBERS = range(NAMES.stop, NAMES.stop + 2)
RARE_WORDS = range(NUMBERS.stop, FIRST_SUBWORD)
_NOUN_SHARE = 0.15  # of the known words; with more of them capitalised, all nouns must be
_MIN_NOUN = 7  # letters of an unseen one; many shorter names are spelled nearly like a noun
_MAX_SMALL_WORD = 3  # letters; a heading leaves such words in lower case


def _path(folder: Path, language: str) -> Path:
    return folder / f"words.{language}.json"


class WordCodec(Codec):
    """A word is in lower case, unless it is the capitalised twin of another: see `twins.py`."""

    keeps_case = False

    def __init__(
        self,
        counts: Mapping[str, int],
        size: int,
        names: Iterable[str],
        casing: Casing,
        first_id: int,
    ) -> None:
        """
        counts: of the words that the lexicon translates, the commonest first.
        size: how many of those get an id.
        names: in lower case.
        """
        self._counts, self._names = dict(counts), frozenset(names)
        self._all_words = list(counts)
        words = self._all_words[:size]
        self._id_of = {word: first_id + number for number, word in enumerate(words)}
        twins = {word.lower() for word in words if word != word.lower()}
        forms = {lower: form for lower, form in casing.forms.items() if lower not in twins}
        ids = range(first_id, first_id + len(words))
        subwords = [f" {word} " for word in words]
        super().__init__(words, Casing(forms, casing.openers), subwords, first_id, ids)
        self._capitalises_nouns = sum(word in forms for word in words) > _NOUN_SHARE * len(words)

    @functools.cached_property
    def word_ids(self) -> dict[str, Sequence[int]]:
        return {word: [word_id] for word, word_id in self._id_of.items()}

    def encode_token(self, token: str) -> Sequence[int]:
        return self.word_ids.get(token) or self.word_ids.get(token.lower(), ())

    def placeholder(self, token: str, number: int) -> int:
        return _in_turn(self._kind_of_copy(token), number)

    def is_word(self, lower: str) -> bool:
        """Whether it is one for the lexicon. A name's rare uses in lower case do not make it so."""
        is_name = lower in self._names and self._counts.get(lower, 0) < MIN_COUNT
        return lower in self._counts and not is_name

    def can_read(self, token: str) -> bool:
        lower = token.lower()
        if lower in self._counts:
            return self._respelled(lower) in self._id_of
        return not self._is_name(token) and bool(self._stand_ins(token))

    def encode(
        self,
        tokens: Iterable[str],
        first_placeholder: int = 0,
        protected: Mapping[str, str] | None = None,
    ) -> Encoded:
        tokens, protected = list(tokens), protected or {}
        is_heading = _is_heading(tokens)
        ids: list[int] = []
        copied: list[str] = []

        for position, token in enumerate(tokens):
            capital_tells = position > 0 and not is_heading
            follows_title = position > 0 and token.istitle() and _is_title(tokens[position - 1])
            if token in protected or follows_title:
                words = []
            elif twin := case_variant_at(tokens, position, capital_tells, self._id_of):
                words = [twin]
            else:
                words = self._read(token, capital_tells)
            if not words:
                number = first_placeholder + len(copied)
                ids.append(self.placeholder(protected.get(token, token), number))
                copied.append(Verbatim(token))
            for word in words:
                if word in self._id_of:
                    ids.append(self._id_of[word])
                else:
                    ids.append(_in_turn(RARE_WORDS, first_placeholder + len(copied)))
                    copied.append(word)
        return Encoded(ids, copied)

    def _read(self, token: str, capital_tells: bool) -> list[str]:
        """The lexicon's words for it, or none if it is to be copied as it is."""
        lower = token.lower()
        has_own_capital = capital_tells and token.istitle() and lower not in self.casing.forms
        if self._is_name(token) or (has_own_capital and not self._capitalises_nouns):
            return []
        return [self._respelled(lower)] if lower in self._counts else self._stand_ins(token)

    def _is_name(self, token: str) -> bool:
        return token[0].isupper() and token.lower() in self._names

    def _respelled(self, word: str) -> str:
        """A rare spelling of a known word is that word."""
        return word if word in self._id_of else self._known_by_plain.get(plain(word), word)

    @functools.cached_property
    def _known_by_plain(self) -> dict[str, str]:
        return {plain(word): word for word in reversed(self.words) if word.isalpha()}

    def _stand_ins(self, token: str) -> list[str]:
        if category(token) != UNKNOWN or (token[0].isupper() and not self._capitalises_nouns):
            return []
        words = [self._all_words[number] for number in self._speller.stand_ins(token)]
        if not words or not token[0].isupper():
            return words
        # With a capital, it is a noun or else a name.
        is_noun = not self.casing.forms.get(words[-1], words[-1]).islower()
        return words if is_noun and token.isalpha() and len(token) >= _MIN_NOUN else []

    @functools.cached_property
    def _speller(self) -> Speller:
        return Speller(self._all_words, list(self._counts.values()))

    def _kind_of_copy(self, token: str) -> range:
        if category(token) != UNKNOWN:
            return NUMBERS
        return RARE_WORDS if token[:1].islower() else NAMES

    def save(self, folder: Path, language: str) -> None:
        content = {
            "counts": self._counts,
            "size": len(self.words),
            "names": sorted(self._names),
            "casing": dataclasses.asdict(self.casing),
            "first_id": self.first_id,
        }
        write_json(_path(folder, language), content)

    @classmethod
    def load(cls, folder: Path, language: str) -> "WordCodec":
        content = read_json(_path(folder, language))
        return cls(**content | {"casing": Casing(**content["casing"])})

    @staticmethod
    def is_saved(folder: Path, language: str) -> bool:
        return _path(folder, language).exists()


def _is_title(token: str) -> bool:
    """As "Mr." is, whose stop the tokenizer leaves on it."""
    return token.endswith(".") and token[:-1].istitle()


def _is_heading(tokens: Sequence[str]) -> bool:
    """It has no stop, and a capital on every long word."""
    long_words = [token for token in tokens[1:] if len(token) > _MAX_SMALL_WORD]
    has_capitals = len(long_words) > 1 and all(word[0].isupper() for word in long_words)
    return has_capitals and tokens[-1].isalnum()


def _in_turn(placeholders: range, number: int) -> int:
    return placeholders[number % len(placeholders)]
