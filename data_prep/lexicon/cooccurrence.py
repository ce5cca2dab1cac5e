"""Matches the stems of two languages by their co-occurrence counts, with no word vectors.

This follows Wang, "Accessing Higher Dimensions for Unsupervised Word Translation" (NeurIPS 2023).
It is the method `lexicon.method=cooccurrence`.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from data_prep.common.id_arrays import Floats
from data_prep.common.messages import progress
from data_prep.lexicon.bilingual_data import BONUS, SEED_NAME, seed_pairs
from data_prep.lexicon.edit_similarity import spelling_similarity
from data_prep.lexicon.self_learning import (
    COMMON_WORDS,
    SMALL_FIRST_ROUNDS,
    ContextMatcher,
    context_profiles,
    frequency_rank_seed,
)
from data_prep.lexicon.similarity import Dictionary, csls, mutual_pairs, normalise
from data_prep.lexicon.words import Stems, Words

# How many stems each round matches; None means all. Every seed goes through the trial rounds, and
# only the best one through the slower final rounds.
_TRIAL_ROUNDS = [500] * 12 + [1000] * 8
_FINAL_ROUNDS = [2000] * 4 + [None] * 3

# Stricter limits give the spelling seed fewer false friends, but also fewer pairs.
_MIN_SEED_SPELLING = 0.3
_MAX_LOG_RANK_GAP = 1.2  # The two stems must be about equally frequent.
_RANK_SMOOTHING = 10  # It is added to each frequency rank, since the first few differ by chance.
_MIN_SPELLING_SEEDS = 5  # A seed with fewer pairs is not worth trying.

# A matching that ignores word order scores about this much higher, even on unrelated texts, so a
# matching that uses word order gets it as a bonus. If its quality shows that it works, it gets the
# bonus twice, because word order tells parts of speech apart.
_ORDER_BONUS = 0.025
_WORKING_QUALITY = 0.05


class StemMatching(NamedTuple):
    """The result of co-occurrence matching."""

    scores: Floats  # The CSLS of [first language's stems, second language's stems].
    seed: str  # The kind of seed dictionary that it grew from.
    stability: float  # See `ContextMatcher.stability`.


class _Trial(NamedTuple):
    """The state of one seed dictionary after the trial rounds."""

    quality: float
    seed: str
    matcher: ContextMatcher
    pairs: Dictionary


def match(
    words: list[Words], stems: list[Stems], window: int, spelling_weight: float, known_pairs: Floats
) -> StemMatching:
    """Tries several seed dictionaries, and continues with the one that grows best.

    `words` and `stems` have an item for each language. A stem's context is the `window` words on
    each side of it. `known_pairs` is [stems, stems], with the weights from the bilingual data.
    """
    following = [count_following(words[i], stems[i], window) for i in (0, 1)]
    spelling = spelling_similarity(stems[0].names, stems[1].names)
    if spelling_weight == 0:
        spelling[:] = 0
    bonus = spelling_weight * spelling + BONUS * known_pairs

    trials = []
    for uses_order in (True, False):
        first, second = (_profiles(counts, uses_order) for counts in following)
        matcher = ContextMatcher(first, second, bonus)
        seeds = _seed_dictionaries(matcher, spelling, known_pairs)
        for kind, seed in progress(seeds.items(), "Growing seed dictionaries", "seeds"):
            name = kind if uses_order else f"{kind}, ignoring word order"
            for rounds in (_TRIAL_ROUNDS, SMALL_FIRST_ROUNDS + _TRIAL_ROUNDS):
                scores, quality = _grow(matcher, seed, rounds)
                if uses_order:
                    quality += 2 * _ORDER_BONUS if quality >= _WORKING_QUALITY else _ORDER_BONUS
                trials.append(_Trial(quality, name, matcher, mutual_pairs(scores)))

    best = max(trials, key=lambda trial: trial.quality)
    scores, _ = _grow(best.matcher, best.pairs, _FINAL_ROUNDS)
    return StemMatching(scores, best.seed, best.matcher.stability(best.pairs, _TRIAL_ROUNDS))


def count_following(words: Words, stems: Stems, window: int) -> Floats:
    """Returns [stems, stems] counts, whose cell [i, j] says how often j follows i within a line.

    The next word counts 1, and the weight falls linearly to 1/`window` at the window's end.
    """
    size = len(stems.names) + 1  # The last row and column collect the words that have no stem.
    counts = np.zeros(size * size)
    for ids, lengths in progress(words.lines.blocks(), "Counting contexts", "blocks"):
        stem = stems.of_word[ids]
        line = np.repeat(np.arange(len(lengths)), lengths)
        for distance in range(1, window + 1):
            flat_indices = stem[:-distance] * size + stem[distance:]
            same_line = line[:-distance] == line[distance:]
            np.add.at(counts, flat_indices[same_line], 1 - (distance - 1) / window)
    return counts.reshape(size, size)[:-1, :-1].astype(np.float32)


def _profiles(following: Floats, uses_order: bool) -> list[Floats]:
    """Returns the profiles of the right and the left context, or a single one for both."""
    windows = [following, following.T] if uses_order else [following + following.T]
    return [context_profiles(counts) for counts in windows]


def _grow(
    matcher: ContextMatcher, seed: Dictionary, sizes: Sequence[int | None]
) -> tuple[Floats, float]:
    """Runs self-learning, and returns the last round's CSLS matrix and its quality.

    The quality is a common stem's mean best CSLS by contexts alone. It leaves out the bonus, so
    that a seed does not win merely by pairing words that are spelled alike.
    """
    *earlier_sizes, size = sizes
    cosines = matcher.cosines(matcher.grow(seed, earlier_sizes).pairs, size)
    quality = float(csls(cosines)[:COMMON_WORDS].max(axis=1).mean())
    return csls(cosines + matcher.bonus[:size, :size]), quality


def _seed_dictionaries(
    matcher: ContextMatcher, spelling: Floats, known_pairs: Floats
) -> dict[str, Dictionary]:
    """Returns several seed dictionaries by name. Each kind fails for some pairs of languages."""
    size = min(COMMON_WORDS, *spelling.shape)

    def sorted_profiles(windows: Sequence[Floats]) -> Floats:
        """Sorts each stem's contexts by strength, so that they compare without a dictionary."""
        return normalise(np.hstack([np.sort(window[:size, :size]) for window in windows]))

    profile_cosines = sorted_profiles(matcher.first) @ sorted_profiles(matcher.second).T
    seeds = {
        "context profiles": mutual_pairs(csls(profile_cosines)),
        "frequency ranks": frequency_rank_seed(size),
    }
    spelled_alike = _spelling_seed(spelling)
    if len(spelled_alike.rows) >= _MIN_SPELLING_SEEDS:
        seeds["spelling"] = spelled_alike
    known = seed_pairs(known_pairs)
    if len(known.rows):
        seeds[SEED_NAME] = known
    return seeds


def _spelling_seed(spelling: Floats) -> Dictionary:
    """Returns the pairs of stems that are spelled alike and are about equally frequent."""
    row_ranks, column_ranks = (
        np.log(np.arange(size, dtype=np.float32) + _RANK_SMOOTHING) for size in spelling.shape
    )
    is_equally_frequent = np.abs(row_ranks[:, None] - column_ranks) < _MAX_LOG_RANK_GAP
    similarity = np.where(is_equally_frequent, spelling, 0)
    rows, columns = mutual_pairs(similarity)
    is_close = similarity[rows, columns] >= _MIN_SEED_SPELLING
    return Dictionary(rows[is_close], columns[is_close])
