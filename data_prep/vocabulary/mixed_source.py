"""Encodes a source with its rare words already translated, for a model of the `parallel` recipe.

A small model needs many passes to memorise a rare word, but soon learns to copy and inflect one. So
it reads the common words of the source language, and the lexicon's translation of all others.
"""

import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence

from data_prep.vocabulary.codec import Codec, Encoded, Verbatim
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.meaning_words import MeaningWords
from data_prep.vocabulary.speller import MIN_COUNT, Speller

SUBSTITUTE_WORDS = 30_000  # An unseen word is read as one or two of this many. More load slowly.
_MIN_CAPITALISED_LETTERS = 7  # A shorter unseen word with a capital is too likely to be a name.
_CACHED_TOKENS = 200_000

_Part = Sequence[int] | str  # a word's ids, or its text if it is copied through


def speller_of(words: Sequence[str]) -> Speller:
    """Returns a speller for words that are in order of frequency, with counts by Zipf's law."""
    return Speller(words, [MIN_COUNT + 100_000 // rank for rank in range(1, len(words) + 1)])


class MixedSource:
    """Encodes the segments of one direction. Both codecs must share a joint vocabulary."""

    def __init__(
        self,
        source: Codec,
        target: Codec,
        lexicon: Lexicon,
        own_words: int,
        meaning: Sequence[MeaningWords],
    ) -> None:
        """The model reads the `own_words` commonest words of the source as they are.

        `meaning` has the source's words and then the target's, or is empty.
        """
        self._meaning = meaning or [MeaningWords()] * 2
        self._source, self._target, self._lexicon = source, target, lexicon
        self._own_words = frozenset(source.words[:own_words])
        self._parts = functools.lru_cache(_CACHED_TOKENS)(self._parts_of)

    def encode(
        self, tokens: Iterable[str], first_placeholder: int, protected: Mapping[str, str]
    ) -> Encoded:
        """Returns the ids of a segment. `Codec.encode` describes the arguments."""
        ids: list[int] = []
        copied: list[str] = []
        for position, token in enumerate(tokens):
            for part in [token] if token in protected else self._parts(token, position == 0):
                if isinstance(part, str):
                    number = first_placeholder + len(copied)
                    ids.append(self._source.placeholder(protected.get(part, part), number))
                    copied.append(Verbatim(part))
                else:
                    ids += part
        return Encoded(ids, copied)

    def _parts_of(self, token: str, opens_segment: bool) -> list[_Part]:
        lower = token.lower()
        is_own = lower in self._own_words and not self._lexicon.is_term(lower)
        words = [] if is_own or not token.isalpha() else self._with_negation(token, opens_segment)
        if not words:
            return [self._source.encode_token(token) or token]
        usual = self._target.casing.forms
        cased = [token if word == lower else usual.get(word, word) for word in words]
        return [self._target.encode_token(word) or word for word in cased]

    def _with_negation(self, token: str, opens_segment: bool) -> list[str]:
        """Returns `_translations`, with the negation that a verb's entry mostly lacks."""
        (own, other), lower = self._meaning, token.lower()
        stem = lower.removeprefix(own.negative_prefix)
        is_unseen_negated = lower not in self._lexicon.words and stem in self._lexicon.words
        words = self._translations(stem if is_unseen_negated else token, opens_segment)
        is_negated = is_unseen_negated or own.is_negation(lower)
        if not (words and is_negated and other.negations) or any(
            map(other.renders_negation, words)
        ):
            return words
        return [] if other.negative_prefix else [*words, other.negations[0]]

    def _translations(self, token: str, opens_segment: bool) -> list[str]:
        """Returns the words that translate a token, or none if the lexicon cannot tell."""
        lower, lexicon = token.lower(), self._lexicon
        if lower in lexicon.words or lexicon.corrected_word(lower):
            return lexicon.translate(lower).split(" ")
        words = [self._listed[number] for number in self._speller.substitutes(lower)]
        if words and token != lower:
            has_capital = words[-1] in self._source.casing.forms
            is_long = len(token) >= _MIN_CAPITALISED_LETTERS and token.istitle()
            is_name = lexicon.words[words[-1]] == words[-1] and len(words) == 1
            if not is_long or not (has_capital or opens_segment) or is_name:
                return []
        return [part for word in words for part in lexicon.words[word].split(" ")]

    @functools.cached_property
    def _listed(self) -> list[str]:
        return list(itertools.islice(self._lexicon.words, SUBSTITUTE_WORDS))

    @functools.cached_property
    def _speller(self) -> Speller:
        return speller_of(self._listed)
