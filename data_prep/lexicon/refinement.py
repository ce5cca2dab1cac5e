"""A sharper lexicon from a rough one: two words match if the same company is surprisingly common
around both.

Co-occurrence matching compares raw counts of stems over one-to-one pairs, which finds a start from
nothing. With a start in hand, chance can be divided out, and the forms of a stem told apart.
"""

import dataclasses

import numpy as np
from scipy import sparse

from data_prep.lexicon.cooccurrence import count_following
from data_prep.lexicon.similarity import csls, normalise, unit
from data_prep.lexicon.spelling import spelling_similarity
from data_prep.lexicon.transport import transport_plan
from data_prep.lexicon.word_by_word import Side
from data_prep.lexicon.words import Stems
from data_prep.options import LexiconOptions
from data_prep.store import Floats, Ints
from data_prep.text.glossary import stem_of

_MOST_WORDS, CONTEXTS = 8000, 1500
NEAR, _LINE = 3, 40  # words
_VECTORS = 0.15  # weight of the cosine of fastText's vectors
_RARE = 50  # occurrences
_LIKELY = 0.02  # the least chance of a translation that a context is given
_FIRMNESS = 1.0  # of the plan's frequencies


def company(side: Side, window: int) -> list[sparse.csr_array]:
    """Counts of each word's neighbours: just after, just before, in the window and in the line."""
    near, *wide = (
        sparse.csr_array(count_following(side.words, side.stems, n)) for n in (NEAR, window, _LINE)
    )
    return [near, near.T.tocsr(), *(each + each.T for each in wide)]


def surprise(counts: Floats) -> Floats:
    """Pointwise mutual information. Adding 1 keeps it near 0 for want of evidence."""
    expected = counts.sum(axis=1, keepdims=True) * (counts.sum(axis=0) / max(1, counts.sum()))
    return normalise(np.log((counts + 1) / (expected + 1)))


def profiles(counts: list[sparse.csr_array], stems: list[str]) -> Floats:
    """A word's surprises, plus those of all words with its stem: rare forms need them."""
    stem = np.unique(stems, return_inverse=True)[1]
    pool = _membership(stem).T
    return unit(
        np.hstack([surprise(c.toarray()) + surprise((pool @ c).toarray())[stem] for c in counts])
    )


def translations(matched: Floats) -> sparse.csr_array:
    """The chance of each column given its row, where that is worth a mention."""
    chance = matched / np.maximum(matched.sum(axis=1, keepdims=True), 1e-300)
    return sparse.csr_array(chance * (chance > _LIKELY), dtype=np.float32)


def _membership(groups: Ints) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(groups), np.float32), (np.arange(len(groups)), groups)))


def _by_word(side: Side, size: int) -> Side:
    size = min(side.words.known, 2 * size, _MOST_WORDS)
    return dataclasses.replace(side, stems=Stems(side.words, side.stems.letters, size, whole=True))


def refine(rough: list[Side], plan: Floats, options: LexiconOptions) -> tuple[list[Side], Floats]:
    """Sides of whole words, and their plan. The first side's contexts are the ones translated."""
    first, second = sides = [_by_word(side, options.size) for side in rough]
    names, counts = [s.stems.names for s in sides], [s.stems.counts for s in sides]
    stems = [[stem_of(word, options.stem) for word in own] for own in names]
    likeness = _VECTORS * first.vectors[: len(names[0])] @ second.vectors[: len(names[1])].T
    # Common words have evidence enough, and spelling would only pair "blanc" with "black".
    rarity = np.minimum(1, _RARE / np.minimum.outer(*counts), dtype=np.float32) ** 0.5
    likeness += options.spelling * rarity * spelling_similarity(*names)
    own = company(first, options.window)
    other = profiles([each[:, :CONTEXTS] for each in company(second, options.window)], stems[1])

    rows, columns = (old.stems.of_word[: len(n)] for old, n in zip(rough, names, strict=True))
    matched = np.pad(plan[:-1, :-1], (0, 1))[rows][:, columns]
    matched *= counts[1] / np.bincount(columns, counts[1])[columns]
    for _ in range(options.refinements):
        translate = translations(matched)[:, :CONTEXTS]
        scores = csls(profiles([each @ translate for each in own], stems[0]) @ other.T + likeness)
        settings = options.temperature, options.unmatched, _FIRMNESS
        plan = transport_plan(scores, counts[0], counts[1], *settings)
        matched = plan[:-1, :-1]
    return sides, plan
