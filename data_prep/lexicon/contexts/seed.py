"""Finds the teacher's first dictionary, of common words, by co-occurrence matching (Wang 2023)."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Floats
from data_prep.common.messages import Notices
from data_prep.lexicon.bilingual_data import BONUS, SEED_NAME, seed_pairs
from data_prep.lexicon.contexts.counts import Contexts
from data_prep.lexicon.edit_similarity import spelling_similarity
from data_prep.lexicon.self_learning import (
    COMMON_WORDS,
    SMALL_FIRST_ROUNDS,
    ContextMatcher,
    context_profiles,
    frequency_rank_seed,
    report_stability,
)
from data_prep.lexicon.similarity import Dictionary

# How many words each round matches. Every first guess goes through the trial rounds, and only the
# best one through the slower final rounds.
_TRIAL_ROUNDS = [COMMON_WORDS] * 10
_FINAL_ROUNDS = [1000] * 6 + [2000] * 3
_MAX_WORDS = _FINAL_ROUNDS[-1]
_MIN_SPELLING = 0.5  # A lower limit gives the spelling seed more pairs, and more false friends.
_SPELLING_WEIGHT = 0.1  # The weight of spelling similarity, where the contexts' cosine has 1.
_NEAR_WEIGHT = 0.5  # The weight of a word two or three places away, where a neighbour has 1.


def seed_dictionary(
    contexts: Sequence[Contexts],
    forms: Sequence[list[str]],
    known_pairs: sparse.csr_array,
    notices: Notices,
) -> Dictionary:
    """Returns translation pairs among the commonest words, and reports their stability.

    It tries several first guesses, and continues with the one that grows best. `contexts` and
    `forms` have an item for each language, and `known_pairs` comes from `BilingualData.matrix`.
    """
    spelling = spelling_similarity(forms[0][:_MAX_WORDS], forms[1][:_MAX_WORDS])
    known = known_pairs[:_MAX_WORDS, :_MAX_WORDS].toarray().astype(np.float32)
    bonus = _SPELLING_WEIGHT * spelling + BONUS * known
    matcher = ContextMatcher(_profiles(contexts[0]), _profiles(contexts[1]), bonus)
    trials = [
        (name, matcher.grow(guess, rounds))
        for name, guess in _first_guesses(spelling, known).items()
        for rounds in (_TRIAL_ROUNDS, SMALL_FIRST_ROUNDS + _TRIAL_ROUNDS)
    ]
    name, best = max(trials, key=lambda trial: trial[1].quality)
    tokens = min(int(counts.previous.sum()) for counts in contexts)  # Each has one word before it.
    report_stability(matcher.stability(best.pairs, _TRIAL_ROUNDS), name, tokens, notices)
    return matcher.grow(best.pairs, _FINAL_ROUNDS).pairs


def _profiles(contexts: Contexts) -> list[Floats]:
    """Returns the common words' profiles for the left, the right, the sentence and the passage."""
    left = contexts.previous + _NEAR_WEIGHT * contexts.near_left
    right = contexts.following + _NEAR_WEIGHT * contexts.near_right
    windows = left, right, contexts.sentence, contexts.passage
    return [context_profiles(counts[:_MAX_WORDS, :_MAX_WORDS].toarray()) for counts in windows]


def _first_guesses(spelling: Floats, known_pairs: Floats) -> dict[str, Dictionary]:
    """Returns seed dictionaries by name.

    The spelling seed is never empty, because SPECIAL_FORMS are the same in every language.
    """
    spelled_alike = np.nonzero(spelling[:COMMON_WORDS, :COMMON_WORDS] > _MIN_SPELLING)
    guesses = {
        "spelling": Dictionary(*spelled_alike),
        "frequency ranks": frequency_rank_seed(min(spelling.shape)),
    }
    known = seed_pairs(known_pairs)
    if len(known.rows):
        guesses[SEED_NAME] = known
    return guesses
