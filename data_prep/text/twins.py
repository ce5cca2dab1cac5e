"""A word's capitalised twin is a word of its own.

A word has one if both its casings are common inside sentences, as "Sie" and "sie" are, or if it
often opens a sentence as a clause of its own, as "No" does in "No, not now."
"""

from collections.abc import Mapping, Sequence

from data_prep.text.casing import capitalised


def is_mark(token: str) -> bool:
    return not any(map(str.isalnum, token))


def twin_at(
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
