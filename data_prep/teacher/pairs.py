"""A word-aligned sentence pair as a model's ids, with the same placeholders on both sides."""

from collections.abc import Sequence
from typing import NamedTuple

from data_prep.text.symbols import FIRST_PLACEHOLDER, PLACEHOLDERS

Word = Sequence[int]  # its subword ids; none if the model does not know it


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
    partner: dict[int, int] = {}  # of a source position

    def unknown_words(link: tuple[int, int]) -> int:
        return [len(source[link[0]]), len(target[link[1]])].count(0)

    for i, j in sorted(filter(unknown_words, links), key=unknown_words, reverse=True):
        if i not in partner and j not in partner.values():
            partner[i] = j

    placeholder_of_target: dict[int, int] = {}
    source_ids: list[int] = []
    for i, word in enumerate(source):
        if i in partner:
            number = first_placeholder + len(placeholder_of_target)
            placeholder_of_target[partner[i]] = FIRST_PLACEHOLDER + number % PLACEHOLDERS
            word = [placeholder_of_target[partner[i]]]
        source_ids += word
    target_ids: list[int] = []
    for j, word in enumerate(target):
        if j in placeholder_of_target:
            word = [placeholder_of_target[j]]
        if not word:
            return None
        target_ids += word
    return EncodedPair(source_ids, target_ids) if source_ids else None
