"""A seed dictionary of common words, by co-occurrence matching (Wang 2023)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Floats
from data_prep.common.messages import UNRELIABLE, Notices
from data_prep.lexicon.bilingual_data import BONUS, seed_pairs
from data_prep.lexicon.contexts.counts import Contexts
from data_prep.lexicon.cooccurrence import MIN_STABILITY
from data_prep.lexicon.edit_similarity import spelling_similarity
from data_prep.lexicon.similarity import Dictionary, csls, mutual_pairs, normalise

# Each round matches the n commonest words: frequent ones come first, and anchor the rest.
_SLOW_OPENING = [100] * 6 + [200] * 6
_FIRST_ROUNDS = [500] * 10
_LAST_ROUNDS = [1000] * 6 + [2000] * 3
_COMMON_WORDS = _FIRST_ROUNDS[-1]
_MAX_WORDS = _LAST_ROUNDS[-1]
_RANK_SEEDS = 50
_MIN_SPELLING = 0.5  # of a pair that is guessed by its spelling
_SPELLING_WEIGHT = 0.1  # against the cosine of contexts


class _Matching(NamedTuple):
    pairs: Dictionary
    quality: float  # a word's mean best CSLS


class _SelfLearning:
    """Compares contexts through a dictionary, and takes the best matches as the next one."""

    def __init__(self, contexts: Sequence[Contexts], bonus: Floats) -> None:
        self._x, self._z = (_profiles(counts) for counts in contexts)
        self._bonus = bonus

    def run(self, pairs: Dictionary, rounds: Sequence[int]) -> _Matching:
        for n in rounds:
            x = normalise(np.hstack([side[:n].take(pairs.rows, axis=1) for side in self._x]))
            z = normalise(np.hstack([side[:n].take(pairs.columns, axis=1) for side in self._z]))
            scores = csls(x @ z.T + self._bonus[:n, :n])
            pairs = mutual_pairs(scores)
        return _Matching(pairs, float(scores.max(axis=1).mean()))

    def stability(self, pairs: Dictionary) -> float:
        """The share of pairs that grow back from a tenth of them. Chance pairs do not."""
        regrown = self.run(Dictionary(pairs.rows[::10], pairs.columns[::10]), _FIRST_ROUNDS).pairs
        found_again = set(zip(*regrown, strict=True)) & set(zip(*pairs, strict=True))
        return len(found_again) / len(pairs.rows)


def seed_dictionary(
    contexts: Sequence[Contexts],
    forms: Sequence[list[str]],
    entries: sparse.csr_array,
    notices: Notices,
) -> Dictionary:
    """Tries several first guesses, and carries on with the one that grows best."""
    spelling = spelling_similarity(forms[0][:_MAX_WORDS], forms[1][:_MAX_WORDS])
    given = entries[:_MAX_WORDS, :_MAX_WORDS].toarray().astype(np.float32)
    learning = _SelfLearning(contexts, _SPELLING_WEIGHT * spelling + BONUS * given)
    guesses = _first_guesses(spelling)
    if len((pairs := seed_pairs(given)).rows):
        guesses["the given words"] = pairs
    attempts = [
        (name, learning.run(guess, rounds))
        for name, guess in guesses.items()
        for rounds in (_FIRST_ROUNDS, _SLOW_OPENING + _FIRST_ROUNDS)
    ]
    name, best = max(attempts, key=lambda attempt: attempt[1].quality)
    _report(name, learning.stability(best.pairs), notices)
    return learning.run(best.pairs, _LAST_ROUNDS).pairs


def _profiles(contexts: Contexts) -> list[Floats]:
    """[words, context words] for the left, the right, the sentence and the passage."""

    def profile(counts: sparse.csr_array) -> Floats:
        rows = normalise(np.sqrt(counts[:_MAX_WORDS, :_MAX_WORDS].toarray()))
        return np.clip(rows, *np.percentile(rows, [1, 99]).astype(np.float32))

    left = contexts.previous + 0.5 * contexts.near_left
    right = contexts.following + 0.5 * contexts.near_right
    return [profile(counts) for counts in (left, right, contexts.sentence, contexts.passage)]


def _first_guesses(spelling: Floats) -> dict[str, Dictionary]:
    """The special forms are spelled alike in any two languages, so no guess is empty."""
    ranks = np.arange(min(_RANK_SEEDS, *spelling.shape))
    alike = np.nonzero(spelling[:_COMMON_WORDS, :_COMMON_WORDS] > _MIN_SPELLING)
    return {"spelling": Dictionary(*alike), "frequency ranks": Dictionary(ranks, ranks)}


def _report(guess: str, stability: float, notices: Notices) -> None:
    verdict = f"{stability:.0%} of its word pairs are found again from a tenth of them"
    notices.info.append(f"The initial lexicon is seeded by {guess}; {verdict}")
    if stability < MIN_STABILITY:
        notices.caveats.append(
            f"{UNRELIABLE} (only {verdict}), so expect wrong words: "
            "give more text, on the same topics in both languages"
        )
