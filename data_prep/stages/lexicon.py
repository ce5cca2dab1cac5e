"""The two ways to a lexicon, and with it to one space for both languages' word vectors."""

from collections.abc import Sequence

import numpy as np

from data_prep.lexicon import cooccurrence
from data_prep.lexicon.phrase_table import PhraseTable
from data_prep.lexicon.phrases import phrase_tables
from data_prep.lexicon.refinement import refine
from data_prep.lexicon.similarity import csls, mutual_pairs, unit
from data_prep.lexicon.vecmap import identical_strings, vecmap
from data_prep.lexicon.vectors import procrustes
from data_prep.lexicon.word_by_word import Side
from data_prep.lexicon.words import Stems, Words, richer_language
from data_prep.options import LexiconOptions
from data_prep.stages.cache import Notices
from data_prep.store import Floats, Ints

_SCORED = 4000  # words with a score for every pair; rarer ones go by their nearest neighbour
_FEWEST_IDENTICAL, _LEAST_AGREEMENT = 30, 0.2

# Each language's side, and the CSLS of the first one's stems against the second's.
Lexicon = tuple[list[Side], Floats]


def by_cooccurrence(
    words: list[Words], vectors: Sequence[Floats], options: LexiconOptions, notices: Notices
) -> Lexicon:
    richer = richer_language(*words)
    stems = [Stems(words[i], options.stem * (i == richer), options.size) for i in (0, 1)]
    matching = cooccurrence.match(words, stems, options.window, options.spelling)
    stability = f"{matching.stability:.0%} of its pairs are stable"
    notices.choices.append(f"The clearest lexicon starts from {matching.start}; {stability}")
    if matching.stability < cooccurrence.LEAST_STABILITY:
        notices.caveats.append(
            f"the start looks failed (only {stability}), so expect wrong words: give more text, "
            "on the same topics in both languages, or try another lexicon.stem"
        )
    (x, z), (rows, columns) = vectors, mutual_pairs(matching.scores)
    x = x @ procrustes(x[stems[0].commonest_word[rows]], z[stems[1].commonest_word[columns]])
    return [Side(words[0], stems[0], x), Side(words[1], stems[1], z)], matching.scores


def sharpened(
    sides: list[Side], plan: Floats, options: LexiconOptions
) -> tuple[list[Side], Floats, list[PhraseTable]]:
    """Refines the plan, and finds phrases, if the options ask for them."""
    # The richer language's contexts are the ones translated, so that its forms pool their counts.
    flip = richer_language(sides[0].words, sides[1].words)
    order, tables = slice(None, None, -1 if flip else 1), [PhraseTable()] * 2
    sides, plan = sides[order], plan.T if flip else plan
    if options.refinements:
        sides, plan = refine(sides, plan, options)
    if options.phrases:
        tables = phrase_tables(sides, plan, options)
    return sides[order], plan.T if flip else plan, tables[order]


def by_vecmap(
    words: list[Words], vectors: Sequence[Floats], options: LexiconOptions, notices: Notices
) -> Lexicon:
    present = [np.flatnonzero(each.any(axis=1)) for each in vectors]
    forms = [[own.forms[i] for i in rows] for own, rows in zip(words, present, strict=True)]
    seed = identical_strings(*forms) if options.method == "vecmap_identical" else None
    size = min(options.size, *(own.known for own in words))
    mapped = vecmap(vectors[0][present[0]], vectors[1][present[1]], size, seed)
    sides = []
    for own, old, rows, new in zip(words, vectors, present, mapped, strict=True):
        sides.append(Side(own, Stems(own, 0, min(size, _SCORED)), np.zeros_like(old)))
        sides[-1].vectors[rows] = unit(new)
    x, z = (side.vectors[: len(side.stems.names)] for side in sides)
    scores = csls(x @ z.T)
    _check_identical(sides, scores.argmax(axis=1), notices)
    return sides, scores


def _check_identical(sides: Sequence[Side], best: Ints, notices: Notices) -> None:
    """Words spelled alike are mostly names and loans, which a working mapping pairs up."""
    first, second = (side.stems.names for side in sides)
    shared = set(first) & set(second)
    found = [second[best[row]] == word for row, word in enumerate(first) if word in shared]
    if len(found) >= _FEWEST_IDENTICAL:
        share = f"{np.mean(found):.0%} of the {len(found)} words that both languages have"
        notices.choices.append(f"VecMap pairs up {share}")
        if np.mean(found) < _LEAST_AGREEMENT:
            notices.caveats.append(
                f"the start looks failed (VecMap pairs up only {share}), so expect wrong words: "
                "give more text, or try lexicon.method=cooccurrence"
            )
