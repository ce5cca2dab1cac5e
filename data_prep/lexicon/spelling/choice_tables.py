"""Counts the neighbours by which a `WordChooser` picks among translations."""

from collections import defaultdict

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Ints
from data_prep.lexicon.spelling.language import Language
from data_prep.vocabulary.word_choice import (
    EDGE,
    NUMBER,
    ChoiceTables,
    Options,
    PairCounts,
    views_of,
)

_FUNCTION_WORDS = 300
_MIN_COUNT = 2  # A pair that occurs once tells little, and would show a single sentence's words.


def build_choice_tables(options: dict[str, Options], target: Language) -> ChoiceTables:
    """Returns the tables with these `options`, and the counts of the target's text.

    No name is in any pair of words.
    """
    # Most tokens that the text does not list are numbers.
    forms = [*target.forms[: target.word_count], NUMBER, EDGE]
    is_name = np.append(target.is_capitalised[: target.word_count], [False, False])
    function_words = [forms[word] for word in np.flatnonzero(~is_name[:-2])[:_FUNCTION_WORDS]]
    is_function_word = frozenset(function_words)
    views = [views_of(form, is_function_word) for form in forms]
    firsts, seconds = target.stream[:-1], target.stream[1:]
    counts = {}
    for view in views[0]:
        is_counted = ~(is_name[firsts] | is_name[seconds]) | (view != "words")
        names = [of_form[view] for of_form in views]
        counts[view] = _count_pairs(names, firsts[is_counted], seconds[is_counted])
    return {
        "options": options,
        "function_words": function_words,
        "tokens": len(firsts),
        "counts": counts,
    }


def _count_pairs(names: list[tuple[str, str]], firsts: Ints, seconds: Ints) -> PairCounts:
    """Counts pairs of tokens. `names` has each token's name as a first and as a second."""
    (left, rows), (right, columns) = (
        np.unique(np.array(side, object), return_inverse=True) for side in zip(*names, strict=True)
    )
    cells = rows[firsts], columns[seconds]
    matrix = sparse.csr_array((np.ones(len(firsts), np.int64), cells), (len(left), len(right)))
    found = matrix.tocoo()
    is_kept = found.data >= _MIN_COUNT
    pairs: dict[str, dict[str, int]] = defaultdict(dict)
    kept = left[found.row[is_kept]], right[found.col[is_kept]], found.data[is_kept].tolist()
    for first, second, count in zip(*kept, strict=True):
        pairs[first][second] = count
    first_totals, second_totals = (
        {name: n for name, n in zip(side, totals.tolist(), strict=True) if n >= _MIN_COUNT}
        for side, totals in ((left, matrix.sum(axis=1)), (right, matrix.sum(axis=0)))
    )
    return {"pairs": dict(pairs), "firsts": first_totals, "seconds": second_totals}
