"""Telling a pair's two languages apart, by what their own texts show. It needs no outside model."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence

import regex

from data_prep.text.tokens import UNSPACED

_UNSPACED = regex.compile(f"[{UNSPACED}]")
_CHARACTER_OR_WORD = regex.compile(rf"[{UNSPACED}]|[^ {UNSPACED}]+")
_MIN_COUNT = 5  # of a word that says anything about a language
_MAX_EVIDENCE = 3.0  # of one word, as a log-ratio
_SUSPECT = 0.2  # mean evidence of a line's words for the other language
_MARKER_RATIO = 10
_MAX_LIKENESS = 0.4
# What shows a line to be in the other language
_MIN_MARKERS, _MIN_MARKED_SHARE, _MARKERS_TO_ONE = 2, 0.3, 3


class Languages:
    """A language is its index, 0 or 1. Its markers are words that the other text hardly has."""

    def __init__(self, samples: Sequence[Sequence[str]]) -> None:
        """`samples` has lines of each text. Up to about half may be in the other language."""
        self._is_spaced = not any(map(_is_mostly_unspaced, samples))
        texts = [[_with_letters(self.words(line)) for line in lines] for lines in samples]
        evidence = _evidence_for_second(*map(_count, texts))
        self.counts = [
            _count(words for words in text if sign * _mean(words, evidence) < _SUSPECT)
            for text, sign in zip(texts, (1, -1), strict=True)
        ]
        self.likeness = _overlap(*self.counts)
        self._markers = [_markers(*self.counts), _markers(*reversed(self.counts))]

    @property
    def are_distinct(self) -> bool:
        """If not, a marker may only show a topic, and a line may be right in both languages."""
        return self.likeness < _MAX_LIKENESS and all(self._markers)

    def words(self, line: str) -> list[str]:
        line = line.lower()
        return line.split() if self._is_spaced else _CHARACTER_OR_WORD.findall(line)

    def is_foreign(self, line: str, language: int) -> bool:
        """Whether a line of that language's text is clearly in the other. A mixed line is not."""
        words = self.words(line)
        foreign = self._count_markers(words, 1 - language)
        if foreign < max(_MIN_MARKERS, _MIN_MARKED_SHARE * len(words)):
            return False
        return foreign > _MARKERS_TO_ONE * self._count_markers(words, language)

    def likelier(self, line: str) -> int | None:
        """The language with more markers in the line."""
        words = self.words(line)
        first, second = self._count_markers(words, 0), self._count_markers(words, 1)
        return None if first == second else int(second > first)

    def _count_markers(self, words: list[str], language: int) -> int:
        return sum(map(self._markers[language].__contains__, words))


def _is_mostly_unspaced(lines: Sequence[str]) -> bool:
    return 2 * sum(bool(_UNSPACED.search(line, endpos=20)) for line in lines) > len(lines)


def _with_letters(words: list[str]) -> list[str]:
    return [word for word in words if word.isalpha() or any(map(str.isalpha, word))]


def _count(lines: Iterable[list[str]]) -> Counter[str]:
    return Counter(itertools.chain.from_iterable(lines))


def _mean(words: list[str], evidence: dict[str, float]) -> float:
    return sum(map(evidence.get, words, itertools.repeat(0.0))) / max(1, len(words))


def _evidence_for_second(first: Counter[str], second: Counter[str]) -> dict[str, float]:
    """The log-ratio of each word's frequencies."""
    sizes = math.log((first.total() + 1) / (second.total() + 1))
    evidence = {}
    for word, count in (first + second).items():
        if count >= _MIN_COUNT:
            ratio = math.log((second[word] + 0.5) / (first[word] + 0.5)) + sizes
            evidence[word] = max(-_MAX_EVIDENCE, min(_MAX_EVIDENCE, ratio))
    return evidence


def _overlap(first: Counter[str], second: Counter[str]) -> float:
    """From 0 to 1: how far the frequencies of the two texts' common words agree."""
    shares = []
    for counts in (first, second):
        common = {word: count for word, count in counts.items() if count >= _MIN_COUNT}
        total = sum(common.values())
        shares.append({word: count / total for word, count in common.items()})
    return sum(min(share, shares[1].get(word, 0)) for word, share in shares[0].items())


def _markers(counts: Counter[str], other: Counter[str]) -> frozenset[str]:
    factor = _MARKER_RATIO * counts.total() / max(1, other.total())
    return frozenset(
        word
        for word, count in counts.items()
        if count >= max(_MIN_COUNT, factor * (other[word] + 0.5))
    )
