"""Reads tokenized lines into the teacher's `IndexedText`."""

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

MAX_SENTENCE = 60  # The most tokens that the decoder takes in one sentence.
# A word gets a case variant if its rarer casing has this count, and this share of the commoner
# casing's count. Lower limits split the counts of words that have only one meaning.
_MIN_VARIANT_COUNT = 100
_MIN_VARIANT_SHARE = 0.15
_MAX_VARIANT_BURSTINESS = 0.12  # Above this, the capital marks a name, as in "Mr. Brown".
# A word also gets one if its uses as a clause of its own, as in "Well,", are this frequent.
_MIN_ALONE_FREQUENCY = 6e-5
_MIN_COMPLETE_SHARE = 0.2  # If fewer sentences start with a capital, the text is in lower case.


def read_text(lines: Iterable[str], tokenizer: Tokenizer) -> IndexedText:
    """Splits tokenized `lines` into sentences, and gives each lower-case token an id.

    Names become NAME, and numbers and URLs become NUMBER. A word whose capital changes its meaning
    gets a second id. Sentences that are too long or have no word are left out.
    """
    cased_forms, cased_ids = _read_sentences(lines, tokenizer)

    def per_token(values: Iterable[bool]) -> NDArray[np.bool_]:
        """Expands a value for each cased form into a value for each token of the text."""
        return np.fromiter(values, bool)[cased_ids]

    is_capitalised = per_token(form[0].isupper() for form in cased_forms)
    is_lower = per_token(form[0].islower() for form in cased_forms)
    continues = per_token(f[-1].isalpha() or f.strip(GLUE) == "," for f in cased_forms)
    ends_in_colon = per_token(form.strip(GLUE) in (":", ";") for form in cased_forms)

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

    precedes_mark = np.roll(per_token(map(is_mark, cased_forms)), -1)
    stands_alone = is_capitalised & (np.roll(ids, 1) == BOUNDARY) & precedes_mark
    forms = _separate_case_variants(
        list(id_of), ids, is_capitalised & is_inside, stands_alone, is_lower
    )

    boundaries = np.flatnonzero(ids == BOUNDARY)[:-1]
    is_complete = ~is_lower[boundaries + 1] | ends_in_colon[boundaries - 1]
    if is_complete.sum() < _MIN_COMPLETE_SHARE * len(is_complete):
        is_complete[:] = True
    return dataclasses.replace(sorted_by_frequency(forms, ids, is_complete), names=names)


def _separate_case_variants(
    forms: list[str],
    ids: NDArray[np.int32],
    is_capitalised_inside: NDArray[np.bool_],
    stands_alone: NDArray[np.bool_],
    is_lower: NDArray[np.bool_],
) -> list[str]:
    """Gives a second id to words whose capital changes their meaning, such as "sie" and "Sie".

    It changes `ids` in place, and returns `forms` with the capitalised variants appended. The
    boolean arrays have an item for each token. At translation time, `casing.case_variant_at` makes
    the same choice between the variants.
    """
    capital_counts = np.bincount(ids[is_capitalised_inside], minlength=len(forms))
    lower_counts = np.bincount(ids[is_lower], minlength=len(forms))
    rarer = np.minimum(capital_counts, lower_counts)
    commoner = np.maximum(capital_counts, lower_counts)
    has_variant = (rarer >= _MIN_VARIANT_COUNT) & (rarer >= _MIN_VARIANT_SHARE * commoner)
    has_variant &= burstiness(ids, is_capitalised_inside, len(forms)) < _MAX_VARIANT_BURSTINESS
    alone_counts = np.bincount(ids[stands_alone], minlength=len(forms))
    is_often_alone = alone_counts >= max(_MIN_VARIANT_COUNT, _MIN_ALONE_FREQUENCY * len(ids))
    has_variant |= is_often_alone & (lower_counts > alone_counts + capital_counts)
    has_variant[: len(SPECIAL_FORMS)] = False
    variant_ids = len(forms) + np.cumsum(has_variant) - 1
    is_usually_capitalised = (capital_counts > lower_counts)[ids]
    changed = has_variant[ids] & (
        is_capitalised_inside | stands_alone | is_usually_capitalised & ~is_lower
    )
    ids[changed] = variant_ids[ids[changed]]
    return forms + [capitalised(form) for form in itertools.compress(forms, has_variant)]


def _read_sentences(
    lines: Iterable[str], tokenizer: Tokenizer
) -> tuple[list[str], NDArray[np.int32]]:
    """Returns the distinct cased tokens, and the text as a flat array of sentences."""
    number_of: dict[str, int] = defaultdict(lambda: len(number_of))
    ids = array.array("i", [number_of[SPECIAL_FORMS[BOUNDARY]]])
    for line in lines:
        for sentence in tokenizer.segments(line.split(), MAX_SENTENCE):
            has_word = sentence[0].isalnum() or any(map(str.isalnum, "".join(sentence)))
            if has_word and len(sentence) <= MAX_SENTENCE:
                ids.extend(map(number_of.__getitem__, sentence))
                ids.append(BOUNDARY)
    return list(number_of), np.array(ids, np.int32)


def sorted_by_frequency(
    forms: list[str], ids: NDArray[np.int32], is_complete: NDArray[np.bool_]
) -> IndexedText:
    """Returns a text whose ids are renumbered by falling frequency, without the unused forms.

    SPECIAL_FORMS keep their ids. `is_complete` has an item for each sentence.
    """
    counts, first = np.bincount(ids, minlength=len(forms)), len(SPECIAL_FORMS)
    used_words = np.count_nonzero(counts[first:])
    words = first + np.argsort(-counts[first:], kind="stable")[:used_words]
    order = np.concatenate([np.arange(first), words])
    new_id = np.zeros(len(forms), np.int32)
    new_id[order] = np.arange(len(order))
    return IndexedText([forms[old_id] for old_id in order], counts[order], new_id[ids], is_complete)
