"""The word-for-word translations that a model stores, for one direction."""

import difflib
import functools
import math
import os
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from data_prep.common.files import read_json, write_json
from data_prep.tokenization.tokens import GLUE, once_per_token
from data_prep.vocabulary.inflection import inflection_stem, other_forms
from data_prep.vocabulary.respeller import (
    LetterRules,
    Respeller,
    has_letter,
    with_plain_apostrophes,
)
from data_prep.vocabulary.word_choice import Choice, ChoiceTables, WordChooser

_ENDING_LETTERS = 3
_MIN_NAME_LIKENESS = 0.65  # A lower value translates more titles, and more surnames.


def ending_of(word: str) -> str:
    """Returns the part of a word that `Lexicon.word_endings` lists."""
    return word[-_ENDING_LETTERS:]


def stem_of(word: str, letters: int) -> str:
    """Returns the first `letters` letters of an alphabetic word. With 0, returns the whole word."""
    return word[:letters] if letters and word.isalpha() else word


@dataclass(frozen=True)
class Lexicon:
    """Translates single words. It is empty, and changes nothing, if the recipe induces none.

    Attributes:
        words: The translation of each word, both in lower case.
        stems: The translation of each stem, for word forms that the training text lacked.
        stem_letters: The length of a stem.
        letters: Between close languages, the rules that respell the words without an entry.
        respells_names: Whether the rules also apply to words with a capital, as they must if the
            two languages have different scripts.
        word_endings: The endings that words have and names hardly do. They tell whether the rules
            apply to an unseen word whose capital may only mark the start of a sentence.
        choices: The other translations of words and phrases, and the counts that choose among them.
        corrected: The words that were learned from corrections.
        terms: Those of them that were corrected so consistently that their translation is enforced.
        exchanges: The endings by which the other forms of those words are recognised.
    """

    words: dict[str, str] = field(default_factory=dict)
    stems: dict[str, str] = field(default_factory=dict)
    stem_letters: int = 0
    letters: LetterRules | None = None
    respells_names: bool = False
    word_endings: list[str] = field(default_factory=list)
    choices: ChoiceTables | None = None
    corrected: list[str] = field(default_factory=list)
    terms: list[str] = field(default_factory=list)
    exchanges: dict[str, list[str]] = field(default_factory=dict)

    @functools.cached_property
    def _respeller(self) -> Respeller | None:
        return Respeller(self.letters) if self.letters else None

    @functools.cached_property
    def _word_endings(self) -> set[str]:
        return set(self.word_endings)

    @functools.cached_property
    def _chooser(self) -> WordChooser | None:
        return WordChooser(self.choices) if self.choices else None

    @functools.cached_property
    def _terms(self) -> frozenset[str]:
        return frozenset(self.terms)

    @functools.cached_property
    def _corrected(self) -> frozenset[str]:
        return frozenset(self.corrected)

    @functools.cached_property
    def bare_translation(self) -> Callable[[str], str]:
        """Translates a token's lower-case form, without GLUE, and once for each distinct token."""
        return once_per_token(lambda token: self.translate(token.lower()).strip(GLUE).lower())

    def corrected_word(self, lower: str) -> str | None:
        """Returns the word from corrections that this is, or is a form of, if there is one."""
        if lower in self._corrected:
            return lower
        for word in other_forms(lower, self.exchanges, self._corrected):
            translation = self.words[word]
            if self.words.get(lower, translation).startswith(inflection_stem(translation)):
                return word
        return None

    def is_term(self, lower: str) -> bool:
        """Returns whether this is a form of a word whose translation is enforced."""
        return bool(self.terms) and self.corrected_word(lower) in self._terms

    def inflected_like(self, form: str, word: str, translation: str) -> str:
        """Returns the `translation` of `word`, changed to suit another `form` of that word.

        Only the letter rules of close languages show how the ending changes.
        """
        if not self._respeller:
            return translation
        old, new = self._respeller.respell(word), self._respeller.respell(form)
        shared = len(os.path.commonprefix([old, new]))
        if not translation.endswith(old[shared:]) or len(old) - shared > _ENDING_LETTERS:
            return translation
        return translation.removesuffix(old[shared:]) + new[shared:]

    def translate(self, token: str, opens_sentence: bool = False) -> str:
        """Returns the token's translation in lower case, or the token itself if it has none.

        `opens_sentence` says that the token's capital need not mark a name.
        """
        lower = with_plain_apostrophes(token.lower()) if self.letters else token.lower()
        translation = self.words.get(lower)
        if translation is None and self.corrected and (word := self.corrected_word(lower)):
            translation = self.inflected_like(lower, word, self.words[word])
        if translation is None and self._respeller:
            is_name = token[:1].isupper()
            if opens_sentence and token.istitle() and ending_of(lower) in self._word_endings:
                is_name = False
            if self.respells_names or not is_name:
                translation = self._respeller.respell(lower)
        if translation is not None:
            return token if translation == token.lower() else translation
        # Stems are in lower case, so an unseen word with a capital, which may be a name, stays.
        return self.stems.get(stem_of(token, self.stem_letters), token)

    def translate_segment(
        self, tokens: Sequence[str], in_context: bool, names: Container[int] = ()
    ) -> list[Choice]:
        """Translates each token. With `in_context`, its neighbours decide among any `choices`.

        `names` has the positions of ordinary words that are used as names.
        """
        first_word = next((i for i, token in enumerate(tokens) if has_letter(token)), -1)
        defaults = [
            self._translate_name(token) if i in names else self.translate(token, i == first_word)
            for i, token in enumerate(tokens)
        ]
        if in_context and self._chooser:
            # The chooser has options only for words in lower case.
            words = [
                token if i in names else with_plain_apostrophes(token.lower())
                for i, token in enumerate(tokens)
            ]
            return self._chooser.choose(words, defaults)
        return [Choice(*item) for item in enumerate(defaults)]

    def _translate_name(self, token: str) -> str:
        """Returns the translation if that is a spelling of the same word, and else the name."""
        translation = self.translate(token)
        if not self._respeller:
            return translation
        respelled = self._respeller.respell(token.lower())
        likeness = difflib.SequenceMatcher(None, translation.lower(), respelled).ratio()
        if likeness >= _MIN_NAME_LIKENESS:
            return translation
        return respelled if self.respells_names else token

    def possible_words(self, word: str) -> list[str]:
        """Returns the words of every translation that the lexicon has for a lower-case word."""
        options = self.choices["options"].get(word, []) if self.choices else []
        translations = [self.translate(word), *(translation for translation, _ in options)]
        return " ".join(translations).split(" ")

    def doubt(self, word: str, translation: str) -> float:
        """Returns the probability of a lower-case word's other `choices`, or 0 if it has none."""
        options = self.choices["options"].get(word) if self.choices else None
        return 1 - math.exp(dict(options).get(translation, -math.inf)) if options else 0.0

    def is_redundant(self, word: str) -> bool:
        """Returns whether `translate` would leave this word unchanged even without its entry."""
        if self.words[word] != word or stem_of(word, self.stem_letters) in self.stems:
            return False
        if word in self._corrected or any(other_forms(word, self.exchanges, self._corrected)):
            return False
        return not self._respeller or self._respeller.respell(word) == word

    def save(self, folder: Path, language: str) -> None:
        """Writes the lexicon whose source is `language` into the folder."""
        content = {"words": self.words, "stems": self.stems, "stem_letters": self.stem_letters}
        if self.corrected:
            content |= {
                "corrected": self.corrected,
                "terms": self.terms,
                "exchanges": self.exchanges,
            }
        rules = {
            "letters": self.letters,
            "respells_names": self.respells_names,
            "word_endings": self.word_endings,
            "choices": self.choices,
        }
        if self.letters:
            write_json(_path(folder, language), content | rules, is_compact=True)
        else:
            write_json(_path(folder, language), content)

    @classmethod
    def load(cls, folder: Path, language: str) -> "Lexicon":
        """Reads what `save` wrote."""
        return cls(**read_json(_path(folder, language)))


def _path(folder: Path, language: str) -> Path:
    return folder / f"glossary.{language}.json"  # The name is part of the stored format.
