"""Extracts and counts the phrase pairs of word-aligned sentences (Koehn et al. 2003)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from data_prep.common.compiled import Ids, Keys, compiled, compiled_inner, extend_key
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.contexts.text import BOUNDARY
from data_prep.synthetic.phrase_based.aligned_pairs import Aligned, Masks, split_sentences

MAX_PHRASE = 4  # The most words in a phrase. Longer ones are rare, and slow the decoder down.
PADDING = -1  # It fills the rest of a shorter phrase.


class PhrasePairs(NamedTuple):
    """Phrase pairs with their word alignments and their counts.

    `sources`, `targets` and `masks` are [pairs, MAX_PHRASE]. An empty phrase is all PADDING.
    """

    sources: Ids
    targets: Ids
    masks: NDArray[np.uint8]  # The links of each target word within the pair, as in `Aligned`.
    counts: Floats

    def select(self, which: Ints | NDArray[np.bool_]) -> "PhrasePairs":
        """Returns the pairs that an array of indices or booleans chooses."""
        return PhrasePairs(
            self.sources[which], self.targets[which], self.masks[which], self.counts[which]
        )

    def weighted(self, weight: float) -> "PhrasePairs":
        """Returns the pairs with their counts multiplied by `weight`."""
        return self._replace(counts=weight * self.counts)

    def reversed(self) -> "PhrasePairs":
        """Returns the pairs with source and target swapped, and their alignments transposed."""
        masks = np.zeros_like(self.masks)
        for i in range(MAX_PHRASE):
            for j in range(MAX_PHRASE):
                masks[:, i] |= (self.masks[:, j] >> i & 1) << j
        return PhrasePairs(self.targets, self.sources, masks, self.counts)


def extract_phrases(pairs: Aligned) -> PhrasePairs:
    """Counts every phrase pair that contains a link and has no link to a word outside it."""
    return merge([_extract(pairs)])


def word_pairs(lexicon: sparse.csr_array) -> PhrasePairs:
    """Returns a lexicon's entries as one-word phrases. BOUNDARY becomes an empty phrase."""
    entries = lexicon.tocoo()
    pairs = _blank_pairs(entries.nnz)
    pairs.sources[:, 0] = np.where(entries.row == BOUNDARY, PADDING, entries.row)
    pairs.targets[:, 0] = np.where(entries.col == BOUNDARY, PADDING, entries.col)
    pairs.masks[:, 0] = (entries.row != BOUNDARY) & (entries.col != BOUNDARY)
    return pairs._replace(counts=entries.data)


def merge(parts: Sequence[PhrasePairs]) -> PhrasePairs:
    """Joins sets of pairs. Equal pairs add up their counts, and keep the first one's alignment."""
    pairs = PhrasePairs(*map(np.concatenate, zip(*parts, strict=True)))
    keys = np.uint64(3) * phrase_keys(pairs.sources) + phrase_keys(pairs.targets)
    _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
    return pairs.select(first)._replace(counts=np.bincount(groups, pairs.counts).astype(float))


@compiled
def phrase_keys(phrases: Ids) -> Keys:
    """Returns the hash key of each row of `phrases`, ignoring PADDING."""
    keys = np.zeros(len(phrases), np.uint64)
    for number, phrase in enumerate(phrases):
        for word in phrase:
            if word != PADDING:
                keys[number] = extend_key(keys[number], word)
    return keys


@compiled_inner
def span_mask(start: int, end: int) -> int:
    """Returns an integer whose bits are set from `start` up to, but not including, `end`."""
    return (1 << end) - (1 << start)


@compiled
def _blank_pairs(size: int) -> PhrasePairs:
    """Returns `size` pairs of empty phrases, each with the count 1."""
    padding = np.full((size, MAX_PHRASE), PADDING, np.int32)
    return PhrasePairs(padding, padding.copy(), np.zeros(padding.shape, np.uint8), np.ones(size))


@compiled
def _extract(pairs: Aligned) -> PhrasePairs:
    """Returns every occurrence of a phrase pair, each with the count 1."""
    # With a list comprehension here, Numba would remove the writes to `phrases` as dead code.
    sentences, spans, size = split_sentences(pairs), [], 0
    for sentence in sentences:
        spans.append(_consistent_spans(len(sentence.source), sentence.masks))
        size += len(spans[-1])
    phrases, filled = _blank_pairs(size), 0
    for number, (source, target, masks) in enumerate(sentences):
        for source_start, source_end, target_start, target_end in spans[number]:
            for i in range(source_start, source_end):
                phrases.sources[filled, i - source_start] = source[i]
            for j in range(target_start, target_end):
                phrases.targets[filled, j - target_start] = target[j]
                phrases.masks[filled, j - target_start] = masks[j] >> source_start
            filled += 1
    return phrases


@compiled
def _consistent_spans(source_length: int, masks: Masks) -> list[tuple[int, int, int, int]]:
    """Returns the spans of one sentence's phrase pairs, given the `masks` of its target words.

    Each is (source start, source end, target start, target end).
    """
    spans = []
    for target_start in range(len(masks)):
        for target_end in range(target_start + 1, min(target_start + MAX_PHRASE, len(masks)) + 1):
            inside = _union(masks[target_start:target_end])
            outside = _union(masks[:target_start]) | _union(masks[target_end:])
            if inside == 0:
                continue
            for start in range(source_length):
                for end in range(start + 1, min(start + MAX_PHRASE, source_length) + 1):
                    span = span_mask(start, end)
                    if inside & ~span == 0 and outside & span == 0:
                        spans.append((start, end, target_start, target_end))
    return spans


@compiled_inner
def _union(masks: Masks) -> int:
    """Returns the bitwise OR of the masks: all source words that any of them links to."""
    union = 0
    for mask in masks:
        union |= mask
    return union
