"""Learns suffixes from word counts, and cuts them off the rarer words of an inflected language.

A stem then collects the contexts of all its forms, and an unseen form splits into parts that the
model knows. The words that take a suffix are called its hosts.
"""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from data_prep.tokenization.tokens import GLUE

# A language is highly inflected if its commonest words leave this share of the text uncovered.
_COMMON_WORDS, _MIN_UNCOVERED = 5000, 0.22
# Looser limits leave fewer rare words, but make more wrong cuts and longer sentences.
_UNCUT_SHARE = 6e-5  # A word that makes up this share of the text is common enough to stay uncut.
_MAX_SUFFIXES = 160
_MIN_HOSTS = 60
_MAX_SUFFIX_LETTERS = 6
_MIN_STEM_LETTERS = 3
_MIN_STEM_COUNT = 10  # A rarer stem is not evidence for a suffix.
_MIN_COUNT = 2  # Rarer words are not stored.
_MAX_CUTS = 2
# A cut is made if the stem's log count exceeds the word's by _CUT_COST. The cost is higher for the
# shortest stems, and for a suffix with fewer than _MANY_HOSTS hosts.
_CUT_COST, _SHORT_STEM_COST = 0.1, 1.5
_MANY_HOSTS, _RARITY_WEIGHT = 1000, 0.5


class _Analysis(NamedTuple):
    """A word as a stem and suffixes. The score is the stem's log count minus the cuts' costs."""

    score: float
    parts: list[str]


@dataclass(frozen=True)
class Suffixes:
    """The suffixes of one language. All fields are empty for a language with little inflection.

    Attributes:
        hosts: How many different words take each suffix.
        counts: How often each word occurs, listed under its commonest capitalisation.
        whole_count: A word that occurs at least this often is never cut.
    """

    hosts: dict[str, int] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    whole_count: int = 0

    @classmethod
    def learn(cls, cased_counts: Mapping[str, int]) -> "Suffixes":
        """Returns the suffixes that a text shows, given its word counts with capitals kept."""
        counts = _by_commonest_casing(cased_counts)
        total = counts.total()
        uncovered = sum(count for _, count in counts.most_common()[_COMMON_WORDS:])
        if uncovered < _MIN_UNCOVERED * total:
            return cls()
        repeated = {word: count for word, count in counts.items() if count >= _MIN_COUNT}
        hosts = Counter(
            suffix
            for word, count in repeated.items()
            for stem, suffix in _cuts(word, _MIN_STEM_LETTERS + 1)
            if _stem_count(stem, repeated) >= max(count, _MIN_STEM_COUNT)
        )
        productive = {
            suffix: count
            for suffix, count in hosts.most_common(_MAX_SUFFIXES)
            if count >= _MIN_HOSTS
        }
        return cls(productive, repeated, math.ceil(_UNCUT_SHARE * total))

    def split(self, word: str) -> list[str]:
        """Returns the word's stem and then its suffixes, with GLUE. An unknown stem is not cut."""
        if not self.hosts or not word.isalpha():
            return [word]
        usual = next((form for form in (word.lower(), word.title()) if form in self.counts), word)
        if len(usual) != len(word):  # Changing the case changed the length, as it does for "İ".
            return [word]
        parts, start = [], 0
        for part in self._best_analysis(usual, _MAX_CUTS).parts:
            parts.append(GLUE * bool(start) + word[start : start + len(part)])
            start += len(part)
        return parts

    def _best_analysis(self, word: str, cuts_left: int) -> _Analysis:
        """Returns the highest-scoring way to cut at most `cuts_left` suffixes off the word."""
        is_stem = cuts_left < _MAX_CUTS
        count = _stem_count(word, self.counts) if is_stem else self.counts.get(word, 0)
        best = _Analysis(math.log(count) if count else -math.inf, [word])
        if count >= self.whole_count or not cuts_left:
            return best
        for stem, suffix in _cuts(word, _MIN_STEM_LETTERS):
            # One more letter can make another name: "Martina" is not a form of "Martin".
            if suffix in self.hosts and (len(suffix) > 1 or word.islower()):
                score, parts = self._best_analysis(stem, cuts_left - 1)
                score -= self._cost(stem, suffix)
                if score > best.score:
                    best = _Analysis(score, [*parts, suffix])
        return best

    def _cost(self, stem: str, suffix: str) -> float:
        """Returns the gain in log count that this cut needs to be worth making."""
        rarity = max(0, math.log(_MANY_HOSTS / self.hosts[suffix]))
        cost = _CUT_COST + _RARITY_WEIGHT * rarity
        return cost + _SHORT_STEM_COST if len(stem) == _MIN_STEM_LETTERS else cost


def _by_commonest_casing(cased_counts: Mapping[str, int]) -> Counter[str]:
    """Returns the counts with all capitalisations of a word added up under the commonest one."""
    usual: dict[str, str] = {}
    counts = Counter[str]()
    for word, count in Counter(cased_counts).most_common():
        counts[usual.setdefault(word.lower(), word)] += count
    return counts


def _cuts(word: str, min_stem: int) -> Iterator[tuple[str, str]]:
    """Yields each (stem, suffix) of the word whose stem has at least `min_stem` letters."""
    for cut in range(max(min_stem, len(word) - _MAX_SUFFIX_LETTERS), len(word)):
        yield word[:cut], word[cut:]


def _stem_count(stem: str, counts: Mapping[str, int]) -> int:
    """Returns the stem's count, allowing for an accent that a suffix put on its last letter."""
    unaccented = stem[:-1] + unicodedata.normalize("NFD", stem[-1])[0]
    return max(counts.get(stem, 0), counts.get(unaccented, 0))
