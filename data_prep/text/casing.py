"""Frequent-casing: models see lower case, and each word gets its commonest form back."""

import itertools
from collections import Counter
from dataclasses import dataclass

from data_prep.text.tokens import GLUE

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
