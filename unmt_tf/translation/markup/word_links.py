"""Which token of a translation comes from which of its source, by the lexicons and by position.

It asks nothing of the model, so it works with every back end.
"""

import bisect
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from data_prep.common.direction import Direction
from data_prep.tokenization.tokens import GLUE, PROTECTED
from data_prep.vocabulary.pipeline import TextPipeline

_STEM_LETTERS = 4


class TokenLink(NamedTuple):
    source: int
    output: int
    is_certain: bool  # False for a guess from the positions alone


def is_word(token: str) -> bool:
    """Or a number or a protected span: anything but punctuation."""
    return PROTECTED in token or any(map(str.isalnum, token))


def link_words(
    source: Sequence[str], output: Sequence[str], pipeline: TextPipeline, direction: Direction
) -> list[TokenLink]:
    """Competitive linking: each token has at most one link, and the likeliest come first."""
    forwards, backwards = (pipeline.lexicons[language] for language in direction)
    by_form: dict[str, list[int]] = defaultdict(list)
    by_translation: dict[str, list[int]] = defaultdict(list)
    for position, token in enumerate(output):
        by_form[_bare(token)].append(position)
        by_translation[_bare(backwards.translate(token.lower()))].append(position)
    by_stem: dict[str, list[int]] = defaultdict(list)
    for form, positions in by_form.items():
        if form.isalpha() and len(form) >= _STEM_LETTERS:
            by_stem[form[:_STEM_LETTERS]] += positions

    candidates = []
    for i, token in enumerate(source):
        form, translation = _bare(token), _bare(forwards.translate(token.lower()))
        same = by_form.get(translation, []) + by_translation.get(form, []) + by_form.get(form, [])
        for penalty, positions in enumerate([same, by_stem.get(translation[:_STEM_LETTERS], [])]):
            candidates += [
                (penalty + abs((i + 0.5) / len(source) - (j + 0.5) / len(output)), i, j)
                for j in positions
            ]
    certain = _compete(candidates)
    guessed = _compete(_guesses(source, output, certain))
    return sorted(TokenLink(i, j, i in certain) for i, j in (certain | guessed).items())


def _bare(token: str) -> str:
    return token.strip(GLUE).lower()


def _compete(candidates: list[tuple[float, int, int]]) -> dict[int, int]:
    links: dict[int, int] = {}
    taken = set()
    for _, i, j in sorted(candidates):
        if i not in links and j not in taken:
            links[i] = j
            taken.add(j)
    return links


def _guesses(
    source: Sequence[str], output: Sequence[str], certain: dict[int, int]
) -> list[tuple[float, int, int]]:
    """Pairs of tokens that are left over, by how far they are from where their neighbours point."""
    anchors = [(-1, -1), *sorted(certain.items()), (len(source), len(output))]
    free = [(j, is_word(output[j])) for j in sorted(set(range(len(output))) - {*certain.values()})]
    candidates = []
    for i, token in enumerate(source):
        if i not in certain:
            following = bisect.bisect(anchors, (i, 0))
            (left, left_j), (right, right_j) = anchors[following - 1], anchors[following]
            expected = left_j + (right_j - left_j) * (i - left) / (right - left)
            wants_word = is_word(token)
            candidates += [(abs(j - expected), i, j) for j, word in free if word == wants_word]
    return candidates
