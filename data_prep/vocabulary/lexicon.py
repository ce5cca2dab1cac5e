"""The word-for-word translations that a model stores, for one direction."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path

from data_prep.common.files import read_json, write_json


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
    """

    words: dict[str, str] = field(default_factory=dict)
    stems: dict[str, str] = field(default_factory=dict)
    stem_letters: int = 0

    def translate(self, token: str) -> str:
        """Returns the token's translation in lower case, or the token itself if it has none."""
        lower = token.lower()
        if lower in self.words:
            translation = self.words[lower]
            return token if translation == lower else translation
        # Stems are in lower case, so an unseen word with a capital, which may be a name, stays.
        return self.stems.get(stem_of(token, self.stem_letters), token)

    def is_redundant(self, word: str) -> bool:
        """Returns whether `translate` would leave this word unchanged even without its entry."""
        return self.words[word] == word and stem_of(word, self.stem_letters) not in self.stems

    def save(self, folder: Path, language: str) -> None:
        """Writes the lexicon whose source is `language` into the folder."""
        write_json(_path(folder, language), dataclasses.asdict(self))

    @classmethod
    def load(cls, folder: Path, language: str) -> "Lexicon":
        """Reads what `save` wrote."""
        return cls(**read_json(_path(folder, language)))


def _path(folder: Path, language: str) -> Path:
    return folder / f"glossary.{language}.json"  # The name is part of the stored format.
