"""Co-occurrence matching, after Wang, "Accessing Higher Dimensions for Unsupervised Word
Translation" (NeurIPS 2023): words that translate each other keep translated company."""

import numpy as np

from data_prep.lexicon.similarity import csls, mutual_pairs, normalise
from data_prep.lexicon.spelling import spelling_similarity
from data_prep.lexicon.words import Stems, Words
from data_prep.store import Floats, Ints

# Rounds over the n commonest stems: frequent ones are matched first, and anchor the rest.
_ROUNDS = [500] * 12 + [1000] * 8 + [2000] * 4 + [None] * 3
_FEWEST_SEEDS = 5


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


def _seeds(x: list[Floats], z: list[Floats], spelling: Floats) -> tuple[Ints, Ints]:
    """Stems of like spelling and frequency; failing that, of like sorted context profiles."""
    first, second = (np.log(np.arange(size, dtype=np.float32) + 10) for size in spelling.shape)
    alike = spelling * (np.abs(first[:, None] - second) < 1.2)
    rows, columns = mutual_pairs(alike)
    good = alike[rows, columns] >= 0.3
    if good.sum() >= _FEWEST_SEEDS:
        return rows[good], columns[good]
    n = min(500, *spelling.shape)
    first, second = (normalise(np.hstack([np.sort(s[:n, :n]) for s in each])) for each in (x, z))
    return mutual_pairs(csls(first @ second.T))


def match(words: list[Words], stems: list[Stems], window: int, spelling_weight: float) -> Floats:
    """CSLS scores of the first language's stems (rows) against the second's."""
    x, z = (_contexts(count_following(*side, window)) for side in zip(words, stems, strict=True))
    spelling = spelling_similarity(stems[0].names, stems[1].names)
    rows, columns = _seeds(x, z, spelling * (spelling_weight > 0))
    for n in _ROUNDS:
        first = normalise(np.hstack([side[:n].take(rows, axis=1) for side in x]))
        second = normalise(np.hstack([side[:n].take(columns, axis=1) for side in z]))
        scores = csls(first @ second.T + spelling_weight * spelling[:n, :n])
        rows, columns = mutual_pairs(scores)
    return scores
