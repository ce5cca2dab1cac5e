"""Endings, found by their counts and cut off the rarer words of a language with many forms.

A stem then has the contexts of all its forms, and an unseen form has parts that a model knows.
"""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from data_prep.tokenization.tokens import GLUE

# A language has many forms if its commonest words leave this share of the text uncovered.
_COMMON_WORDS, _MIN_UNCOVERED = 5000, 0.22
_WHOLE_SHARE = 6e-5  # of the text; a commoner word has contexts enough, and stays whole
_MAX_SUFFIXES, _MIN_HOSTS, _MAX_LETTERS = 160, 60, 6
_MIN_STEM, _MIN_STEM_COUNT, _MIN_COUNT = 3, 10, 2
_MAX_CUTS = 2
# A cut must raise the log count of the stem by this much; more for a rare suffix or a short stem.
_CUT_COST, _SHORT_STEM_COST = 0.1, 1.5
_MANY_HOSTS, _RARITY_WEIGHT = 1000, 0.5


class _Analysis(NamedTuple):
    score: float
    parts: list[str]


@dataclass(frozen=True)
class Suffixes:
    """Empty for a language with few forms."""

    hosts: dict[str, int] = field(default_factory=dict)  # how many words take each suffix
    counts: dict[str, int] = field(default_factory=dict)  # of words, in their commonest casing
    whole_count: int = 0  # from which a word is not cut

    @classmethod
    def learn(cls, cased_counts: Mapping[str, int]) -> "Suffixes":
        """From the counts of a text's words, as they are written."""
        counts = _by_commonest_casing(cased_counts)
        total = counts.total()
        if sum(count for _, count in counts.most_common()[_COMMON_WORDS:]) < _MIN_UNCOVERED * total:
            return cls()
        repeated = {word: count for word, count in counts.items() if count >= _MIN_COUNT}
        hosts = Counter(
            suffix
            for word, count in repeated.items()
            for stem, suffix in _cuts(word, _MIN_STEM + 1)
            if _stem_count(stem, repeated) >= max(count, _MIN_STEM_COUNT)
        )
        productive = {x: n for x, n in hosts.most_common(_MAX_SUFFIXES) if n >= _MIN_HOSTS}
        return cls(productive, repeated, math.ceil(_WHOLE_SHARE * total))

    def split(self, word: str) -> list[str]:
        """The stem, and then any suffixes with GLUE. A word with no known stem stays whole."""
        if not self.hosts or not word.isalpha():
            return [word]
        usual = next((form for form in (word.lower(), word.title()) if form in self.counts), word)
        if len(usual) != len(word):  # Positions in one would not be positions in the other.
            return [word]
        parts, start = [], 0
        for part in self._best(usual, _MAX_CUTS).parts:
            parts.append(GLUE * bool(start) + word[start : start + len(part)])
            start += len(part)
        return parts

    def _best(self, word: str, cuts_left: int) -> _Analysis:
        is_stem = cuts_left < _MAX_CUTS
        count = _stem_count(word, self.counts) if is_stem else self.counts.get(word, 0)
        best = _Analysis(math.log(count) if count else -math.inf, [word])
        if count >= self.whole_count or not cuts_left:
            return best
        for stem, suffix in _cuts(word, _MIN_STEM):
            # One letter more makes another name: "Martina" is no form of "Martin".
            if suffix in self.hosts and (len(suffix) > 1 or word.islower()):
                score, parts = self._best(stem, cuts_left - 1)
                score -= self._cost(stem, suffix)
                if score > best.score:
                    best = _Analysis(score, [*parts, suffix])
        return best

    def _cost(self, stem: str, suffix: str) -> float:
        rarity = max(0, math.log(_MANY_HOSTS / self.hosts[suffix]))
        cost = _CUT_COST + _RARITY_WEIGHT * rarity
        return cost + _SHORT_STEM_COST if len(stem) == _MIN_STEM else cost


def _by_commonest_casing(cased_counts: Mapping[str, int]) -> Counter[str]:
    usual: dict[str, str] = {}
    counts = Counter[str]()
    for word, count in Counter(cased_counts).most_common():
        counts[usual.setdefault(word.lower(), word)] += count
    return counts


def _cuts(word: str, min_stem: int) -> Iterator[tuple[str, str]]:
    for cut in range(max(min_stem, len(word) - _MAX_LETTERS), len(word)):
        yield word[:cut], word[cut:]


def _stem_count(stem: str, counts: Mapping[str, int]) -> int:
    """A suffix may put an accent on the last letter of its stem."""
    unaccented = stem[:-1] + unicodedata.normalize("NFD", stem[-1])[0]
    return max(counts.get(stem, 0), counts.get(unaccented, 0))
