"""RWTH's three kinds of token that are copied through, each with a placeholder of its own."""

import regex

from data_prep.text.symbols import FIRST_PLACEHOLDER

NUMBER, URL, UNKNOWN = range(FIRST_PLACEHOLDER, FIRST_PLACEHOLDER + 3)
_URL = regex.compile(r"\p{L}[.:].")
_NUMBER = regex.compile(r"\p{N}")


def category(token: str) -> int:
    if _URL.search(token):
        return URL
    if _NUMBER.search(token):
        return NUMBER
    return UNKNOWN
