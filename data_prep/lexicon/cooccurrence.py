"""Co-occurrence matching, after Wang, "Accessing Higher Dimensions for Unsupervised Word
Translation" (NeurIPS 2023): words that translate each other keep translated company."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from data_prep.lexicon.similarity import csls, mutual_pairs, normalise
from data_prep.lexicon.spelling import spelling_similarity
from data_prep.lexicon.words import Stems, Words
from data_prep.store import Floats, Ints

# Rounds over the n commonest stems: frequent ones are matched first, and anchor the rest.
_SLOW_OPENING = [100] * 6 + [200] * 6
_FIRST_ROUNDS = [500] * 12 + [1000] * 8
_LAST_ROUNDS = [2000] * 4 + [None] * 3
_FEWEST_SEEDS = 5
_SCORED = 500  # commonest stems
LEAST_CLARITY = 0.05  # docs/own-languages.md lists the corpora on either side of it

Pairs = tuple[Ints, Ints]


class Matching(NamedTuple):
    scores: Floats  # CSLS of the first language's stems (rows) against the second's
    start: str
    clarity: float  # A common stem's mean best CSLS, by contexts alone. It needs no dictionary.


def count_following(words: Words, stems: Stems, window: int) -> Floats:
    """[i, j]: how often stem j follows stem i in a line, weighted down linearly with distance."""
    size = len(stems.names) + 1
    counts = np.zeros(size * size)
    for ids, lengths in words.lines.blocks():
        stem, line = stems.of_word[ids], np.repeat(np.arange(len(lengths)), lengths)
        for distance in range(1, window + 1):
            cells = stem[:-distance] * size + stem[distance:]
            together = line[:-distance] == line[distance:]
            np.add.at(counts, cells[together], 1 - (distance - 1) / window)
    return counts.reshape(size, size)[:-1, :-1].astype(np.float32)


def _contexts(following: Floats) -> list[Floats]:
    """Each stem's right and left neighbours. Keeping the sides apart tells word classes apart."""
    sides = [normalise(np.sqrt(side, order="C")) for side in (following, following.T)]
    return [np.clip(side, *np.percentile(side, [1, 99]).astype(np.float32)) for side in sides]


def _seeds(x: list[Floats], z: list[Floats], spelling: Floats) -> dict[str, Pairs]:
    """First guesses at pairs of stems. Each kind fails on some languages."""
    n = min(_SCORED, *spelling.shape)
    first, second = (normalise(np.hstack([np.sort(s[:n, :n]) for s in each])) for each in (x, z))
    seeds = {"context profiles": mutual_pairs(csls(first @ second.T))}
    seeds["frequency ranks"] = np.arange(min(n, 50)), np.arange(min(n, 50))
    first, second = (np.log(np.arange(size, dtype=np.float32) + 10) for size in spelling.shape)
    alike = spelling * (np.abs(first[:, None] - second) < 1.2)
    rows, columns = mutual_pairs(alike)
    good = alike[rows, columns] >= 0.3
    if good.sum() >= _FEWEST_SEEDS:
        seeds["spelling"] = rows[good], columns[good]
    return seeds


def match(words: list[Words], stems: list[Stems], window: int, spelling_weight: float) -> Matching:
    """Tries several starts, and carries on with the one whose pairs stand out most."""
    x, z = (_contexts(count_following(*side, window)) for side in zip(words, stems, strict=True))
    spelling = spelling_similarity(stems[0].names, stems[1].names)

    def refine(start: str, pairs: Pairs, rounds: Sequence[int | None]) -> Matching:
        for n in rounds:
            first = normalise(np.hstack([side[:n].take(pairs[0], axis=1) for side in x]))
            second = normalise(np.hstack([side[:n].take(pairs[1], axis=1) for side in z]))
            cosine = first @ second.T
            scores = csls(cosine + spelling_weight * spelling[:n, :n])
            pairs = mutual_pairs(scores)
        return Matching(scores, start, float(csls(cosine)[:_SCORED].max(axis=1).mean()))

    tried = [
        refine(start, pairs, rounds)
        for start, pairs in _seeds(x, z, spelling * (spelling_weight > 0)).items()
        for rounds in (_FIRST_ROUNDS, _SLOW_OPENING + _FIRST_ROUNDS)
    ]
    best = max(tried, key=lambda each: each.clarity)
    return best._replace(scores=refine(best.start, mutual_pairs(best.scores), _LAST_ROUNDS).scores)
