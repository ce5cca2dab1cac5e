"""Word-aligned sentence pairs, and how often each two words are aligned in them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from data_prep.common.compiled import Ids, compiled
from data_prep.lexicon.contexts.text import BOUNDARY

Masks = NDArray[np.int64]


class Aligned(NamedTuple):
    """Sentence pairs. Both sides have EDGE before the first sentence and after every one."""

    source: Ids
    target: Ids
    masks: Masks  # of each target id: bit i is set if it is aligned to word i of its source


def count_links(pairs: Aligned, shape: tuple[int, int]) -> sparse.csr_array:
    """[source words, target words]. An unaligned word counts as aligned to EDGE."""
    rows, columns = _links(pairs)
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape)


@compiled
def split_sentences(pairs: Aligned) -> list[Aligned]:
    """Each pair by itself, without EDGE."""
    source_edges = np.flatnonzero(pairs.source == BOUNDARY)
    target_edges = np.flatnonzero(pairs.target == BOUNDARY)
    sentences = []
    for number in range(len(source_edges) - 1):
        source = pairs.source[source_edges[number] + 1 : source_edges[number + 1]]
        start, end = target_edges[number] + 1, target_edges[number + 1]
        sentences.append(Aligned(source, pairs.target[start:end], pairs.masks[start:end]))
    return sentences


@compiled
def _links(pairs: Aligned) -> tuple[Ids, Ids]:
    """The source word and the target word of each."""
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
