"""A word-aligned sentence pair as a model's ids, with the same placeholders on both sides."""

from collections.abc import Sequence
from typing import NamedTuple

Word = int | range  # its id; or, if the model does not know it, the placeholders of its kind


class EncodedPair(NamedTuple):
    source: list[int]
    target: list[int]


def encode_pair(
    source: Sequence[Word],
    target: Sequence[Word],
    links: Sequence[tuple[int, int]],
    first_placeholder: int,
) -> EncodedPair | None:
    """`links` are (source position, target position).

    A word that the model does not know shares a placeholder with one word that it is linked to.
    An unknown source word with no such partner is left out. An unknown target word with none could
    not be predicted, so there is no pair.
    """
    source, target = list(source), list(target)
    partner: dict[int, int] = {}  # of a source position

    def unknown_words(link: tuple[int, int]) -> int:
        return isinstance(source[link[0]], range) + isinstance(target[link[1]], range)

    for i, j in sorted(filter(unknown_words, links), key=unknown_words, reverse=True):
        if i not in partner and j not in partner.values():
            partner[i] = j

    for number, (i, j) in enumerate(sorted(partner.items()), first_placeholder):
        kind = next(word for word in (source[i], target[j]) if isinstance(word, range))
        source[i] = target[j] = kind[number % len(kind)]
    source_ids, target_ids = ([w for w in side if isinstance(w, int)] for side in (source, target))
    is_whole = len(target_ids) == len(target)
    return EncodedPair(source_ids, target_ids) if source_ids and is_whole else None
