"""Aligns the tokens of a translation with those of its source, by the lexicons and by position.

It does not use the model's attention, so it works with every back end.
"""

import bisect
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from data_prep.common.direction import Direction
from data_prep.tokenization.tokens import GLUE, PROTECTED, once_per_token
from data_prep.vocabulary.pipeline import TextPipeline

# Words that share this many first letters match. Fewer would link more forms, and more wrong ones.
_STEM_LETTERS = 4
_Candidate = tuple[float, int, int]  # a cost, a source position and an output position


class TokenLink(NamedTuple):
    """The positions of a source token and of the output token that translates it."""

    source: int
    output: int
    is_certain: bool  # False for a guess from the positions alone


@once_per_token
def is_word(token: str) -> bool:
    """Returns whether the token is a word, a number or a protected span, and not punctuation."""
    return PROTECTED in token or any(map(str.isalnum, token))


def link_words(
    source: Sequence[str], output: Sequence[str], pipeline: TextPipeline, direction: Direction
) -> list[TokenLink]:
    """Returns the links between a segment's tokens and its translation's, in the source's order.

    This is competitive linking: the likeliest links are made first, and each token gets at most
    one. Tokens that the lexicons do not link are then linked by position.
    """
    certain = certain_links(source, output, pipeline, direction)
    guessed = _compete(_position_candidates(source, output, certain))
    return sorted(TokenLink(i, j, i in certain) for i, j in (certain | guessed).items())


def certain_links(
    source: Sequence[str], output: Sequence[str], pipeline: TextPipeline, direction: Direction
) -> dict[int, int]:
    """Returns an output position by source position, for the tokens that the lexicons link."""
    return _compete(_lexicon_candidates(source, output, pipeline, direction))


def _lexicon_candidates(
    source: Sequence[str], output: Sequence[str], pipeline: TextPipeline, direction: Direction
) -> list[_Candidate]:
    """Returns the pairs of tokens that are equal, or that either lexicon gives as translations.

    The cost is the distance between their relative positions, plus 1 if only the stems match.
    """
    forwards, backwards = (pipeline.lexicons[language] for language in direction)
    by_form: dict[str, list[int]] = defaultdict(list)
    by_translation: dict[str, list[int]] = defaultdict(list)
    by_stem: dict[str, list[int]] = defaultdict(list)
    for position, token in enumerate(output):
        form = _bare(token)
        by_form[form].append(position)
        if len(form) >= _STEM_LETTERS and form.isalpha():
            by_stem[form[:_STEM_LETTERS]].append(position)
        # A respelled word is found through the forward rules, and respelling it back is slow.
        if not backwards.letters or form in backwards.words:
            by_translation[backwards.bare_translation(token)].append(position)

    candidates = []
    length = len(output)
    for i, token in enumerate(source):
        form, translation = _bare(token), forwards.bare_translation(token)
        place = (i + 0.5) / len(source)
        same = {
            *by_form.get(translation, ()),
            *by_translation.get(form, ()),
            *by_form.get(form, ()),
        }
        for j in same:
            candidates.append((abs(place - (j + 0.5) / length), i, j))
        for j in by_stem.get(translation[:_STEM_LETTERS], ()):
            if j not in same:
                candidates.append((1 + abs(place - (j + 0.5) / length), i, j))
    return candidates


@once_per_token
def _bare(token: str) -> str:
    return token.strip(GLUE).lower()


def _compete(candidates: list[_Candidate]) -> dict[int, int]:
    """Returns an output position by source position, taking the cheapest free candidates first."""
    links: dict[int, int] = {}
    taken = set()
    for _, i, j in sorted(candidates):
        if i not in links and j not in taken:
            links[i] = j
            taken.add(j)
    return links


def _position_candidates(
    source: Sequence[str], output: Sequence[str], certain: dict[int, int]
) -> list[_Candidate]:
    """Returns the pairs of tokens that have no `certain` link, words and punctuation separately.

    The cost is the distance from the position that the nearest linked neighbours suggest.
    """
    anchors = [(-1, -1), *sorted(certain.items()), (len(source), len(output))]
    taken = set(certain.values())
    free = [(j, is_word(token)) for j, token in enumerate(output) if j not in taken]
    candidates = []
    for i, token in enumerate(source):
        if i not in certain:
            following = bisect.bisect(anchors, (i, 0))
            (left, left_j), (right, right_j) = anchors[following - 1], anchors[following]
            expected = left_j + (right_j - left_j) * (i - left) / (right - left)
            wants_word = is_word(token)
            candidates += [(abs(j - expected), i, j) for j, word in free if word == wants_word]
    return candidates
