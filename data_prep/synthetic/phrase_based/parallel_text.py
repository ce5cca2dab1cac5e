"""Brings the user's parallel sentences into the teacher, as text and as dictionary entries."""

import dataclasses
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from data_prep.common.compiled import Ids
from data_prep.lexicon.bilingual_data import TokenPair
from data_prep.lexicon.contexts.reading import MAX_SENTENCE, sorted_by_frequency
from data_prep.lexicon.contexts.text import BOUNDARY, NAME, NUMBER, IndexedText
from data_prep.synthetic.phrase_based.aligned_pairs import count_links
from data_prep.synthetic.phrase_based.aligner import align
from data_prep.tokenization.casing import case_variant_at
from data_prep.vocabulary.symbols import UNKNOWN, category

# Two words become a dictionary entry if they are linked this often, and in this share of the links
# of each. Lower limits give more entries, and more wrong ones.
_MIN_LINKS = 2
_MIN_SHARE = 0.3
# The sentences are added to the text several times, so that all their words enter the vocabulary.
# A large parallel text is repeated less, to bound the tokens that each language gains.
_MAX_REPEATS = 5
_MAX_ADDED_TOKENS = 1_000_000


def aligned_words(sentences: Sequence[TokenPair]) -> list[tuple[str, str]]:
    """Aligns tokenized sentence pairs, and returns the lower-case word pairs that they show.

    The pairs that are linked most often come first.
    """
    sentences = _short_pairs(sentences)
    numbers: list[dict[str, int]] = [{"": BOUNDARY} for _ in range(2)]
    sides = [
        _flat_array(
            [known.setdefault(token.lower(), len(known)) for token in pair[side]]
            for pair in sentences
        )
        for side, known in enumerate(numbers)
    ]
    shape = len(numbers[0]), len(numbers[1])
    links = count_links(align(sides[0], sides[1], sparse.csr_array(shape)), shape).tocoo()
    uses = np.maximum(links.sum(axis=1)[links.row], links.sum(axis=0)[links.col])
    is_entry = (links.data >= _MIN_LINKS) & (links.data >= _MIN_SHARE * uses)
    first, second = map(list, numbers)
    pairs = [
        (first[links.row[entry]], second[links.col[entry]])
        for entry in np.argsort(-links.data, kind="stable")
        if is_entry[entry]
    ]
    return [pair for pair in pairs if all(any(map(str.isalpha, word)) for word in pair)]


def with_parallel(
    texts: Sequence[IndexedText], sentences: Sequence[TokenPair]
) -> tuple[list[IndexedText], list[Ids]]:
    """Appends each side of the parallel `sentences` to its language's text.

    Returns the longer texts, whose ids are renumbered, and each side as a flat array in the new
    ids.
    """
    sentences = _short_pairs(sentences)
    tokens = sum(len(pair[0]) + len(pair[1]) for pair in sentences)
    repeats = max(1, min(_MAX_REPEATS, 2 * _MAX_ADDED_TOKENS // max(tokens, 1)))
    extended, sides = [], []
    for side, text in enumerate(texts):
        id_of = {form: number for number, form in enumerate(text.forms)}
        encoded = (_encode(pair[side], pair[1 - side], id_of, text.names) for pair in sentences)
        added = _flat_array(encoded)[1:]
        ids = np.concatenate([text.ids, np.tile(added, repeats)])
        has_stop = np.array([not pair[side][-1].isalnum() for pair in sentences], bool)
        is_complete = np.concatenate([text.is_complete, np.tile(has_stop, repeats)])
        longer = dataclasses.replace(
            sorted_by_frequency(list(id_of), ids, is_complete), names=text.names
        )
        extended.append(longer)
        sides.append(longer.ids[len(longer.ids) - len(added) - 1 :])
    return extended, sides


def _encode(
    tokens: list[str], translation: list[str], id_of: dict[str, int], names: frozenset[str]
) -> list[int]:
    """Returns the teacher's ids for one side of a pair, and adds its new words to `id_of`.

    A token with a capital is a name if it is among `names`, or if it is new and appears unchanged
    in the `translation`.
    """
    ids = []
    for position, token in enumerate(tokens):
        lower = token.lower()
        is_copied = token in translation and lower not in id_of
        if category(token) != UNKNOWN:
            ids.append(NUMBER)
        elif token != lower and (lower in names or is_copied):
            ids.append(NAME)
        else:
            form = case_variant_at(tokens, position, position > 0, id_of) or lower
            ids.append(id_of.setdefault(form, len(id_of)))
    return ids


def _short_pairs(sentences: Sequence[TokenPair]) -> list[TokenPair]:
    """Returns the pairs in which neither side is too long for the aligner and the decoder."""
    return [pair for pair in sentences if max(map(len, pair)) <= MAX_SENTENCE]


def _flat_array(sentences: Iterable[list[int]]) -> Ids:
    """Joins lists of ids into a flat array of sentences."""
    return np.array(
        [BOUNDARY, *(word for words in sentences for word in (*words, BOUNDARY))], np.int32
    )
