"""The teacher recipe's codec, which has one id for each common word.

A rarer word becomes a placeholder, which the lexicon fills with its translation. An unseen word is
read as the known words that its spelling suggests, such as the parts of a compound. A name is
copied unchanged.
"""

import dataclasses
import functools
from collections.abc import Container, Iterable, Mapping, Sequence, Set
from pathlib import Path
from typing import Self

from data_prep.common.files import read_json, write_json
from data_prep.tokenization.casing import Casing, capitalised, case_variant_at
from data_prep.vocabulary.codec import Codec, Encoded, Verbatim, describe_known_words
from data_prep.vocabulary.speller import MIN_COUNT, Speller, plain
from data_prep.vocabulary.symbols import FIRST_PLACEHOLDER, FIRST_SUBWORD, UNKNOWN, category

# A placeholder id tells the model what kind of token it holds. The ids of a kind are used in turn.
NAMES = range(FIRST_PLACEHOLDER, FIRST_PLACEHOLDER + 3)
NUMBERS = range(NAMES.stop, NAMES.stop + 2)
RARE_WORDS = range(NUMBERS.stop, FIRST_SUBWORD)
# If a larger share of the known words is capitalised, the language capitalises all its nouns.
_NOUN_SHARE = 0.15
# The fewest letters of an unseen noun. A lower limit translates more nouns, but also more names.
_MIN_NOUN_LETTERS = 7
_MAX_SMALL_WORD_LETTERS = 3  # A heading in title case leaves such short words in lower case.


