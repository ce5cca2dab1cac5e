"""The induced lexicon in one direction, as plain strings."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path

from data_prep.common.files import read_json, write_json


def stem_of(word: str, letters: int) -> str:
    """The word's first `letters` letters; with 0, all of it."""
    return word[:letters] if letters and word.isalpha() else word


@dataclass(frozen=True)
class Lexicon:
    """Empty for a recipe that induces none. It then leaves every token as it is."""

    words: dict[str, str] = field(default_factory=dict)
    stems: dict[str, str] = field(default_factory=dict)  # for forms that the corpus never had
    stem_letters: int = 0

    def translate(self, token: str) -> str:
        """The lower-case translation, or failing that the token as it is."""
        lower = token.lower()
        if lower in self.words:
            translation = self.words[lower]
            return token if translation == lower else translation
        # An unseen word with a capital may be a name, so only the others go by their stem.
        return self.stems.get(stem_of(token, self.stem_letters), token)

    def save(self, folder: Path, language: str) -> None:
        write_json(_path(folder, language), dataclasses.asdict(self))

    @classmethod
    def load(cls, folder: Path, language: str) -> "Lexicon":
        return cls(**read_json(_path(folder, language)))


def _path(folder: Path, language: str) -> Path:
    return folder / f"glossary.{language}.json"  # The name is part of the stored format.
