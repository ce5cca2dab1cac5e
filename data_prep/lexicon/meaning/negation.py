"""Finds a language's negations from its text alone, with no list of words.

The main negation shows itself in contrasts, as in "not of this, but of that": it announces a
certain conjunction, and the word after it is repeated after that conjunction. Other negations, such
as "never", take its place. They seldom share a clause with it, but occur with the same words.
"""

import os
from collections import Counter
from collections.abc import Container
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from data_prep.common.id_arrays import Bools, Floats, Ints
from data_prep.lexicon.meaning.clauses import Clauses, excess
from data_prep.tokenization.tokens import GLUE

# The main negation is one of this many commonest words or prefixes, and the conjunction one of this
# many commonest openers of a clause. More would let chance win more often.
_WORDS, _PREFIXES, _CONJUNCTIONS = 60, 12, 80
# A conjunction mostly opens its clause, and a negation mostly does not.
_MIN_OPENING_SHARE, _MAX_OPENING_SHARE = 0.6, 0.45
_MIN_CONTRAST = 40  # Texts without negation score under 20, and the others that we have over 50.
_PREFIX_LETTERS, _MIN_STEM_LETTERS = (2, 3), 2
# A word signals negation if it is this much likelier than chance to share a clause with one.
_SIGNAL_RATIO, _MIN_SIGNALS = 2.2, 8
_ECHOES, _SIGNALS = 10, 6  # One word gives at most this many, beyond three times those expected.
_CANDIDATES = 6000  # Rarer words have too few uses to be judged.
_PRIOR = -6.0  # the log odds that a word is a negation, before any evidence
_SPELLING_ODDS = (0.0, 1.2, 3.0, 4.0, 6.0)  # by the letters that it shares with a known negation
_ROUNDS = 2  # In the second round, the words of the first lend their spelling.
SURE, POSSIBLE = 1.0, -2.0  # log odds
_EXCLUSIVE_RATIO = 0.3
_CONCORD_SHARE = 0.55  # A word that is negated this often is probably negative itself.


class _Ratio(NamedTuple):
    """A gamma distribution of how much commoner than chance something is beside a word."""

    mean: float
    shape: float  # A higher shape makes it narrower.


# How often other negations and ordinary words meet the main negation, its signals and its contrast.
_BESIDE_MAIN = _Ratio(0.22, 4), _Ratio(1.0, 4)
_BESIDE_SIGNALS = _Ratio(2.6, 12), _Ratio(0.9, 7)
_BEFORE_CONTRAST = _Ratio(3.0, 1.5), _Ratio(0.9, 4)


class Negation(NamedTuple):
    """What a text shows about negation.

    Attributes:
        prefix: The prefix that negates a word, if the main negation is one.
        is_main: For each word, whether it is the main negation or has that prefix.
        odds: For each word, the log odds that it negates its clause.
        is_concordant: For each word, whether it mostly goes with a negation, as Russian "никто".
        is_exclusive: For each word, whether it hardly ever does, as "lest".
        conjunction: The word that opens a contrast.
    """

    prefix: str
    is_main: Bools
    odds: Floats
    is_concordant: Bools
    is_exclusive: Bools
    conjunction: int