class WordCodec(Codec):
    """Encodes one language word by word.

    Its words are in lower case, except for case variants such as German "Sie" beside "sie", which
    `case_variant_at` describes.
    """

    keeps_case = False

    def __init__(
        self,
        counts: Mapping[str, int],
        size: int,
        names: Iterable[str],
        casing: Casing,
        first_id: int,
    ) -> None:
        """Builds the codec.

        Args:
            counts: How often each word that the lexicon translates occurs, the commonest first.
            size: How many of those words get an id.
            names: The proper names of the text, in lower case.
            casing: The usual capitalisation of the language's words.
            first_id: The id of the commonest word.
        """
        self._counts, self._names = dict(counts), frozenset(names)
        self._all_words = list(counts)
        words = self._all_words[:size]
        self._id_of = {word: first_id + number for number, word in enumerate(words)}
        # A word with two case variants has an id for each, so its case is never restored.
        has_variant = {word.lower() for word in words if word != word.lower()}
        forms = {lower: form for lower, form in casing.forms.items() if lower not in has_variant}
        ids = range(first_id, first_id + len(words))
        subwords = [f" {word} " for word in words]
        super().__init__(words, Casing(forms, casing.openers), subwords, first_id, ids)
        self._capitalises_nouns = sum(word in forms for word in words) > _NOUN_SHARE * len(words)

    @functools.cached_property
    def word_ids(self) -> dict[str, Sequence[int]]:
        """Returns the single id of each known word."""
        return {word: [word_id] for word, word_id in self._id_of.items()}

    def encode_token(self, token: str) -> Sequence[int]:
        """Returns the id of a known word, or no id. Unlike `encode`, it tries no substitutes."""
        return self.word_ids.get(token) or self.word_ids.get(token.lower(), ())

    def placeholder(self, token: str, number: int) -> int:
        """Returns a placeholder id for a number, a rare word or a name, whichever the token is."""
        if category(token) != UNKNOWN:
            return _in_turn(NUMBERS, number)
        return _in_turn(RARE_WORDS if token[:1].islower() else NAMES, number)

    def is_word(self, lower: str) -> bool:
        """Returns whether the lexicon should translate this lower-case form.

        A name that is only rarely written in lower case does not count as a word.
        """
        is_name = lower in self._names and self._counts.get(lower, 0) < MIN_COUNT
        return lower in self._counts and not is_name

    def can_read(self, token: str) -> bool:
        """Returns whether the token, another spelling of it or a substitute is a known word."""
        lower = token.lower()
        if lower in self._counts:
            return self._respelled(lower) in self._id_of
        return not self._is_name(token) and bool(self._substitutes(token))

    def encode(
        self,
        tokens: Iterable[str],
        first_placeholder: int = 0,
        protected: Mapping[str, str] | None = None,
    ) -> Encoded:
        """Returns the ids of a segment. `Codec.encode` describes the arguments.

        A name is copied as `Verbatim`, and a rare word as a plain string for the lexicon.
        """
        tokens, protected = list(tokens), protected or {}
        is_heading = _is_heading(tokens)
        ids: list[int] = []
        copied: list[str] = []

        for position, token in enumerate(tokens):
            case_is_meaningful = position > 0 and not is_heading
            follows_title = position > 0 and token.istitle() and _is_title(tokens[position - 1])
            if token in protected or follows_title:
                words = []
            elif variant := case_variant_at(tokens, position, case_is_meaningful, self._id_of):
                words = [variant]
            else:
                words = self._words_for(token, case_is_meaningful)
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

    def listed_words(self) -> Set[str]:
        """Returns the known words, and the rarer words that the lexicon translates."""
        return self._counts.keys()

    def without_unused_names(self, translated: Container[str]) -> Self:
        """Returns a codec without the names that it would copy through even if it lacked them.

        A name stays if it is spelled like a word that has an id, is in `translated`, or could be
        a substitute. It also stays if an unseen word of that spelling would get a substitute.
        """

        def is_unused(name: str) -> bool:
            is_also_a_word = (
                name in translated
                or self._respelled(name) in self._id_of
                or self._counts.get(name, 0) >= MIN_COUNT
            )
            # If the name is listed as a word, dropping it would expose its lower-case form too.
            form = name if name in self._counts else capitalised(name)
            return not is_also_a_word and not self._substitutes(form)

        unused = set(filter(is_unused, self._names))
        counts = {word: count for word, count in self._counts.items() if word not in unused}
        return type(self)(counts, len(self.words), self._names - unused, self.casing, self.first_id)

    def describe_stored_words(self) -> list[str]:
        """Describes the known words, the rarer words and the names."""
        counts = list(self._counts.values())
        known, rarer = counts[: len(self.words)], counts[len(self.words) :]
        phrases = [f"{describe_known_words(self.words, min(known))}, with their counts"]
        # A word that comes only from the user's dictionary has a count of zero.
        if seen := [count for count in rarer if count]:
            phrases.append(
                f"{len(seen):,} rarer words (each seen {min(seen):,} or more times), with their "
                "counts, which the lexicon translates"
            )
        if unseen := rarer.count(0):
            phrases.append(f"{unseen:,} words from the dictionary that training was given")
        if self._names:
            phrases.append(
                f"{len(self._names):,} names, which may have been seen only once, so that they "
                "are not translated like the words that they resemble"
            )
        return phrases

    def save(self, folder: Path, language: str) -> None:
        """Writes the constructor's arguments as one JSON file."""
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
        """Reads what `save` wrote."""
        content = read_json(_path(folder, language))
        return cls(**content | {"casing": Casing(**content["casing"])})

    @staticmethod
    def is_saved(folder: Path, language: str) -> bool:
        """Returns whether the folder holds a codec of this class for the language."""
        return _path(folder, language).exists()

    def _words_for(self, token: str, case_is_meaningful: bool) -> list[str]:
        """Returns the listed words to read the token as, or none if it is copied unchanged."""
        lower = token.lower()
        has_unusual_capital = (
            case_is_meaningful and token.istitle() and lower not in self.casing.forms
        )
        if self._is_name(token) or (has_unusual_capital and not self._capitalises_nouns):
            return []
        return [self._respelled(lower)] if lower in self._counts else self._substitutes(token)

    def _is_name(self, token: str) -> bool:
        return token[0].isupper() and token.lower() in self._names

    def _respelled(self, word: str) -> str:
        """Returns the known word of which this is a rare spelling, or else the word itself."""
        return word if word in self._id_of else self._known_by_plain.get(plain(word), word)

    def _substitutes(self, token: str) -> list[str]:
        """Returns the listed words that an unseen token's spelling suggests, if any."""
        if category(token) != UNKNOWN or (token[0].isupper() and not self._capitalises_nouns):
            return []
        words = [self._all_words[number] for number in self._speller.substitutes(token)]
        if not words or not token[0].isupper():
            return words
        # A capitalised token is a noun or a name, so only a noun may substitute for it.
        is_noun = not self.casing.forms.get(words[-1], words[-1]).islower()
        return words if is_noun and token.isalpha() and len(token) >= _MIN_NOUN_LETTERS else []

    @functools.cached_property
    def _known_by_plain(self) -> dict[str, str]:
        """Returns the commonest known word for each lower-case ASCII spelling."""
        return {plain(word): word for word in reversed(self.words) if word.isalpha()}

    @functools.cached_property
    def _speller(self) -> Speller:
        return Speller(self._all_words, list(self._counts.values()))


def _path(folder: Path, language: str) -> Path:
    return folder / f"words.{language}.json"


def _is_title(token: str) -> bool:
    """Returns whether the token is a title such as "Mr.", which keeps its full stop."""
    return token.endswith(".") and token[:-1].istitle()


def _is_heading(tokens: Sequence[str]) -> bool:
    """Returns whether a segment has a capital on every long word, and no final punctuation."""
    long_words = [token for token in tokens[1:] if len(token) > _MAX_SMALL_WORD_LETTERS]
    has_capitals = len(long_words) > 1 and all(word[0].isupper() for word in long_words)
    return has_capitals and tokens[-1].isalnum()


def _in_turn(placeholders: range, number: int) -> int:
    return placeholders[number % len(placeholders)]
