"""A language's way from a normalised line to tokens and back, by the name in `text.tokenizer`."""

from collections.abc import Iterable, Iterator

from data_prep.text import tokens
from data_prep.text.segments import segments

_WITHOUT_DIACRITICS = str.maketrans("ŞşŢţȘșȚțĂăÂâÎî", "SsTtSsTtAaAaIi")


class Tokenizer:
    """The default: the same rules for every language, and text that comes back exactly."""

    def __init__(self, language: str) -> None:
        self.drops_diacritics = False

    def written(self, text: str) -> str:
        """With the letters that tokens have."""
        return text.translate(_WITHOUT_DIACRITICS) if self.drops_diacritics else text

    def tokenize(self, normalised: str) -> list[str]:
        return tokens.tokenize(normalised)

    def detokenize(self, parts: Iterable[str]) -> str:
        return tokens.detokenize(parts)

    def segments(self, line: list[str], max_tokens: int) -> Iterator[list[str]]:
        return segments(line, max_tokens)


class Moses(Tokenizer):
    """The preprocessing of XLM, which Ai & Fang follow. It takes the diacritics off Romanian."""

    def __init__(self, language: str) -> None:
        import sacremoses  # Slow to import, and the default pipeline does without it.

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


TOKENIZERS: dict[str, type[Tokenizer]] = {"plain": Tokenizer, "moses": Moses}