def find_negation(clauses: Clauses, capitalised: Container[str]) -> Negation | None:
    """Returns the text's negations, or None if it shows none. A `capitalised` word is never one."""
    forms = clauses.forms
    is_lower = np.array([form not in capitalised for form in forms])
    openings = np.bincount(clauses.words[clauses.starts], minlength=len(forms))
    opening_shares = openings / np.maximum(clauses.counts, 1)
    common = np.argsort(-clauses.counts, kind="stable")[:_WORDS]
    candidates = [("", np.arange(len(forms)) == word) for word in common if is_lower[word]]
    candidates += [(prefix, has_it & is_lower) for prefix, has_it in _prefixed(clauses).items()]
    candidates = [
        (prefix, members)
        for prefix, members in candidates
        if opening_shares @ (clauses.counts * members)
        < _MAX_OPENING_SHARE * clauses.counts @ members
    ]
    openers = clauses.words[clauses.starts[1:][clauses.continues[:-1]]]
    commonest = [word for word, _ in Counter(openers.tolist()).most_common(_CONJUNCTIONS)]
    is_conjunction = (opening_shares > _MIN_OPENING_SHARE) & is_lower
    conjunctions = np.array([word for word in commonest if is_conjunction[word]], int)
    if not candidates or not len(conjunctions):
        return None
    scores = _contrast_scores(clauses, [members for _, members in candidates], conjunctions)
    best, column = np.unravel_index(scores.argmax(), scores.shape)
    if scores[best, column] < _MIN_CONTRAST:
        return None
    (prefix, is_main), conjunction = candidates[best], int(conjunctions[column])

    odds, is_concordant, is_exclusive = _odds_from_clauses(clauses, is_main, conjunction)
    odds[~is_lower] = -np.inf
    if prefix:  # All finite verbs avoid a negated one, so only its irregular forms can be told.
        odds[[form[0] != prefix[0] for form in forms]] = -np.inf
    known = [f"{prefix}-"] if prefix else [forms[is_main.argmax()]]
    for _ in range(_ROUNDS):
        total = odds + spelling_odds(forms, known)
        known += [forms[word] for word in np.flatnonzero(total > SURE) if forms[word] not in known]
    total[is_main] = np.inf
    is_exclusive[conjunction] = False
    return Negation(
        prefix, is_main, total, is_lower & is_concordant, is_lower & is_exclusive, conjunction
    )


def spelling_odds(forms: list[str], negations: list[str]) -> Floats:
    """Returns the log odds that each form gains by beginning or ending like another negation."""
    odds = np.zeros(len(forms))
    bare = [negation.strip(GLUE) for negation in negations]
    for word, form in enumerate(forms[:_CANDIDATES]):
        form = form.strip(GLUE)
        others = [other for other in bare if other != form]
        shared = max((len(os.path.commonprefix([form, other])) for other in others), default=0)
        shared = max(
            [shared, *(len(other) for other in others if len(other) > 2 and form.endswith(other))]
        )
        odds[word] = _SPELLING_ODDS[min(shared, len(_SPELLING_ODDS) - 1)]
    return odds


def _prefixed(clauses: Clauses) -> dict[str, Bools]:
    """Returns the commonest prefixes, each with the words that it makes from a commoner word."""
    count_of = dict(zip(clauses.forms, clauses.counts.tolist(), strict=True))
    members: dict[str, list[int]] = {}
    for word, (form, count) in enumerate(count_of.items()):
        for letters in _PREFIX_LETTERS:
            stem = form[letters:]
            is_word = form.isalpha() and len(stem) >= _MIN_STEM_LETTERS
            if is_word and 2 * count_of.get(stem, 0) >= max(count, 1):
                members.setdefault(form[:letters], []).append(word)
    commonest = sorted(members, key=lambda prefix: -clauses.counts[members[prefix]].sum())
    words = np.arange(len(clauses.forms))
    return {prefix: np.isin(words, members[prefix]) for prefix in commonest[:_PREFIXES]}


