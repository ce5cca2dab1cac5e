"""Links the content words that the aligner has left over, by elimination.

The aligner needs several uses of a word to trust it, and gives a compound only one of its parts.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from data_prep.common.direction import BOTH_DIRECTIONS

_MIN_DICE = 0.6  # of two leftover words. A lower limit links more, and more that only co-occur.
_MIN_COMPOUND_LETTERS = 10


class LinkedPair(NamedTuple):
    """Each side's lower-case tokens, and for each token the positions that it is linked to."""

    words: Sequence[list[str]]
    links: Sequence[list[list[int]]]

    @classmethod
    def of_masks(cls, words: Sequence[list[str]], masks: Sequence[int]) -> "LinkedPair":
        """Returns the pair whose second side has these `Aligned.masks`."""
        pair = cls(words, [[[] for _ in side] for side in words])
        for position, mask in enumerate(masks):
            while mask:
                pair.link((mask & -mask).bit_length() - 1, position)
                mask &= mask - 1
        return pair

    def link(self, first: int, second: int) -> None:
        """Links a position of the first side to one of the second."""
        self.links[0][first].append(second)
        self.links[1][second].append(first)


def link_leftovers(
    pairs: Sequence[LinkedPair],
    function_words: Sequence[Container[str]],
    stem_of: Callable[[str], str],
) -> None:
    """Adds links to the pairs.

    Two words are linked if they are the only ones left in their pair, or are mostly left together.
    A word that is still left then joins its neighbour, if that translates a long word.
    """

    def leftovers(pair: LinkedPair, side: int) -> list[tuple[int, str]]:
        return [
            (position, stem_of(word))
            for position, word in enumerate(pair.words[side])
            if not pair.links[side][position]
            and word.isalpha()
            and word not in function_words[side]
        ]

    left = [[leftovers(pair, side) for side in (0, 1)] for pair in pairs]
    alone = [Counter(stem for sides in left for _, stem in sides[side]) for side in (0, 1)]
    together = Counter((s, t) for sides in left for (_, s), (_, t) in itertools.product(*sides))
    for pair, sides in zip(pairs, left, strict=True):
        candidates = [
            (2 * together[s, t] / (alone[0][s] + alone[1][t]), i, j)
            for (i, s), (j, t) in itertools.product(*sides)
            if together[s, t] > 1
        ]
        for dice, i, j in sorted(candidates, reverse=True):
            if dice >= _MIN_DICE and not pair.links[0][i] and not pair.links[1][j]:
                pair.link(i, j)
        sides = [leftovers(pair, side) for side in (0, 1)]
        if len(sides[0]) == len(sides[1]) == 1:
            pair.link(sides[0][0][0], sides[1][0][0])
            continue
        for own, _ in BOTH_DIRECTIONS:
            for position, _ in sides[own]:
                _join_compound(pair, own, position)


def _join_compound(pair: LinkedPair, side: int, position: int) -> None:
    links, others = pair.links[side], pair.words[1 - side]
    for neighbour in (position + 1, position - 1):
        partners = links[neighbour] if 0 <= neighbour < len(links) else []
        if len(partners) == 1 and len(others[partners[0]]) >= _MIN_COMPOUND_LETTERS:
            pair.link(*((partners[0], position) if side else (position, partners[0])))
            return
