"""Co-occurrence matching, after Wang, "Accessing Higher Dimensions for Unsupervised Word
Translation" (NeurIPS 2023): words that translate each other have contexts that do too."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from data_prep.common.id_arrays import Floats
from data_prep.common.messages import progress
from data_prep.lexicon.bilingual_data import BONUS, seed_pairs
from data_prep.lexicon.edit_similarity import spelling_similarity
from data_prep.lexicon.similarity import Dictionary, csls, mutual_pairs, normalise
from data_prep.lexicon.words import Stems, Words

# Each round matches the n commonest stems, or all: frequent ones come first, and anchor the rest.
_SLOW_OPENING = [100] * 6 + [200] * 6
_FIRST_ROUNDS = [500] * 12 + [1000] * 8
_LAST_ROUNDS = [2000] * 4 + [None] * 3
_COMMON_STEMS = 500
_RANK_SEEDS = 50
_MIN_SPELLING_SEEDS = 5
_RANK_SMOOTHING = 10  # added to a frequency rank, since the first few differ by chance
_MAX_LOG_RANK_GAP = 1.2  # between two words whose spelling counts
_MIN_SEED_SPELLING = 0.3
# A matching that ignores word order scores about this much higher even on unrelated texts, so one
# that heeds order gets it as a bonus: twice over if it works, since order tells word classes apart.
_ORDER_BONUS = 0.025
_WORKING_QUALITY = 0.05
MIN_STABILITY = 0.5  # docs/own-languages.md lists corpora on either side of it


class Matching(NamedTuple):
    scores: Floats  # CSLS of the first language's stems (rows) against the second's
    seed: str  # the kind of seed dictionary that it grew from
    stability: float  # the share of common pairs that grow back from a tenth of them


def count_following(words: Words, stems: Stems, window: int) -> Floats:
    """[i, j]: how often stem j follows stem i in a line, weighted down linearly with distance."""
    size = len(stems.names) + 1
    counts = np.zeros(size * size)
    for ids, lengths in progress(words.lines.blocks(), "Counting contexts", "blocks"):
        stem = stems.of_word[ids]
        line = np.repeat(np.arange(len(lengths)), lengths)
        for distance in range(1, window + 1):
            cells = stem[:-distance] * size + stem[distance:]
            same_line = line[:-distance] == line[distance:]
            np.add.at(counts, cells[same_line], 1 - (distance - 1) / window)
    return counts.reshape(size, size)[:-1, :-1].astype(np.float32)


def _contexts(following: Floats, heeds_order: bool) -> list[Floats]:
    """[stems, stems] for the right and for the left context, or for both as one."""
    counts = [following, following.T] if heeds_order else [following + following.T]
    sides = [normalise(np.sqrt(side, order="C")) for side in counts]
    return [np.clip(side, *np.percentile(side, [1, 99]).astype(np.float32)) for side in sides]


def _seed_dictionaries(x: list[Floats], z: list[Floats], spelling: Floats) -> dict[str, Dictionary]:
    """First guesses at pairs of stems, from each language's contexts. Each fails somewhere."""
    n = min(_COMMON_STEMS, *spelling.shape)

    def sorted_profiles(contexts: list[Floats]) -> Floats:
        return normalise(np.hstack([np.sort(side[:n, :n]) for side in contexts]))

    seeds = {"context profiles": mutual_pairs(csls(sorted_profiles(x) @ sorted_profiles(z).T))}
    ranks = np.arange(min(n, _RANK_SEEDS))
    seeds["frequency ranks"] = Dictionary(ranks, ranks)

    x_rank, z_rank = (
        np.log(np.arange(size, dtype=np.float32) + _RANK_SMOOTHING) for size in spelling.shape
    )
    alike = np.where(np.abs(x_rank[:, None] - z_rank) < _MAX_LOG_RANK_GAP, spelling, 0)
    rows, columns = mutual_pairs(alike)
    is_close = alike[rows, columns] >= _MIN_SEED_SPELLING
    if is_close.sum() >= _MIN_SPELLING_SEEDS:
        seeds["spelling"] = Dictionary(rows[is_close], columns[is_close])
    return seeds


class _SelfLearning:
    """Compares contexts through a dictionary, and takes the best matches as the next one."""

    def __init__(self, following: list[Floats], spelling_bonus: Floats, heeds_order: bool) -> None:
        self.x, self.z = (_contexts(counts, heeds_order) for counts in following)
        self._spelling_bonus = spelling_bonus

    def run(self, pairs: Dictionary, rounds: Sequence[int | None]) -> tuple[Floats, float]:
        """The scores, and their quality: a common stem's mean best CSLS by contexts alone."""
        for n in rounds:
            x = normalise(np.hstack([side[:n].take(pairs.rows, axis=1) for side in self.x]))
            z = normalise(np.hstack([side[:n].take(pairs.columns, axis=1) for side in self.z]))
            cosine = x @ z.T
            scores = csls(cosine + self._spelling_bonus[:n, :n])
            pairs = mutual_pairs(scores)
        return scores, float(csls(cosine)[:_COMMON_STEMS].max(axis=1).mean())

    def stability(self, pairs: Dictionary) -> float:
        """The share of common pairs that grow back from a tenth of them. Chance pairs do not."""
        is_common = np.maximum(pairs.rows, pairs.columns) < _COMMON_STEMS
        rows, columns = pairs.rows[is_common], pairs.columns[is_common]
        scores, _ = self.run(Dictionary(rows[::10], columns[::10]), _FIRST_ROUNDS)
        regrown = set(zip(*mutual_pairs(scores), strict=True))
        return len(regrown & set(zip(rows, columns, strict=True))) / max(1, len(rows))


class _Attempt(NamedTuple):
    quality: float
    seed: str
    learning: _SelfLearning
    pairs: Dictionary


def match(
    words: list[Words], stems: list[Stems], window: int, spelling_weight: float, given: Floats
) -> Matching:
    """Tries several seed dictionaries, and carries on with the one that grows best.

    `given` is [stems, stems], with the weight of each pair that the user gave.
    """
    following = [count_following(words[i], stems[i], window) for i in (0, 1)]
    spelling = spelling_similarity(stems[0].names, stems[1].names)
    if spelling_weight == 0:
        spelling[:] = 0
    attempts = []
    for heeds_order in (True, False):
        learning = _SelfLearning(following, spelling_weight * spelling + BONUS * given, heeds_order)
        seeds = _seed_dictionaries(learning.x, learning.z, spelling)
        if len((pairs := seed_pairs(given)).rows):
            seeds["the given words"] = pairs
        for kind, seed in progress(seeds.items(), "Growing seed dictionaries", "seeds"):
            name = kind if heeds_order else f"{kind}, ignoring word order"
            for rounds in (_FIRST_ROUNDS, _SLOW_OPENING + _FIRST_ROUNDS):
                scores, quality = learning.run(seed, rounds)
                if heeds_order:
                    quality += 2 * _ORDER_BONUS if quality >= _WORKING_QUALITY else _ORDER_BONUS
                attempts.append(_Attempt(quality, name, learning, mutual_pairs(scores)))
    best = max(attempts, key=lambda attempt: attempt.quality)
    scores, _ = best.learning.run(best.pairs, _LAST_ROUNDS)
    return Matching(scores, best.seed, best.learning.stability(best.pairs))
