"""Self-learning, which grows a small or noisy seed dictionary into a better one.

Each round compares the two languages through the current dictionary, and takes the best matches
as the next dictionary. The methods of induction differ only in how a round compares words.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from data_prep.common.id_arrays import Floats
from data_prep.common.messages import UNRELIABLE, Notices
from data_prep.lexicon.similarity import Dictionary, csls, mutual_pairs, normalise

# Only this many of the commonest words are seeded and judged. Rarer ones have noisy contexts.
COMMON_WORDS = 500
# These small first rounds rescue some seeds and spoil others, so each seed is tried both ways.
SMALL_FIRST_ROUNDS = [100] * 6 + [200] * 6
# A higher limit catches more failed lexicons, but also rejects more that work.
MIN_STABILITY = 0.5
# A text of a few hundred tokens has so few words that even chance pairs can be stable.
_MIN_TOKENS = 1000
_RANK_SEEDS = 50  # Beyond the first few words, equal frequency ranks say little.
_MIN_PROGRESS = 1e-6  # A smaller gain in quality does not count as an improvement.

_Setting = TypeVar("_Setting")


class Matching(NamedTuple):
    """The result of a round: the next dictionary, and how well it fits (higher is better)."""

    pairs: Dictionary
    quality: float


def self_learning(
    seed: Dictionary,
    run_round: Callable[[Dictionary, _Setting], Matching],
    schedule: Iterable[_Setting],
    patience: int = 0,
) -> Matching:
    """Improves a seed dictionary round by round, and returns the last round's result.

    `run_round(dictionary, setting)` is called for each setting in `schedule`. A setting is, for
    example, the number of words to match. With `patience`, each setting is repeated until that
    many rounds in a row have not improved the quality.
    """
    matching, best_quality = Matching(seed, -np.inf), -np.inf
    for setting in schedule:
        rounds_left = max(patience, 1)
        while rounds_left:
            matching = run_round(matching.pairs, setting)
            rounds_left -= 1
            if matching.quality - best_quality >= _MIN_PROGRESS:
                best_quality, rounds_left = matching.quality, patience
    return matching


def match_mutually(similarity: Floats) -> Matching:
    """Pairs the rows and columns of a similarity matrix that are each other's best by CSLS.

    The quality is the mean of each row's best CSLS.
    """
    scores = csls(similarity)
    return Matching(mutual_pairs(scores), float(scores.max(axis=1).mean()))


def context_profiles(counts: Floats) -> Floats:
    """Returns [words, context words] counts in the form in which they are compared.

    As in Wang (2023), they are square-rooted, normalised, and clipped at the 1st and 99th
    percentiles, so that no single context dominates.
    """
    rows = normalise(np.sqrt(counts, order="C"))
    return np.clip(rows, *np.percentile(rows, [1, 99]).astype(np.float32))


def frequency_rank_seed(words: int) -> Dictionary:
    """Returns a seed that pairs words of equal frequency rank, among the first `words` ranks."""
    ranks = np.arange(min(words, _RANK_SEEDS))
    return Dictionary(ranks, ranks)


@dataclass(frozen=True)
class ContextMatcher:
    """Self-learning by co-occurrence (Wang 2023): translations have contexts that translate too.

    Words are numbered by falling frequency. A round's `size` is the number of words of each
    language that it matches, or None for all. Early rounds match only the commonest words, whose
    counts are reliable, and these then guide the rest.
    """

    first: Sequence[Floats]  # The first language's `context_profiles`, one for each window.
    second: Sequence[Floats]  # The second language's, for the same windows.
    bonus: Floats  # [first's words, second's words]: other evidence, which adds to the cosines.

    def cosines(self, pairs: Dictionary, size: int | None) -> Floats:
        """Returns [size, size] cosines of words, over the context words that `pairs` translates."""
        x = np.hstack([window[:size].take(pairs.rows, axis=1) for window in self.first])
        z = np.hstack([window[:size].take(pairs.columns, axis=1) for window in self.second])
        return normalise(x) @ normalise(z).T

    def grow(self, seed: Dictionary, sizes: Sequence[int | None]) -> Matching:
        """Runs self-learning from `seed`, with one round for each of `sizes`."""

        def run_round(pairs: Dictionary, size: int | None) -> Matching:
            return match_mutually(self.cosines(pairs, size) + self.bonus[:size, :size])

        return self_learning(seed, run_round, sizes)

    def stability(self, pairs: Dictionary, sizes: Sequence[int | None]) -> float:
        """Returns the share of common pairs that self-learning recovers from every tenth of them.

        Correct pairs support each other and come back, but chance pairs do not. This therefore
        tests a lexicon without a reference dictionary.
        """
        is_common = np.maximum(pairs.rows, pairs.columns) < COMMON_WORDS
        rows, columns = pairs.rows[is_common], pairs.columns[is_common]
        regrown = self.grow(Dictionary(rows[::10], columns[::10]), sizes).pairs
        recovered = set(zip(*regrown, strict=True)) & set(zip(rows, columns, strict=True))
        return len(recovered) / max(1, len(rows))


def report_stability(
    stability: float, seed: str, tokens: int, notices: Notices, other_remedy: str = ""
) -> None:
    """Adds a lexicon's stability to `notices`, with a caveat if the lexicon cannot be trusted.

    `seed` names the kind of seed dictionary, and `tokens` is the length of the shorter text.
    `other_remedy` is appended to the advice for a low stability.
    """
    if tokens < _MIN_TOKENS:
        notices.caveats.append(
            f"{UNRELIABLE} (a text of {tokens} tokens is too short to learn one from), "
            "so expect wrong words: give much more text"
        )
        return
    limit = f"under {MIN_STABILITY:.0%} means that induction failed"
    notices.info.append(f"Lexicon stability: {stability:.0%} ({limit}). Seed dictionary: {seed}")
    if stability < MIN_STABILITY:
        notices.caveats.append(
            f"{UNRELIABLE} (its stability is {stability:.0%}, and {limit}), so expect wrong words: "
            f"give more text on the same topics in both languages, or a --dictionary{other_remedy}"
        )
