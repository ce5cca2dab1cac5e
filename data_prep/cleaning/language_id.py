"""Tells a pair's two languages apart by the word frequencies of their texts, with no outside model.

A "marker" of a language is a word that is common in its text and rare in the other text.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence

import regex

from data_prep.tokenization.tokens import UNSPACED

_UNSPACED = regex.compile(f"[{UNSPACED}]")
_CHARACTER_OR_WORD = regex.compile(rf"[{UNSPACED}]|[^ {UNSPACED}]+")
_MIN_COUNT = 5  # A rarer word says nothing reliable about a language.
_MAX_EVIDENCE = 3.0  # The largest log-ratio of one word, so that it cannot decide a line alone.
# A sampled line is left out of its text's word counts if the mean evidence of its words for the
# other language reaches this. A lower value gives purer counts from fewer lines.
_SUSPECT_EVIDENCE = 0.2
# A marker is this many times as frequent in its own text. A lower ratio gives more markers, but
# more of them only show a difference of topic.
_MARKER_RATIO = 10
# Texts whose word frequencies overlap this much are treated as close languages. A higher value
# would filter more pairs by language, at the risk of dropping lines that are right in both.
_MAX_OVERLAP = 0.4
# A line is in the other language if that language's markers number at least 2, make up 30% of its
# words, and outnumber its own markers by over 3 to 1. Lower values would drop lines with quotes.
_MIN_MARKERS, _MIN_MARKER_SHARE, _MIN_MARKER_MAJORITY = 2, 0.3, 3


class LanguageIdentifier:
    """Judges which of two languages a line is in. A language is its index, 0 or 1.

    Attributes:
        counts: The count of each lower-cased word in each language's sample.
        overlap: How far the two languages' word frequencies agree, from 0 to 1.
    """

    def __init__(self, samples: Sequence[Sequence[str]]) -> None:
        """Learns from lines of each text. Up to about half may be in the other language."""
        self._is_spaced = not any(map(_is_mostly_unspaced, samples))
        first, second = ([_with_letters(self._words(line)) for line in lines] for lines in samples)
        evidence = _evidence_for_second(_count(first), _count(second))
        self.counts = [
            _count(words for words in first if _mean(words, evidence) < _SUSPECT_EVIDENCE),
            _count(words for words in second if -_mean(words, evidence) < _SUSPECT_EVIDENCE),
        ]
        self.overlap = _overlap(*self.counts)
        self._markers = [_markers(*self.counts), _markers(*reversed(self.counts))]

    @property
    def are_distinct(self) -> bool:
        """Returns whether the languages differ enough for their markers to be trusted."""
        return self.overlap < _MAX_OVERLAP and all(self._markers)

    def is_foreign(self, line: str, language: int) -> bool:
        """Returns whether a line from the text of `language` is clearly in the other language.

        A line that mixes both languages is not foreign.
        """
        words = self._words(line)
        foreign = self._count_markers(words, 1 - language)
        if foreign < max(_MIN_MARKERS, _MIN_MARKER_SHARE * len(words)):
            return False
        return foreign > _MIN_MARKER_MAJORITY * self._count_markers(words, language)

    def likelier_language(self, line: str) -> int | None:
        """Returns the language that has more markers in `line`, or None for a tie."""
        words = self._words(line)
        first, second = self._count_markers(words, 0), self._count_markers(words, 1)
        return None if first == second else int(second > first)

    def _words(self, line: str) -> list[str]:
        line = line.lower()
        return line.split() if self._is_spaced else _CHARACTER_OR_WORD.findall(line)

    def _count_markers(self, words: list[str], language: int) -> int:
        return sum(map(self._markers[language].__contains__, words))


def _is_mostly_unspaced(lines: Sequence[str]) -> bool:
    """Returns whether most lines start in a script that is written without spaces."""
    return 2 * sum(bool(_UNSPACED.search(line, endpos=20)) for line in lines) > len(lines)


def _with_letters(words: list[str]) -> list[str]:
    """Returns the words that contain a letter, since numbers and symbols show no language."""
    return [word for word in words if word.isalpha() or any(map(str.isalpha, word))]


def _count(lines: Iterable[list[str]]) -> Counter[str]:
    return Counter(itertools.chain.from_iterable(lines))


def _mean(words: list[str], evidence: dict[str, float]) -> float:
    """Returns the mean evidence of `words`. A word without any counts as 0."""
    return sum(evidence.get(word, 0.0) for word in words) / max(1, len(words))


def _evidence_for_second(first: Counter[str], second: Counter[str]) -> dict[str, float]:
    """Returns the log-ratio of each common word's frequency in `second` to that in `first`."""
    size_correction = math.log((first.total() + 1) / (second.total() + 1))
    evidence = {}
    for word, count in (first + second).items():
        if count >= _MIN_COUNT:
            log_ratio = math.log((second[word] + 0.5) / (first[word] + 0.5)) + size_correction
            evidence[word] = max(-_MAX_EVIDENCE, min(_MAX_EVIDENCE, log_ratio))
    return evidence


def _overlap(first: Counter[str], second: Counter[str]) -> float:
    """Returns how far the frequencies of the two texts' common words agree, from 0 to 1."""
    shares = []
    for counts in (first, second):
        common = {word: count for word, count in counts.items() if count >= _MIN_COUNT}
        total = sum(common.values())
        shares.append({word: count / total for word, count in common.items()})
    return sum(min(share, shares[1].get(word, 0)) for word, share in shares[0].items())


def _markers(counts: Counter[str], other: Counter[str]) -> frozenset[str]:
    """Returns the words that are far more frequent in `counts` than in `other`."""
    factor = _MARKER_RATIO * counts.total() / max(1, other.total())
    return frozenset(
        word
        for word, count in counts.items()
        if count >= max(_MIN_COUNT, factor * (other[word] + 0.5))
    )
