"""The user's parallel sentences, as the teacher reads them."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy import sparse

from data_prep.common.compiled import Ids
from data_prep.lexicon.bilingual_data import TokenPair
from data_prep.lexicon.contexts.reading import MAX_SENTENCE, by_frequency
from data_prep.lexicon.contexts.text import BOUNDARY, NAME, NUMBER, IndexedText
from data_prep.synthetic.phrase_based.aligned_pairs import count_links
from data_prep.synthetic.phrase_based.aligner import align
from data_prep.tokenization.casing import case_variant_at
from data_prep.vocabulary.symbols import UNKNOWN, category

_MIN_LINKS, _MIN_SHARE = 2, 0.3  # of the links of each of its words, for a pair to be an entry
# The sentences count this often in the text, so that all their words enter the vocabulary.
_MAX_REPEATS, _MAX_ADDED_TOKENS = 5, 1_000_000


def aligned_words(sentences: Sequence[TokenPair]) -> list[tuple[str, str]]:
    """The lower-case words that the sentences show to be translations, the surest first."""
    sentences = _short(sentences)
    numbers: list[dict[str, int]] = [{"": BOUNDARY} for _ in range(2)]
    sides = [
        _flat(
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
    """Each text with its side of the sentences at its end, and those sides in the new ids."""
    sentences = _short(sentences)
    tokens = sum(len(pair[0]) + len(pair[1]) for pair in sentences)
    repeats = max(1, min(_MAX_REPEATS, 2 * _MAX_ADDED_TOKENS // max(tokens, 1)))
    extended, sides = [], []
    for side, text in enumerate(texts):
        id_of = {form: number for number, form in enumerate(text.forms)}
        read = _reader(id_of, text.names)
        added = _flat(read(pair[side], pair[1 - side]) for pair in sentences)[1:]
        ids = np.concatenate([text.ids, np.tile(added, repeats)])
        has_stop = np.array([not pair[side][-1].isalnum() for pair in sentences], bool)
        is_whole = np.concatenate([text.is_whole, np.tile(has_stop, repeats)])
        longer = dataclasses.replace(by_frequency(list(id_of), ids, is_whole), names=text.names)
        extended.append(longer)
        sides.append(longer.ids[len(longer.ids) - len(added) - 1 :])
    return extended, sides


def _reader(
    id_of: dict[str, int], names: frozenset[str]
) -> Callable[[list[str], list[str]], list[int]]:
    """It adds new words to `id_of`."""

    def word(tokens: list[str], position: int, translation: list[str]) -> int:
        token, lower = tokens[position], tokens[position].lower()
        if category(token) != UNKNOWN:
            return NUMBER
        if token != lower and (lower in names or (token in translation and lower not in id_of)):
            return NAME
        return id_of.setdefault(
            case_variant_at(tokens, position, position > 0, id_of) or lower, len(id_of)
        )

    return lambda tokens, translation: [
        word(tokens, position, translation) for position in range(len(tokens))
    ]


def _short(sentences: Sequence[TokenPair]) -> list[TokenPair]:
    return [pair for pair in sentences if max(map(len, pair)) <= MAX_SENTENCE]


def _flat(sentences: Iterable[list[int]]) -> Ids:
    return np.array(
        [BOUNDARY, *(word for words in sentences for word in (*words, BOUNDARY))], np.int32
    )
