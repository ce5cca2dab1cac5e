"""Describes each word by the words around it, in terms that both languages share.

The first language's neighbours are named by their translations so far. A word's *form* vector has
its adjacent words and their endings, which tell its grammar, and the stems near it. Its *topic*
vector has the stems near any of its inflected forms, so a rare form profits from the common ones.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from data_prep.common.id_arrays import Ints
from data_prep.common.threads import for_both_languages
from data_prep.lexicon.associations import associations
from data_prep.lexicon.paradigms import ENDING_LETTERS
from data_prep.lexicon.spelling.language import Language

_NEAR, _FAR, _FAR_WEIGHT = 4, 10, 0.5  # Words beyond the near window count for less.
_STEM_LETTERS = 5
_FUNCTION_WORDS = 200  # These commonest words stand for themselves, instead of their endings.
# The shares of the adjacent words and of the topic vector in a similarity, for a rare word and for
# a very common one. A common word is mostly a function word, which has no topic.
_ADJACENT_SHARES, _TOPIC_SHARES = (0.15, 0.7), (0.5, 0.05)
_COMMON_SHARE = 2e-4  # A word that makes up this share of the text is half way between the two.
_ENDING_SHARE = 0.33  # of the adjacent words' share
_MIN_INFORMATION = 0.5  # Weaker associations with a topic are dropped, which saves much time.
_EDGE, _UNLISTED = " edge", " unlisted"  # Names that no token can have.


class ContextVectors(NamedTuple):
    """Two matrices with a row for each entry. An entry's two rows have a joint length of 1."""

    form: sparse.csr_array
    topic: sparse.csr_array


class ContextCounts:
    """How often each entry of a language has each token to its left, to its right, and near."""

    def __init__(self, language: Language) -> None:
        self.language, stream = language, language.stream
        shape = len(language.forms), language.boundary + 1
        words = np.flatnonzero(stream < language.word_count)
        phrases = np.flatnonzero(language.phrase_starts >= 0)
        entries = np.concatenate([stream[words], language.phrase_starts[phrases]])
        firsts, lasts = np.concatenate([words, phrases]), np.concatenate([words, phrases + 1])
        sentences = np.cumsum(stream == language.boundary, dtype=np.int32)

        def count(positions: Ints, is_adjacent: bool = False) -> sparse.csr_array:
            positions = np.clip(positions, 0, len(stream) - 1)
            is_kept = is_adjacent | (sentences[positions] == sentences[firsts])
            cells = entries[is_kept], stream[positions[is_kept]]
            return sparse.csr_array((np.ones(len(cells[0]), np.float32), cells), shape)

        self.left, self.right = count(firsts - 1, True), count(lasts + 1, True)
        self.near = self.left + self.right
        for distance in range(2, _FAR + 1):
            weight = 1 if distance <= _NEAR else _FAR_WEIGHT
            self.near += weight * (count(firsts - distance) + count(lasts + distance))


def context_vectors(
    counts: Sequence[ContextCounts], translations: Sequence[str], size: int
) -> list[ContextVectors]:
    """Returns the vectors of both languages.

    Args:
        counts: Those of the two languages.
        translations: For each token of the first language, a token of the second, or "" if it has
            no translation yet.
        size: How many of each language's commonest tokens get vectors. Phrases always do.
    """
    second = counts[1].language
    names = [
        [*tokens, _UNLISTED, _EDGE] for tokens in (translations, second.forms[: second.word_count])
    ]
    whole = {*second.forms[:_FUNCTION_WORDS], _UNLISTED, _EDGE}
    by_word = _shared_columns(names, str)
    by_stem = _shared_columns(names, lambda name: name[:_STEM_LETTERS])
    by_ending = _shared_columns(
        names, lambda name: f" {name}" if name in whole else name[-ENDING_LETTERS:]
    )

    def vectors(side: int) -> ContextVectors:
        own = counts[side]
        entries = np.arange(len(own.language.forms))
        is_wanted = (entries < size) | (entries >= own.language.word_count)
        wanted = sparse.diags_array(is_wanted.astype(np.float32), format="csr")
        wanted.eliminate_zeros()
        left, right, near = wanted @ own.left, wanted @ own.right, own.near @ by_stem[side]
        frequency = own.language.counts.astype(float) / own.language.tokens
        commonness = frequency / (frequency + _COMMON_SHARE)
        adjacent = np.interp(commonness, (0, 1), _ADJACENT_SHARES)
        topical = np.interp(commonness, (0, 1), _TOPIC_SHARES)
        parts = [associations(wanted @ near, 1 - adjacent - topical)]
        for neighbours in left, right:
            parts += [
                associations(neighbours @ by_word[side], adjacent * (1 - _ENDING_SHARE) / 2),
                associations(neighbours @ by_ending[side], adjacent * _ENDING_SHARE / 2),
            ]
        form = sparse.hstack(parts, format="csr", dtype=np.float32)
        pooled = (wanted @ own.language.relatives + wanted) @ near
        topic = associations(pooled, topical, _MIN_INFORMATION)
        return ContextVectors(form, topic)

    return for_both_languages(vectors)


def _shared_columns(
    names: Sequence[Sequence[str]], class_of: Callable[[str], str]
) -> list[sparse.csr_array]:
    """Returns, for each language, a matrix that maps its tokens to the classes that both have."""
    classes = [[class_of(name) if name else "" for name in side] for side in names]
    shared = sorted(set(classes[0]).intersection(classes[1]) - {""})
    column_of = {name: column for column, name in enumerate(shared)}
    matrices = []
    for side in classes:
        columns = np.array([column_of.get(name, -1) for name in side])
        rows = np.flatnonzero(columns >= 0)
        ones = np.ones(len(rows), np.float32)
        matrices.append(sparse.csr_array((ones, (rows, columns[rows])), (len(side), len(shared))))
    return matrices
