"""Holds word-aligned sentence pairs, and counts how often each two words are linked in them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from data_prep.common.compiled import Ids, compiled
from data_prep.lexicon.contexts.text import BOUNDARY

Masks = NDArray[np.int64]


class Aligned(NamedTuple):
    """Word-aligned sentence pairs. `source` and `target` are flat arrays of sentences."""

    source: Ids
    target: Ids
    masks: Masks  # For each target id, bit i is set if it is linked to word i of its source.


def count_links(pairs: Aligned, shape: tuple[int, int]) -> sparse.csr_array:
    """Returns a [source words, target words] matrix of the given `shape` that counts the links.

    An unaligned word counts as linked to BOUNDARY, which stands for no word.
    """
    rows, columns = _links(pairs)
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)


@compiled
def split_sentences(pairs: Aligned) -> list[Aligned]:
    """Returns each sentence pair on its own, without any BOUNDARY."""
    source_boundaries = np.flatnonzero(pairs.source == BOUNDARY)
    target_boundaries = np.flatnonzero(pairs.target == BOUNDARY)
    sentences = []
    for number in range(len(source_boundaries) - 1):
        source = pairs.source[source_boundaries[number] + 1 : source_boundaries[number + 1]]
        start, end = target_boundaries[number] + 1, target_boundaries[number + 1]
        sentences.append(Aligned(source, pairs.target[start:end], pairs.masks[start:end]))
    return sentences


@compiled
def _links(pairs: Aligned) -> tuple[Ids, Ids]:
    """Returns the source word and the target word of every link, with BOUNDARY for no word."""
    links = []
    no_word = np.int32(BOUNDARY)
    for source, target, masks in split_sentences(pairs):
        aligned_sources = 0
        for j, mask in enumerate(masks):
            aligned_sources |= mask
            if mask == 0:
                links.append((no_word, target[j]))
            for i, word in enumerate(source):
                if mask >> i & 1:
                    links.append((word, target[j]))
        for i, word in enumerate(source):
            if not aligned_sources >> i & 1:
                links.append((word, no_word))
    return np.array([link[0] for link in links]), np.array([link[1] for link in links])
