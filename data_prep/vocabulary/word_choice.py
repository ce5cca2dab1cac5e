"""Chooses among each word's possible translations by their neighbours, to make a draft.

The lexicon's probabilities already reflect how common each translation is. So the target's text
only adds how much likelier two words are side by side than by chance, their pointwise mutual
information (PMI). `data_prep.lexicon.spelling.choice_tables` counts what this needs.
"""

import functools
import math
from collections.abc import Container, Sequence
from typing import NamedTuple, TypedDict

from data_prep.tokenization.tokens import once_per_token

Options = list[tuple[str, float]]  # translations with their scores

EDGE, NUMBER = "", "0"  # These stand for the start or end of a segment, and for every number.
_ENDING_LETTERS = 2
# How much each view of two neighbours counts, against 1 for the lexicon. Whole words know idioms,
# but also pull towards the text's topics. Classes know agreement, and first letters know elision.
_WEIGHTS = {"words": 0.45, "classes": 0.2, "initials": 0.4}
# This is added to a pair's count and to its expectation, so that rare pairs say little.
_PSEUDOCOUNT = 0.5
_CACHED_PAIRS = 200_000


class PairCounts(TypedDict):
    """How often two things follow each other in the target's text, and how common each one is."""

    pairs: dict[str, dict[str, int]]  # by the first and then the second, without the rarest pairs
    firsts: dict[str, int]
    seconds: dict[str, int]


class ChoiceTables(TypedDict):
    """What a `WordChooser` knows, as JSON data."""

    # For a source word, its translations with their log probabilities, the best first. For a phrase
    # of two words, its translations with their log odds against translating each word.
    options: dict[str, Options]
    function_words: list[str]  # These are classes of their own. Other words go by their endings.
    tokens: int  # the length of the target's text
    counts: dict[str, PairCounts]  # by the name of the view


class Choice(NamedTuple):
    """The translation of the word or phrase that starts at a position of the source."""

    position: int
    translation: str


class _WordCounts(NamedTuple):
    """One view's counts of a word."""

    weight: float  # of the view
    as_first: int
    as_second: int
    followers: dict[str, int]
    name: str  # under which other words list it among their followers


def views_of(word: str, function_words: Container[str]) -> dict[str, tuple[str, str]]:
    """Returns what each view sees of a lower-case word, as a pair's first and as its second."""
    if word[-1:].isdigit():
        word = NUMBER
    word_class = f" {word}" if word in function_words else word[-_ENDING_LETTERS:]
    return {
        "words": (word, word),
        "classes": (word_class, word_class),
        "initials": (word_class, word[:1]),
    }


class WordChooser:
    """Finds the best translation of a segment in the source's order, by the Viterbi algorithm."""

    def __init__(self, tables: ChoiceTables) -> None:
        self._tables, self._options = tables, tables["options"]
        self._function_words = frozenset(tables["function_words"])
        self._fit = functools.lru_cache(_CACHED_PAIRS)(self._information)
        self._counts_of = once_per_token(self._look_up_counts)

    def choose(self, words: Sequence[str], defaults: Sequence[str]) -> list[Choice]:
        """Returns the choices that translate the lower-case `words`.

        `defaults` has the lexicon's translation of each word. A word keeps it if it has no options,
        or if its best option is another one, as when the user's dictionary has overruled it.
        """
        # For each position, the best score and choices so far, by the last word that they write.
        paths: list[dict[str, tuple[float, tuple[Choice, ...]]]] = [{} for _ in [*words, EDGE]]
        paths[0][EDGE] = 0.0, ()
        for start in range(len(words)):
            steps = self._steps(words, defaults, start)
            # A step that every path takes cannot change their order, and so needs no score.
            is_forced = len(steps) == len(paths[start]) == 1 and not paths[start + 1]
            for end, translation, score in steps:
                written = translation.lower().split(" ")
                # The probability that one word becomes two already reflects how well those fit.
                if end - start > 1:
                    score += sum(map(self._fit, written, written[1:]))
                if is_forced:
                    [(total, choices)] = paths[start].values()
                else:
                    total, choices = max(
                        (so_far + score + self._fit(last, written[0]), choices)
                        for last, (so_far, choices) in paths[start].items()
                    )
                if total > paths[end].get(written[-1], (-math.inf,))[0]:
                    paths[end][written[-1]] = total, (*choices, Choice(start, translation))
        return list(max(paths[-1].values())[1])

    def _steps(
        self, words: Sequence[str], defaults: Sequence[str], start: int
    ) -> list[tuple[int, str, float]]:
        """Returns the end, the translation and the score of each option that begins at `start`."""
        default, options = defaults[start], self._options.get(words[start])
        steps = [(start + 1, default, 0.0)]
        if options and options[0][0] == default.lower():
            steps = [(start + 1, default, options[0][1])]
            steps += [(start + 1, translation, score) for translation, score in options[1:]]
        if start + 1 < len(words):
            phrase_options = self._options.get(" ".join(words[start : start + 2]), [])
            steps += [(start + 2, translation, score) for translation, score in phrase_options]
        return steps

    def _information(self, first: str, second: str) -> float:
        """Returns the weighted PMI of two words. A view that lacks either of them says nothing."""
        total = 0.0
        for one, other in zip(self._counts_of(first), self._counts_of(second), strict=True):
            expected = one.as_first * other.as_second / self._tables["tokens"]
            seen = one.followers.get(other.name, 0)
            total += one.weight * math.log((seen + _PSEUDOCOUNT) / (expected + _PSEUDOCOUNT))
        return total

    def _look_up_counts(self, word: str) -> list[_WordCounts]:
        """Returns what each view knows of a word."""
        found, views = [], views_of(word, self._function_words)
        for view, weight in _WEIGHTS.items():
            counts, (first, second) = self._tables["counts"][view], views[view]
            totals = counts["firsts"].get(first, 0), counts["seconds"].get(second, 0)
            found.append(_WordCounts(weight, *totals, counts["pairs"].get(first, {}), second))
        return found
