"""Builds the tables by which a `WordChooser` picks among translations."""

import math
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Levenshtein
from scipy import sparse

from data_prep.common.id_arrays import Ints
from data_prep.lexicon.spelling.language import Language
from data_prep.lexicon.spelling.text import SPLIT, Entry
from data_prep.vocabulary.word_choice import EDGE, NUMBER, ChoiceTables, PairCounts, views_of

Options = list[tuple[str, float]]

_MIN_PROBABILITY = 0.02  # Neighbours would hardly ever make a less likely translation win.
# Neighbours cannot tell one month or one noun from another. So an option must be this similar to
# the word or its best translation, or this probable, unless the word is among the commonest.
_MIN_SIMILARITY, _MIN_PROBABILITY_IF_UNLIKE, _COMMON_WORDS = 0.5, 0.3, 100
_MIN_SPLIT_PROBABILITY = 0.003  # A phrase can always be translated word by word.
_FUNCTION_WORDS = 300
_MIN_COUNT = 2  # A pair that occurs once tells little, and would show a single sentence's words.


def build_choice_tables(
    entries: Mapping[str, Entry], source: Language, target: Language
) -> ChoiceTables:
    """Returns the options among the source's `entries`, and the counts of the target's text.

    A name has no options, so that its neighbours cannot change it, and is in no pair of words.
    """
    options = {}
    for rank, form in enumerate(source.forms):
        if source.is_capitalised[rank]:
            continue
        translations = entries[form].translations
        if " " in form:
            found = _phrase_options(translations)
        else:
            found = _word_options(form, translations, is_common=rank < _COMMON_WORDS)
        if found:
            options[form] = found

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


def _word_options(form: str, translations: Options, is_common: bool) -> Options:
    """Returns a word's item of `ChoiceTables["options"]`, or nothing if it leaves no choice."""
    models = anyascii(form), anyascii(translations[0][0])

    def is_plausible(word: str, probability: float) -> bool:
        if is_common or probability >= _MIN_PROBABILITY_IF_UNLIKE:
            return True
        plain = anyascii(word)
        return any(Levenshtein.normalized_similarity(plain, m) >= _MIN_SIMILARITY for m in models)

    options = [
        (word, round(math.log(probability), 2))
        for word, probability in translations
        if probability >= _MIN_PROBABILITY and is_plausible(word, probability)
    ]
    return options if len(options) > 1 else []


def _phrase_options(translations: Options) -> Options:
    """Returns a phrase's item of `ChoiceTables["options"]`."""
    split = dict(translations).get(SPLIT, _MIN_SPLIT_PROBABILITY)
    return [
        (words, round(math.log(probability / split), 2))
        for words, probability in translations
        if words != SPLIT and probability >= _MIN_PROBABILITY
    ]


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
