"""Co-occurrence matching, after Wang, "Accessing Higher Dimensions for Unsupervised Word
Translation" (NeurIPS 2023): words that translate each other keep translated company."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from data_prep.lexicon.similarity import Pairs, csls, mutual_pairs, normalise
from data_prep.lexicon.spelling import spelling_similarity
from data_prep.lexicon.words import Stems, Words
from data_prep.store import Floats

# Rounds over the n commonest stems: frequent ones are matched first, and anchor the rest.
_SLOW_OPENING = [100] * 6 + [200] * 6
_FIRST_ROUNDS = [500] * 12 + [1000] * 8
_LAST_ROUNDS = [2000] * 4 + [None] * 3
_FEWEST_SEEDS = 5
_COMMON = 500  # stems
# Ignoring word order adds about this much clarity even to unrelated texts. A start that heeds the
# order and works gets twice the lead, since order is what tells word classes apart.
_ORDERED_LEAD, _WORKING_CLARITY = 0.025, 0.05
LEAST_STABILITY = 0.5  # docs/own-languages.md lists corpora on either side of it


class Matching(NamedTuple):
    scores: Floats  # CSLS of the first language's stems (rows) against the second's
    start: str
    stability: float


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


def _contexts(following: Floats, in_order: bool) -> list[Floats]:
    """Each stem's neighbours. Right and left tell word classes apart, if word order is alike."""
    counts = [following, following.T] if in_order else [following + following.T]
    sides = [normalise(np.sqrt(side, order="C")) for side in counts]
    return [np.clip(side, *np.percentile(side, [1, 99]).astype(np.float32)) for side in sides]


def _seeds(x: list[Floats], z: list[Floats], spelling: Floats) -> dict[str, Pairs]:
    """First guesses at pairs of stems. Each kind fails on some languages."""
    n = min(_COMMON, *spelling.shape)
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


class _Matcher:
    def __init__(
        self, following: list[Floats], spelling: Floats, weight: float, in_order: bool
    ) -> None:
        self.x, self.z = (_contexts(counts, in_order) for counts in following)
        self._bonus = weight * spelling

    def refine(self, pairs: Pairs, rounds: Sequence[int | None]) -> tuple[Floats, float]:
        """The scores, and their clarity: a common stem's mean best CSLS by contexts alone."""
        for n in rounds:
            first = normalise(np.hstack([side[:n].take(pairs[0], axis=1) for side in self.x]))
            second = normalise(np.hstack([side[:n].take(pairs[1], axis=1) for side in self.z]))
            cosine = first @ second.T
            scores = csls(cosine + self._bonus[:n, :n])
            pairs = mutual_pairs(scores)
        return scores, float(csls(cosine)[:_COMMON].max(axis=1).mean())

    def stability(self, pairs: Pairs) -> float:
        """The share of common pairs that grow back from a tenth of them. Chance pairs do not."""
        common = np.stack(pairs)[:, np.max(pairs, axis=0) < _COMMON]
        scores, _ = self.refine((common[0, ::10], common[1, ::10]), _FIRST_ROUNDS)
        again = set(zip(*mutual_pairs(scores), strict=True))
        return sum(pair in again for pair in zip(*common, strict=True)) / max(1, common.shape[1])


def match(words: list[Words], stems: list[Stems], window: int, spelling_weight: float) -> Matching:
    """Tries several starts, and carries on with the clearest."""
    following = [count_following(*side, window) for side in zip(words, stems, strict=True)]
    spelling = spelling_similarity(stems[0].names, stems[1].names) * (spelling_weight > 0)
    tried = []
    for in_order in (True, False):
        matcher = _Matcher(following, spelling, spelling_weight, in_order)
        for seeds, pairs in _seeds(matcher.x, matcher.z, spelling).items():
            for rounds in (_FIRST_ROUNDS, _SLOW_OPENING + _FIRST_ROUNDS):
                scores, clarity = matcher.refine(pairs, rounds)
                lead = _ORDERED_LEAD * in_order * (1 + (clarity >= _WORKING_CLARITY))
                start = seeds + ("" if in_order else ", ignoring word order")
                tried.append((clarity + lead, start, matcher, mutual_pairs(scores)))
    _, start, matcher, pairs = max(tried, key=lambda each: each[0])
    return Matching(matcher.refine(pairs, _LAST_ROUNDS)[0], start, matcher.stability(pairs))
