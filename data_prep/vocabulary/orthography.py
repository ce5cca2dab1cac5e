"""How one language writes its capitals, abbreviations and punctuation.

All of it comes from the training text: from the learned `Conventions` if the model has them, and
otherwise from its vocabulary.
"""

import functools
import unicodedata
from collections.abc import Sequence

import regex

from data_prep.tokenization.casing import capitalised
from data_prep.tokenization.segments import ABBREVIATION
from data_prep.tokenization.tokenizers import Tokenizer
from data_prep.tokenization.tokens import GLUE, once_per_token
from data_prep.vocabulary.codec import Codec

# Unicode's SpecialCasing.txt pairs "i" with "İ", and "ı" with "I", in these languages.
_DOTTED_I_LABEL = regex.compile(r"(?i)(?:tr|az)(?![a-z])")
_MIN_DOTLESS_SHARE = 0.05  # So does any language that has "ı" in this share of its words.
_COMMON_WORDS = 30  # Without learned starters, this many of the commonest words take their place.
_IS_TERMINAL = regex.compile(r"\p{Terminal_Punctuation}").fullmatch
_ENDS_SENTENCE = regex.compile(r"\p{Sentence_Terminal}").fullmatch


@once_per_token
def mark_class(token: str) -> str:
    """Returns which of ".?!,;:" a punctuation token is in any script, or "" for another token."""
    bare = token.strip(GLUE)
    if not _IS_TERMINAL(bare):
        return ""
    name = unicodedata.name(bare, "")
    names = {"QUESTION": "?", "EXCLAMATION": "!", "COMMA": ",", "SEMICOLON": ";", "COLON": ":"}
    default = "." if _ENDS_SENTENCE(bare) else ""
    return next((mark for word, mark in names.items() if word in name), default)


class Orthography:
    """Answers questions about one language's way of writing.

    Attributes:
        inverts_marks: Whether questions and exclamations begin with "¿" and "¡".
        usual_marks: For each `mark_class`, the token that the language uses most. Its GLUE shows
            whether the mark follows a space.
    """

    def __init__(self, codec: Codec, tokenizer: Tokenizer) -> None:
        self._codec = codec
        self.usual_marks: dict[str, str] = {}
        for token in codec.words:
            if len(token) <= 2 and not token.endswith(GLUE) and (mark := mark_class(token)):
                self.usual_marks.setdefault(mark, token)
        if conventions := tokenizer.conventions:
            self._abbreviations = frozenset(conventions.abbreviations)
            self._starters = frozenset(conventions.starters)
            self.inverts_marks = conventions.inverts_marks
        else:
            self._abbreviations = frozenset()
            self._starters = frozenset(codec.words[:_COMMON_WORDS]) - codec.casing.forms.keys()
            self.inverts_marks = _usually_inverts_marks(codec.words)
        dotless = sum("ı" in word for word in codec.words)
        self._has_dotted_i = bool(_DOTTED_I_LABEL.match(tokenizer.language)) or (
            dotless > _MIN_DOTLESS_SHARE * len(codec.words)
        )

    def knows(self, word: str) -> bool:
        """Returns whether the word is in the vocabulary, in any case."""
        return word.lower() in self._codec.word_ids

    def is_among_commonest(self, word: str, count: int) -> bool:
        """Returns whether the word, in any case, is one of the `count` commonest."""
        return self._ranks.get(word.lower(), count) < count

    def rank(self, word: str, default: int) -> int:
        """Returns how many words are commoner than this lower-case one, or `default` if unknown."""
        return self._ranks.get(word, default)

    def is_usually_lower(self, word: str) -> bool:
        """Returns whether this is a known word that has no capital inside a sentence."""
        return self.knows(word) and word.lower() not in self._codec.casing.forms

    def is_learned_abbreviation(self, word: str) -> bool:
        """Returns whether the training text shows that a stop after this word ends no sentence."""
        return word.lower() in self._abbreviations

    def is_abbreviation(self, word: str) -> bool:
        """Returns whether the word is a learned abbreviation, or has the shape of one."""
        return self.is_learned_abbreviation(word) or has_abbreviated_shape(word)

    def starts_sentence(self, word: str) -> bool:
        """Returns whether this word begins a new sentence even after an abbreviation."""
        return word[:1].isupper() and word.lower() in self._starters

    def capitalised(self, word: str) -> str:
        """Returns the word with a capital first letter."""
        return capitalised(self._dotted(word[0]) + word[1:])

    def upper(self, word: str) -> str:
        """Returns the word in all capitals."""
        return self._dotted(word).upper()

    def _dotted(self, text: str) -> str:
        return text.replace("i", "İ") if self._has_dotted_i else text

    def as_known(self, words: Sequence[str]) -> list[str]:
        """Returns the words, each in the language's own lower case if only that form is known."""
        return list(map(self._as_known, words) if self._has_dotted_i else words)

    def _as_known(self, word: str) -> str:
        if self.knows(word):
            return word
        lower = word.replace("I", "ı").replace("İ", "i").lower()
        return lower if self.knows(lower) else word

    def respelled(self, word: str) -> str:
        """Returns a model's word without the traces of lower-casing by the default rules.

        Those rules turn "İ" into "i" with a second dot, and "I" into "i" where it should be "ı".
        """
        if not self._has_dotted_i or not word.startswith("i"):
            return word
        dotless, unknown = "ı" + word[1:], len(self._ranks)
        if self._ranks.get(dotless, unknown) < self._ranks.get(word, unknown):
            return dotless
        return word.replace("i\u0307", "i")

    @functools.cached_property
    def share_capitalised(self) -> float:
        """Returns the share of the known words that have a capital inside a sentence."""
        words = self._codec.words
        return sum(word in self._codec.casing.forms for word in words) / max(len(words), 1)

    @functools.cached_property
    def _ranks(self) -> dict[str, int]:
        return {word: rank for rank, word in enumerate(self._codec.words)}


def has_abbreviated_shape(word: str) -> bool:
    """Returns whether the word is an initial, an ordinal or a word such as "Mr", but not "PDF"."""
    return bool(ABBREVIATION.fullmatch(word)) and not (len(word) > 1 and word.isupper())


def _usually_inverts_marks(words: list[str]) -> bool:
    """Returns whether "¿" is about as common as "?", given the words with the commonest first."""
    ranks: dict[str, int] = {}
    for rank, word in enumerate(words, 1):
        if "¿" in word or "?" in word:
            ranks.setdefault(word.strip(GLUE), rank)
    return "¿" in ranks and ranks["¿"] <= 3 * ranks.get("?", len(words))
