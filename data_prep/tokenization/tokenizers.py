"""The tokenizers that `text.tokenizer` chooses from. Each turns a line into tokens and back."""

import dataclasses
import functools
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from data_prep.common.files import read_json, write_json
from data_prep.tokenization import prose, tokens
from data_prep.tokenization.clitics import Clitics
from data_prep.tokenization.conventions import Conventions
from data_prep.tokenization.segments import segments
from data_prep.tokenization.suffixes import Suffixes

_WITHOUT_DIACRITICS = str.maketrans("ŞşŢţȘșȚțĂăÂâÎî", "SsTtSsTtAaAaIi")


class Tokenizer:
    """The default tokenizer, and the base class of the others.

    It has the same rules for every language, and `detokenize` gives back exactly the input.

    Attributes:
        conventions: How the language's sentences begin and end, if that was learned. It is stored
            with the tokenizer for translation to use, and changes no token or segment.
    """

    name = "plain"
    drops_diacritics = False

    def __init__(self, language: str) -> None:
        self.language = language
        self.conventions: Conventions | None = None

    @classmethod
    def learn(cls, language: str, lines: Iterable[str]) -> Self:
        """Returns a tokenizer fitted to the language's training lines. This one learns nothing."""
        return cls(language)

    @classmethod
    def load(cls, folder: Path, language: str) -> Self:
        """Reads what `save` wrote."""
        tokenizer = cls(language)
        tokenizer.conventions = Conventions.load(folder, language)
        return tokenizer

    def save(self, folder: Path) -> None:
        """Writes whatever the tokenizer has learned into the folder."""
        if self.conventions:
            self.conventions.save(folder, self.language)

    def describe_stored_words(self) -> list[str]:
        """Returns a noun phrase for each list of words from the training text that it holds."""
        if not self.conventions:
            return []
        return [
            f"{len(self.conventions.abbreviations):,} abbreviations, and the "
            f"{len(self.conventions.starters):,} words that most often begin a sentence"
        ]

    def written(self, text: str) -> str:
        """Returns the text as tokens spell it, which is without diacritics if those are dropped."""
        return text.translate(_WITHOUT_DIACRITICS) if self.drops_diacritics else text

    def tokenize(self, normalised: str) -> list[str]:
        """Returns the tokens of a line that `normalise` has cleaned."""
        return tokens.tokenize(normalised)

    def detokenize(self, parts: Iterable[str]) -> str:
        """Joins tokens into a line."""
        return tokens.detokenize(parts)

    def segments(self, line: list[str], max_tokens: int) -> Iterator[list[str]]:
        """Yields the segments of a line's tokens. One with no clause end may be too long."""
        return segments(line, max_tokens)


class Prose(Tokenizer):
    """A tokenizer for books and other edited text, which learns a language's clitics and suffixes.

    It also keeps quotation marks, dashes and brackets out of the model's segments.
    """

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
        """Returns a tokenizer with the clitics and suffixes that the lines show."""
        return cls(language, *prose.learn_affixes(lines))

    @classmethod
    def load(cls, folder: Path, language: str) -> Self:
        """Reads what `save` wrote."""
        clitics = Clitics(**read_json(folder / f"clitics.{language}.json"))
        suffixes = Suffixes(**read_json(folder / f"suffixes.{language}.json"))
        tokenizer = cls(language, clitics, suffixes)
        tokenizer.conventions = Conventions.load(folder, language)
        return tokenizer

    def save(self, folder: Path) -> None:
        """Writes the conventions, the clitics and the suffixes."""
        super().save(folder)
        write_json(folder / f"clitics.{self.language}.json", dataclasses.asdict(self.clitics))
        write_json(folder / f"suffixes.{self.language}.json", vars(self.suffixes))

    def describe_stored_words(self) -> list[str]:
        """Describes the clitics, and the word counts by which suffixes are cut off."""
        phrases = super().describe_stored_words()
        if clitics := [*self.clitics.before, *self.clitics.after]:
            phrases.append(f"{len(clitics):,} frequent clitics, such as {clitics[0]}")
        if counts := self.suffixes.counts:
            phrases.append(
                f"{len(self.suffixes.hosts):,} suffixes, and {len(counts):,} words and names with "
                f"their counts (each seen {min(counts.values()):,} or more times), which are "
                "needed to tell a stem from its suffix"
            )
        return phrases

    def tokenize(self, normalised: str) -> list[str]:
        """Returns the tokens of a normalised line, with clitics and suffixes cut off."""
        return list(itertools.chain.from_iterable(map(self._tokenize_chunk, normalised.split())))

    def segments(self, line: list[str], max_tokens: int) -> Iterator[list[str]]:
        """Yields each sentence, and each run of quotation marks, dashes or brackets."""
        return prose.prose_segments(line, max_tokens)


class Moses(Tokenizer):
    """Moses tokenization as in XLM, which Ai & Fang follow. It removes Romanian's diacritics."""

    name = "moses"

    def __init__(self, language: str) -> None:
        import sacremoses  # It is slow to import, and the other tokenizers do not need it.

        super().__init__(language)
        self.drops_diacritics = language == "ro"
        self._punctuation = sacremoses.MosesPunctNormalizer(
            language, pre_replace_unicode_punct=True
        )
        self._tokenizer = sacremoses.MosesTokenizer(language)
        self._detokenizer = sacremoses.MosesDetokenizer(language)

    def tokenize(self, normalised: str) -> list[str]:
        """Returns Moses tokens, after Moses has normalised the punctuation."""
        line = self.written(self._punctuation.normalize(normalised))
        return self._tokenizer.tokenize(line, escape=False)

    def detokenize(self, parts: Iterable[str]) -> str:
        """Joins tokens by the Moses rules, which do not always give back the original line."""
        return self._detokenizer.detokenize(list(parts), unescape=False)

    def segments(self, line: list[str], max_tokens: int) -> Iterator[list[str]]:
        """Yields a line that fits as one segment, as in the papers, and cuts a longer one."""
        return iter([line]) if 0 < len(line) <= max_tokens else segments(line, max_tokens)


TOKENIZERS = {tokenizer.name: tokenizer for tokenizer in (Tokenizer, Prose, Moses)}
