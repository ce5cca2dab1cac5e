"""Encodes a word-aligned sentence pair as model ids, with the same placeholders on both sides."""

from collections.abc import Sequence
from typing import NamedTuple

# A word's id or, if the model does not know the word, the range of placeholder ids for its kind.
Word = int | range


class EncodedPair(NamedTuple):
    """A sentence pair as the model's ids."""

    source: list[int]
    target: list[int]


def encode_pair(
    source: Sequence[Word],
    target: Sequence[Word],
    links: Sequence[tuple[int, int]],
    first_placeholder: int,
) -> EncodedPair | None:
    """Returns the pair as ids, or None if the model could not learn from it.

    `links` are (source position, target position). A word that the model does not know shares a
    placeholder with one word that it is linked to, and placeholders are numbered from
    `first_placeholder` on. An unknown source word without such a partner is left out. An unknown
    target word without one could not be predicted, so the result is then None.
    """
    source, target = list(source), list(target)
    partner: dict[
        int, int
    ] = {}  # The target position that shares each source position's placeholder.

    def unknown_words(link: tuple[int, int]) -> int:
        """Returns how many of a link's two words the model does not know."""
        return isinstance(source[link[0]], range) + isinstance(target[link[1]], range)

    # Links between two unknown words come first, then links with one.
    for i, j in sorted(filter(unknown_words, links), key=unknown_words, reverse=True):
        if i not in partner and j not in partner.values():
            partner[i] = j

    for number, (i, j) in enumerate(sorted(partner.items()), first_placeholder):
        kind = next(word for word in (source[i], target[j]) if isinstance(word, range))
        source[i] = target[j] = kind[number % len(kind)]
    source_ids, target_ids = ([w for w in side if isinstance(w, int)] for side in (source, target))
    if not source_ids or len(target_ids) < len(target):
        return None
    return EncodedPair(source_ids, target_ids)
