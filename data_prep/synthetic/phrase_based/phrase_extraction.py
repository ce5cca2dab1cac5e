"""Phrase pairs and their counts, extracted from word-aligned sentences (Koehn et al. 2003)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from data_prep.common.compiled import Ids, Keys, compiled, compiled_inner, extend_key
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.contexts.text import BOUNDARY
from data_prep.synthetic.phrase_based.aligned_pairs import Aligned, Masks, split_sentences

MAX_PHRASE = 4  # words
PADDING = -1


class PhrasePairs(NamedTuple):
    """`sources`, `targets` and `masks` are [pairs, MAX_PHRASE]. A phrase may be all PADDING."""

    sources: Ids
    targets: Ids
    masks: NDArray[np.uint8]  # of each target word, as in `Aligned`
    counts: Floats

    def select(self, which: Ints | NDArray[np.bool_]) -> "PhrasePairs":
        return PhrasePairs(
            self.sources[which], self.targets[which], self.masks[which], self.counts[which]
        )

    def weighted(self, weight: float) -> "PhrasePairs":
        return self._replace(counts=weight * self.counts)

    def reversed(self) -> "PhrasePairs":
        masks = np.zeros_like(self.masks)
        for i in range(MAX_PHRASE):
            for j in range(MAX_PHRASE):
                masks[:, i] |= (self.masks[:, j] >> i & 1) << j
        return PhrasePairs(self.targets, self.sources, masks, self.counts)


def extract_phrases(pairs: Aligned) -> PhrasePairs:
    """Every phrase pair that has a link inside, and none to a word outside."""
    return merge([_extract(pairs)])


def word_pairs(lexicon: sparse.csr_array) -> PhrasePairs:
    """A lexicon's entries as phrases of one word, or of none for EDGE."""
    entries = lexicon.tocoo()
    pairs = _blank_pairs(entries.nnz)
    pairs.sources[:, 0] = np.where(entries.row == BOUNDARY, PADDING, entries.row)
    pairs.targets[:, 0] = np.where(entries.col == BOUNDARY, PADDING, entries.col)
    pairs.masks[:, 0] = (entries.row != BOUNDARY) & (entries.col != BOUNDARY)
    return pairs._replace(counts=entries.data)


def merge(parts: Sequence[PhrasePairs]) -> PhrasePairs:
    """Adds up the counts of equal pairs, which keep the alignment of the first."""
    pairs = PhrasePairs(*map(np.concatenate, zip(*parts, strict=True)))
    keys = np.uint64(3) * phrase_keys(pairs.sources) + phrase_keys(pairs.targets)
    _, first, groups = np.unique(keys, return_index=True, return_inverse=True)
    return pairs.select(first)._replace(counts=np.bincount(groups, pairs.counts).astype(float))


@compiled
def phrase_keys(phrases: Ids) -> Keys:
    keys = np.zeros(len(phrases), np.uint64)
    for number, phrase in enumerate(phrases):
        for word in phrase:
            if word != PADDING:
                keys[number] = extend_key(keys[number], word)
    return keys


@compiled_inner
def span_mask(start: int, end: int) -> int:
    """With the bits from `start` up to, but without, `end`."""
    return (1 << end) - (1 << start)


@compiled
def _blank_pairs(size: int) -> PhrasePairs:
    padding = np.full((size, MAX_PHRASE), PADDING, np.int32)
    return PhrasePairs(padding, padding.copy(), np.zeros(padding.shape, np.uint8), np.ones(size))


@compiled
def _extract(pairs: Aligned) -> PhrasePairs:
    # After a list comprehension here, Numba would take the writes to `phrases` for dead code.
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
    """The start and end in the source, and then in the target, of one sentence's phrase pairs."""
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
    union = 0
    for mask in masks:
        union |= mask
    return union
