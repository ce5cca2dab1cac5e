"""Telling a pair's two languages apart, by what their own texts show. It needs no outside model."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

import regex

from data_prep.cleaning.findings import Finding
from data_prep.tokenization.tokens import UNSPACED

_UNSPACED = regex.compile(f"[{UNSPACED}]")
_CHARACTER_OR_WORD = regex.compile(rf"[{UNSPACED}]|[^ {UNSPACED}]+")
_MIN_COUNT = 5  # of a word that says anything about a language
_MAX_EVIDENCE = 3.0  # of one word, as a log-ratio
_SUSPECT = 0.2  # mean evidence of a line's words for the other language
_MARKER_RATIO = 10
_MAX_LIKENESS = 0.4
# What shows a line to be in the other language
_MIN_MARKERS, _MIN_MARKED_SHARE, _MARKERS_TO_ONE = 2, 0.3, 3


class LanguageIdentifier:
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


# A label can be anything, so these only warn. One known label is enough to show a swap.
_COMMON_WORDS = {
    "ar": "في من على أن إلى",
    "cs": "se na je že v",
    "de": "der die und das nicht ist",
    "en": "the and of to is with",
    "es": "el la los que y del",
    "fr": "le les et est une des",
    "hi": "के है में की और",
    "hu": "az és hogy nem egy",
    "it": "il di che e non per",
    "nl": "het een van en niet",
    "pl": "się nie i w że",
    "pt": "o que e do não uma",
    "ro": "și în să pe cu",
    "ru": "и в не что на",
    "sv": "och att det som är",
    "tr": "bir ve bu için ile",
    "zh": "的 了 是 不 在",
}
_MIN_SHARE = 0.04  # of a text, that its language's common words make up
_TO_ONE = 4
_MIN_LINES = 5  # for a refusal


def find_swapped_labels(labels: Sequence[str], languages: LanguageIdentifier) -> Iterator[Finding]:
    for index, label in enumerate(labels):
        words = _COMMON_WORDS.get(label.lower().partition("_")[0], "").split()
        shares = [sum(c[word] for word in words) / max(1, c.total()) for c in languages.counts]
        if shares[1 - index] > max(_MIN_SHARE, _TO_ONE * shares[index]):
            message = (
                f"the text given as {labels[1 - index]} has the common words of {label}, and that "
                f"given as {label} lacks them: the --mono labels seem swapped"
            )
            yield Finding("swapped_labels", "warning", message)
            return


def find_swapped_set(
    split: str, lines: Mapping[str, Sequence[str]], languages: LanguageIdentifier, may_refuse: bool
) -> Iterator[Finding]:
    """`lines` has a dev or test set by label, in the order of `languages`."""
    labels, astray = list(lines), {}
    for index, label in enumerate(labels):
        votes = Counter(map(languages.likelier, lines[label]))
        if votes[1 - index] > _TO_ONE * votes[index]:
            astray[label] = votes[1 - index]
    if len(astray) == len(labels):
        is_sure = languages.are_distinct and min(astray.values()) >= _MIN_LINES
        message = (
            f"each --{split} file is in the language of the other label's --mono text: swap the "
            f"labels of --{split} or of --mono"
        )
        if is_sure and may_refuse:
            yield Finding("swapped_set", "error", f"{message}, or set data.clean=false")
        else:
            yield Finding("swapped_set", "warning", message)
    elif astray and languages.are_distinct:
        (label,) = astray
        message = f"--{split} {label}=FILE seems to be in the other language: check that file"
        yield Finding("swapped_set", "warning", message, label, astray[label])
