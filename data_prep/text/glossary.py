"""The induced lexicon in one direction, as plain strings."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path

from data_prep.files import read_json, write_json


def stem_of(word: str, letters: int) -> str:
    return word[:letters] if letters and word.isalpha() else word


@dataclass(frozen=True)
class Glossary:
    words: dict[str, str]
    stems: dict[str, str]  # for forms that the corpus never had
    stem_letters: int

    def translate(self, token: str) -> str:
        """The lower-case translation, or failing that the token as it is."""
        lower = token.lower()
        if lower in self.words:
            return token if self.words[lower] == lower != token else self.words[lower]
        # An unseen word with a capital may be a name, so only the others go by their stem.
        return self.stems.get(stem_of(token, self.stem_letters), token)

    def save(self, folder: Path, language: str) -> None:
        write_json(folder / f"glossary.{language}.json", dataclasses.asdict(self))

    @classmethod
    def load(cls, folder: Path, language: str) -> "Glossary":
        return cls(**read_json(folder / f"glossary.{language}.json"))
