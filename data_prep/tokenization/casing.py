"""Frequent-casing: models see lower case, and each word gets its commonest form back."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from data_prep.tokenization.tokens import GLUE

_SENTENCE_ENDS = frozenset(".?!")
_COMMAS = frozenset([",", f"{GLUE},"])


def _has_case(token: str) -> bool:
    return token.lower() != token.upper()


def capitalised(word: str) -> str:
    return word[0].title() + word[1:]


@dataclass(frozen=True)
class Casing:
    forms: dict[str, str]  # lower case -> commonest form inside a sentence, where they differ
    openers: list[str]  # symbols that a capital usually follows

    def restore(self, tokens: list[str], capital_first: bool) -> list[str]:
        """Cases the lower-case tokens; those that already hold a capital stay as they are."""
        cased, capital = [], capital_first
        for token in tokens:
            form = self.forms.get(token, token)
            if token.strip(GLUE)[:1].isalnum():
                if capital and form.islower() and "." not in form:  # URLs keep their case.
                    form = capitalised(form)
                capital = False
            elif token in self.openers:
                capital = True
            cased.append(form)
        return cased


class CasingCounter:
    """Gathers what `Casing` needs in one pass over a corpus."""

    def __init__(self) -> None:
        self._inside: Counter[str] = Counter()
        self._after_symbol: Counter[tuple[str, str]] = Counter()

    def add(self, tokens: list[str]) -> None:
        inside = []
        for previous, token in itertools.pairwise(tokens):
            if previous[0].isalnum() or previous in _COMMAS:
                inside.append(token)
            elif token[0].isalpha():
                self._after_symbol[previous, token] += 1
        self._inside.update(inside)

    def casing(self, words: set[str]) -> Casing:
        """The casing of the lower-case `words`."""
        commonest: dict[str, str] = {}
        for form, _ in self._inside.most_common():
            commonest.setdefault(form.lower(), form)
        votes: Counter[str] = Counter()
        for (symbol, token), count in self._after_symbol.items():
            lower = token.lower()
            if _has_case(token) and commonest.get(lower) == lower:
                votes[symbol] += count if token != lower else -count
        # A corpus of single sentences never shows what follows a full stop.
        ends = {glue + end for end in _SENTENCE_ENDS for glue in ("", GLUE)}
        openers = {symbol for symbol, vote in votes.items() if vote > 0}
        return Casing(
            {lower: form for lower, form in commonest.items() if lower != form and lower in words},
            sorted(openers | (ends - votes.keys())),
        )


def is_mark(token: str) -> bool:
    return not any(map(str.isalnum, token))


def case_variant_at(
    tokens: Sequence[str], position: int, capital_tells: bool, rank_of: Mapping[str, int]
) -> str | None:
    """Which of two twins a token with a capital is, or None. `rank_of` has the commonest first.

    Where any word would have a capital, it is the commoner twin, unless it stands alone.
    """
    token = tokens[position]
    lower, twin = token.lower(), capitalised(token.lower())
    if lower in (token, twin) or twin not in rank_of:
        return None
    stands_alone = position == 0 and all(map(is_mark, tokens[1:2]))
    is_commoner = lower not in rank_of or rank_of[twin] < rank_of[lower]
    return twin if capital_tells or stands_alone or is_commoner else lower
