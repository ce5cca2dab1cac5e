"""What must come out of a translation as it went in, and RWTH's three kinds of it."""

import regex

from data_prep.text.symbols import FIRST_SLOT

NUMBER, URL, UNKNOWN = range(FIRST_SLOT, FIRST_SLOT + 3)
_URL, _NUMBER = regex.compile(r"\p{L}[.:]."), regex.compile(r"\p{N}")


def category(token: str) -> int:
    """The slot of a token that is carried over."""
    return URL if _URL.search(token) else NUMBER if _NUMBER.search(token) else UNKNOWN
