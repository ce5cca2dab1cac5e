"""A language's way from a normalised line to tokens and back, by the name in `text.tokenizer`."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from data_prep.common.files import read_json, write_json
from data_prep.tokenization import prose, tokens
from data_prep.tokenization.clitics import Clitics
from data_prep.tokenization.segments import segments
from data_prep.tokenization.suffixes import Suffixes

_WITHOUT_DIACRITICS = str.maketrans("ŞşŢţȘșȚțĂăÂâÎî", "SsTtSsTtAaAaIi")


class Tokenizer:
    """The default: the same rules for every language, and text that comes back exactly."""

    name = "plain"
    drops_diacritics = False

    def __init__(self, language: str) -> None:
        self.language = language

    @classmethod
    def learn(cls, language: str, lines: Iterable[str]) -> Self:
        """From that language's training text, if the tokenizer has anything to learn."""
        return cls(language)

    @classmethod
    def load(cls, folder: Path, language: str) -> Self:
        return cls(language)

    def save(self, folder: Path) -> None:
        """Writes what it has learned."""

    def written(self, text: str) -> str:
        """With the letters that tokens have."""
        return text.translate(_WITHOUT_DIACRITICS) if self.drops_diacritics else text

    def tokenize(self, normalised: str) -> list[str]:
        return tokens.tokenize(normalised)

    def detokenize(self, parts: Iterable[str]) -> str:
        return tokens.detokenize(parts)

    def segments(self, line: list[str], max_tokens: int) -> Iterator[list[str]]:
        return segments(line, max_tokens)


class Prose(Tokenizer):
    """See `prose.py`."""

    name = "prose"

    def __init__(
        self, language: str, clitics: Clitics | None = None, suffixes: Suffixes | None = None
    ) -> None:
        super().__init__(language)
        self.clitics, self.suffixes = clitics or Clitics(), suffixes or Suffixes()
        tokenize_chunk = functools.partial(
            prose.tokenize_chunk, clitics=self.clitics, suffixes=self.suffixes
        )
        self._tokenize_chunk = functools.lru_cache(tokens.CACHED_CHUNKS)(tokenize_chunk)

    @classmethod
    def learn(cls, language: str, lines: Iterable[str]) -> Self:
        return cls(language, *prose.learn_affixes(lines))

    @classmethod
    def load(cls, folder: Path, language: str) -> Self:
        clitics = Clitics(**read_json(folder / f"clitics.{language}.json"))
        return cls(language, clitics, Suffixes(**read_json(folder / f"suffixes.{language}.json")))

    def save(self, folder: Path) -> None:
        write_json(folder / f"clitics.{self.language}.json", dataclasses.asdict(self.clitics))
        write_json(folder / f"suffixes.{self.language}.json", vars(self.suffixes))

    def tokenize(self, normalised: str) -> list[str]:
        return [token for chunk in normalised.split() for token in self._tokenize_chunk(chunk)]

    def segments(self, line: list[str], max_tokens: int) -> Iterator[list[str]]:
        return prose.prose_segments(line, max_tokens)


class Moses(Tokenizer):
    """The preprocessing of XLM, which Ai & Fang follow. It takes the diacritics off Romanian."""

    name = "moses"

    def __init__(self, language: str) -> None:
        import sacremoses  # Slow to import, and the default pipeline does without it.

        super().__init__(language)
        self.drops_diacritics = language == "ro"
        self._punctuation = sacremoses.MosesPunctNormalizer(
            language, pre_replace_unicode_punct=True
        )
        self._tokenizer = sacremoses.MosesTokenizer(language)
        self._detokenizer = sacremoses.MosesDetokenizer(language)

    def tokenize(self, normalised: str) -> list[str]:
        line = self.written(self._punctuation.normalize(normalised))
        return self._tokenizer.tokenize(line, escape=False)

    def detokenize(self, parts: Iterable[str]) -> str:
        return self._detokenizer.detokenize(list(parts), unescape=False)

    def segments(self, line: list[str], max_tokens: int) -> Iterator[list[str]]:
        """The papers cut no line that fits."""
        return iter([line]) if 0 < len(line) <= max_tokens else segments(line, max_tokens)


TOKENIZERS = {tokenizer.name: tokenizer for tokenizer in (Tokenizer, Prose, Moses)}
