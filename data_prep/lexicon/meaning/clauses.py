"""Cuts a text into clauses at its punctuation, for the statistics of negation."""

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Bools, Floats, Ints
from data_prep.lexicon.words import Words
from data_prep.tokenization.casing import is_mark
from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.orthography import mark_class

_MAX_TOKENS = 6_000_000  # More text would take longer, and find the same words.
_LONG_CLAUSE = 30  # Clauses of this many words or more count as equally long.
_INNER_MARKS = frozenset("-'’")


class Clauses:
    """The clauses of one language's text. A word is given by its number in `Words.forms`.

    Attributes:
        words: The text without its punctuation and numerals.
        numbers: The clause of each item of `words`.
        starts: The position in `words` at which each clause starts.
        lengths: The number of words in each clause.
        counts: How often each word occurs.
        has_word: A [clauses, words] matrix with 1 where the clause has the word.
        continues: Whether the next clause belongs to the same sentence.
        is_question: Whether a question mark follows the clause.
        opens_line: Whether the clause is the first of its line.
    """

    def __init__(self, text: Words) -> None:
        self.forms = text.forms
        ids = np.asarray(text.lines.ids[:_MAX_TOKENS])
        line_starts = np.zeros(len(ids), bool)
        line_starts[text.lines.offsets[text.lines.offsets < len(ids)]] = True

        def per_token(values: list[bool]) -> Bools:
            return np.array([*values, False])[ids]  # The last item serves unlisted tokens.

        marks = [is_mark(form) for form in text.forms]
        classes = [
            mark_class(form) if mark else "" for form, mark in zip(text.forms, marks, strict=True)
        ]
        is_inner = per_token([form.strip(GLUE) in _INNER_MARKS for form in text.forms])
        is_break = per_token(marks) & ~is_inner
        positions = np.flatnonzero((ids >= 0) & ~per_token(marks))
        self.words = ids[positions]
        is_first = np.diff(np.cumsum(is_break | line_starts)[positions], prepend=-1) > 0
        self.numbers = np.cumsum(is_first) - 1
        self.starts = np.flatnonzero(is_first)
        self.lengths = np.diff(self.starts, append=len(self.words))
        self.counts = np.bincount(self.words, minlength=len(text.forms))
        shape = len(self.starts), len(text.forms)
        ones = np.ones(len(self.words), np.float32)
        self.has_word = sparse.csr_array((ones, (self.numbers, self.words)), shape).sign()

        def follows_clause(is_marked: Bools) -> Bools:
            so_far = np.cumsum(is_marked)[positions[self.starts]]
            return np.diff(so_far, append=is_marked.sum()) > 0

        ends_sentence = per_token([kind in (".", "!", "?") for kind in classes]) | line_starts
        self.continues = ~follows_clause(ends_sentence)
        self.continues[-1:] = False
        lines = np.cumsum(line_starts)[positions[self.starts]]
        self.opens_line = np.diff(lines, prepend=0) > 0
        self.is_question = follows_clause(per_token([kind == "?" for kind in classes]))

    def containing(self, is_chosen: Bools) -> Bools:
        """Returns whether each clause has one of the chosen words."""
        return self.has_word @ is_chosen.astype(np.float32) > 0

    def by_chance(self, has_feature: Bools, is_counted: Bools) -> Floats:
        """Returns, for each counted clause, the share of equally long ones that have a feature."""
        lengths = np.minimum(self.lengths, _LONG_CLAUSE)
        totals = np.maximum(np.bincount(lengths, is_counted), 1)
        return (np.bincount(lengths, has_feature & is_counted) / totals)[lengths] * is_counted


def excess(observed: Floats | Ints, expected: Floats) -> Floats:
    """Returns the log-likelihood statistic G² of Poisson counts, or 0 where they fall short."""
    expected = np.maximum(expected, 1e-9)
    ratio = np.maximum(observed, expected) / expected
    return 2 * expected * (ratio * np.log(ratio) - ratio + 1)
