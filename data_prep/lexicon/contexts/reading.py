"""From tokenized lines to the teacher's `IndexedText`."""

import array
import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from data_prep.lexicon.contexts.names import burstiness, find_names
from data_prep.lexicon.contexts.text import BOUNDARY, NAME, NUMBER, SPECIAL_FORMS, IndexedText
from data_prep.tokenization.casing import capitalised, is_mark
from data_prep.tokenization.tokenizers import Tokenizer
from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.symbols import UNKNOWN, category

MAX_SENTENCE = 60  # tokens
_MIN_TWIN_COUNT, _MIN_TWIN_SHARE = 100, 0.15  # of the rarer casing
_MIN_ALONE_FREQUENCY = 6e-5  # in the text, of a word's uses as a clause of its own
_MAX_TWIN_BURSTINESS = 0.12  # Beyond it, the capital marks somebody's name, as in "Mr. Brown".


def read_text(lines: Iterable[str], tokenizer: Tokenizer) -> IndexedText:
    cased_forms, cased_ids = _read_sentences(lines, tokenizer)

    def of_each_token(values: Iterable[bool]) -> NDArray[np.bool_]:
        return np.fromiter(values, bool)[cased_ids]

    is_capitalised = of_each_token(form[0].isupper() for form in cased_forms)
    is_lower = of_each_token(form[0].islower() for form in cased_forms)
    continues = of_each_token(f[-1].isalpha() or f.strip(GLUE) == "," for f in cased_forms)
    ends_in_colon = of_each_token(form.strip(GLUE) in (":", ";") for form in cased_forms)

    id_of = {form: number for number, form in enumerate(SPECIAL_FORMS)}
    lower_ids = [BOUNDARY] + [
        id_of.setdefault(form.lower(), len(id_of)) if category(form) == UNKNOWN else NUMBER
        for form in cased_forms[1:]
    ]
    ids = np.array(lower_ids, np.int32)[cased_ids]
    is_inside = np.roll(continues, 1)
    is_name = find_names(ids, is_capitalised, is_inside, len(id_of))
    is_name &= [not form.endswith(".") for form in id_of]  # Titles such as "Mr." are words.
    is_name[: len(SPECIAL_FORMS)] = False
    names = frozenset(itertools.compress(id_of, is_name))
    ids[is_name[ids] & is_capitalised] = NAME
    precedes_mark = np.roll(of_each_token(map(is_mark, cased_forms)), -1)
    stands_alone = is_capitalised & (np.roll(ids, 1) == BOUNDARY) & precedes_mark
    forms = _separate_twins(list(id_of), ids, is_capitalised & is_inside, stands_alone, is_lower)

    edges = np.flatnonzero(ids == BOUNDARY)[:-1]
    is_whole = ~is_lower[edges + 1] | ends_in_colon[edges - 1]
    if is_whole.sum() < 0.2 * len(is_whole):  # The text is in lower case throughout.
        is_whole[:] = True
    return dataclasses.replace(by_frequency(forms, ids, is_whole), names=names)


def _separate_twins(
    forms: list[str],
    ids: NDArray[np.int32],
    is_capitalised_inside: NDArray[np.bool_],
    stands_alone: NDArray[np.bool_],
    is_lower: NDArray[np.bool_],
) -> list[str]:
    """Gives words their twins, as `text/twins.py` describes them and reads them.

    It changes `ids`, and returns `forms` with the capitalised twins at the end.
    """
    capital_counts = np.bincount(ids[is_capitalised_inside], minlength=len(forms))
    lower_counts = np.bincount(ids[is_lower], minlength=len(forms))
    rarer = np.minimum(capital_counts, lower_counts)
    commoner = np.maximum(capital_counts, lower_counts)
    is_twin = (rarer >= _MIN_TWIN_COUNT) & (rarer >= _MIN_TWIN_SHARE * commoner)
    is_twin &= burstiness(ids, is_capitalised_inside, len(forms)) < _MAX_TWIN_BURSTINESS
    alone_counts = np.bincount(ids[stands_alone], minlength=len(forms))
    is_often_alone = alone_counts >= max(_MIN_TWIN_COUNT, _MIN_ALONE_FREQUENCY * len(ids))
    is_twin |= is_often_alone & (lower_counts > alone_counts + capital_counts)
    is_twin[: len(SPECIAL_FORMS)] = False
    twin_ids = len(forms) + np.cumsum(is_twin) - 1
    is_usually_capitalised = (capital_counts > lower_counts)[ids]
    changed = is_twin[ids] & (
        is_capitalised_inside | stands_alone | is_usually_capitalised & ~is_lower
    )
    ids[changed] = twin_ids[ids[changed]]
    return forms + [capitalised(form) for form in itertools.compress(forms, is_twin)]


def _read_sentences(
    lines: Iterable[str], tokenizer: Tokenizer
) -> tuple[list[str], NDArray[np.int32]]:
    """The distinct tokens, and the text as their numbers, with EDGE around each sentence."""
    number_of: dict[str, int] = defaultdict(lambda: len(number_of))
    ids = array.array("i", [number_of[SPECIAL_FORMS[BOUNDARY]]])
    for line in lines:
        for sentence in tokenizer.segments(line.split(), MAX_SENTENCE):
            if len(sentence) <= MAX_SENTENCE and any(map(str.isalnum, "".join(sentence))):
                ids.extend(map(number_of.__getitem__, sentence))
                ids.append(BOUNDARY)
    return list(number_of), np.array(ids, np.int32)


def by_frequency(
    forms: list[str], ids: NDArray[np.int32], is_whole: NDArray[np.bool_]
) -> IndexedText:
    counts, first = np.bincount(ids, minlength=len(forms)), len(SPECIAL_FORMS)
    words = first + np.argsort(-counts[first:], kind="stable")[: np.count_nonzero(counts[first:])]
    order = np.concatenate([np.arange(first), words])
    new_id = np.zeros(len(forms), np.int32)
    new_id[order] = np.arange(len(order))
    return IndexedText([forms[old_id] for old_id in order], counts[order], new_id[ids], is_whole)