def _contrast_scores(clauses: Clauses, candidates: list[Bools], conjunctions: Ints) -> Floats:
    """Returns how clearly each candidate forms a contrast with each conjunction."""
    size, words = len(conjunctions), clauses.words
    column_of = np.full(len(clauses.forms), size)  # The last column takes all other words.
    column_of[conjunctions] = np.arange(size)
    own_column = column_of[words[clauses.starts]]
    next_column = np.where(clauses.continues, np.roll(own_column, -1), size)
    second_words = words[np.minimum(clauses.starts + 1, len(words) - 1)]
    cells = own_column[clauses.lengths > 1], second_words[clauses.lengths > 1]
    after = sparse.csr_array((np.ones(len(cells[0])), cells), (size + 1, len(column_of))).toarray()
    after /= np.maximum(after.sum(axis=1, keepdims=True), 1)
    exposure = np.bincount(next_column, clauses.lengths * clauses.continues, size + 1)
    has_successor = (np.diff(clauses.numbers, append=-1) == 0) & clauses.continues[clauses.numbers]

    scores = []
    for members in candidates:
        has_it = clauses.containing(members) & clauses.continues
        seen = np.bincount(next_column[has_it], minlength=size + 1)
        announces = excess(seen, has_it.sum() * exposure / max(exposure.sum(), 1))
        positions = np.flatnonzero(members[words] & has_successor)
        numbers, following = clauses.numbers[positions], words[positions + 1]
        columns = next_column[numbers]
        is_echoed = following == second_words[numbers + 1]
        cells = columns, following
        by_chance = sparse.csr_array((after[cells], cells), after.shape)
        echoes = _capped(
            sparse.csr_array((1.0 * is_echoed, cells), after.shape), by_chance, _ECHOES
        )
        scores.append(announces * excess(echoes, by_chance.sum(axis=1)))
    return np.sqrt(scores)[:, :size]


def _capped(seen: sparse.csr_array, expected: sparse.csr_array, most: float) -> Floats:
    """Returns each row's sum, in which no one word counts far beyond what is `expected` of it.

    A set phrase would otherwise be enough to make its words look like a negation.
    """
    beyond = seen - 3 * expected
    beyond.data = np.maximum(beyond.data - most, 0)
    return seen.sum(axis=1) - beyond.sum(axis=1)


def _odds_from_clauses(
    clauses: Clauses, is_main: Bools, conjunction: int
) -> tuple[Floats, Bools, Bools]:
    """Returns `Negation.odds` without the evidence of spelling, and the two fields after it."""
    by_word, everywhere = clauses.has_word.T, np.ones(len(clauses.lengths), bool)

    def counted(has_feature: Bools, is_counted: Bools) -> tuple[Floats, Floats]:
        chance = clauses.by_chance(has_feature, is_counted)
        return by_word @ (has_feature & is_counted).astype(float), by_word @ chance

    is_negated = clauses.containing(is_main)
    seen, expected = counted(is_negated, everywhere)
    is_signal = (seen > _SIGNAL_RATIO * expected) & (seen >= _MIN_SIGNALS) & ~is_main
    opens_contrast = np.roll(clauses.words[clauses.starts] == conjunction, -1)
    odds = _PRIOR + _log_odds(seen, expected, *_BESIDE_MAIN)
    plain = clauses.has_word[np.flatnonzero(~is_negated)]
    signals, lengths = plain[:, np.flatnonzero(is_signal)], clauses.lengths[~is_negated]
    plain = plain[:, :_CANDIDATES].T
    chance = np.outer(plain @ (lengths - 1.0), signals.sum(axis=0) / max(lengths.sum(), 1))
    beside = _capped(plain @ signals, sparse.csr_array(chance), _SIGNALS)
    odds[:_CANDIDATES] += _log_odds(beside, chance.sum(axis=1), *_BESIDE_SIGNALS)
    odds += _log_odds(*counted(opens_contrast, ~is_negated & clauses.continues), *_BEFORE_CONTRAST)
    odds[is_signal] = odds[_CANDIDATES:] = -np.inf
    is_concordant = is_signal & (seen > _CONCORD_SHARE * (clauses.counts + 1))
    return odds, is_concordant, seen + 1 < _EXCLUSIVE_RATIO * expected


def _log_odds(seen: Floats, expected: Floats, negation: _Ratio, ordinary: _Ratio) -> Floats:
    """Returns how much likelier the counts are for a negation, under gamma-Poisson models."""

    def log_likelihood(ratio: _Ratio) -> Floats:
        rate = ratio.shape / ratio.mean
        ways = special.gammaln(seen + ratio.shape) - special.gammaln(ratio.shape)
        return ways + ratio.shape * np.log(rate) - (seen + ratio.shape) * np.log(rate + expected)

    return log_likelihood(negation) - log_likelihood(ordinary)
