"""Aligns the letters of word pairs by an edit distance whose costs are learned from the pairs."""

import numpy as np
from anyascii import anyascii

from data_prep.common.compiled import (
    compiled,
)
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.spelling.alphabet import (
    END_CODE,
    START_CODE,
    WIDTH,
    Alphabet,
    Spellings,
)

MAX_OUTPUT = 4  # One letter becomes at most this many, which then fit in 32 bits.
NO_OUTPUT = -1
_PASSES = 3
_GAP = 0  # In a table of costs, this row is for insertions and this column is for deletions.


def align_letters(sources: Spellings, targets: Spellings, alphabet: Alphabet) -> Ints:
    """Returns what each source letter becomes, as [pairs, WIDTH].

    An output is up to `MAX_OUTPUT` letter codes packed into one number, the first in the lowest
    byte. Padding and longer outputs are `NO_OUTPUT`. Only the first pass relies on a
    transliteration; the others use the costs that the pass before found.
    """
    plain = np.array([anyascii(letter).lower()[:1] or letter for letter in alphabet.letters])
    costs = np.where(plain[:, None] == plain, 0.0, 3.0)
    costs[_GAP, :] = costs[:, _GAP] = 2.5
    for _ in range(_PASSES):
        outputs, counts = _align(sources, targets, costs)
        counts += 0.1
        totals = counts.sum(axis=1, keepdims=True)
        totals[_GAP] = counts.sum() / 4
        costs = -np.log(counts / totals)
    return outputs


@compiled
def _align(sources: Spellings, targets: Spellings, costs: Floats) -> tuple[Ints, Floats]:
    """Returns the outputs of the cheapest alignments, and how often each edit was used."""
    outputs = np.full(sources.codes.shape, NO_OUTPUT, np.int64)
    counts = np.zeros(costs.shape)
    total = np.zeros((WIDTH, WIDTH))
    for pair in range(len(outputs)):
        source, target = sources.codes[pair], targets.codes[pair]
        rows, columns = sources.lengths[pair] - 1, targets.lengths[pair] - 1
        for i in range(rows):
            for j in range(columns):
                best = 0.0 if i == 0 and j == 0 else np.inf
                if i > 0 and j > 0:
                    best = total[i - 1, j - 1] + costs[source[i], target[j]]
                if i > 0:
                    best = min(best, total[i - 1, j] + costs[source[i], _GAP])
                if j > 0:
                    best = min(best, total[i, j - 1] + costs[_GAP, target[j]])
                total[i, j] = best

        for i in range(rows + 1):
            outputs[pair, i] = 0
        i, j = rows - 1, columns - 1
        while i > 0 or j > 0:
            # Ties go to gaps, so that equal changes are always aligned in the same way.
            if j > 0 and total[i, j] >= total[i, j - 1] + costs[_GAP, target[j]] - 1e-9:
                counts[_GAP, target[j]] += 1
                owner = rows if i == rows - 1 else i  # An added ending belongs to the end mark.
                outputs[pair, owner] = _prepend(outputs[pair, owner], target[j])
                j -= 1
            elif i > 0 and total[i, j] >= total[i - 1, j] + costs[source[i], _GAP] - 1e-9:
                counts[source[i], _GAP] += 1
                i -= 1
            else:
                counts[source[i], target[j]] += 1
                outputs[pair, i] = _prepend(outputs[pair, i], target[j])
                i, j = i - 1, j - 1
    counts[START_CODE] = counts[END_CODE] = 0
    return outputs, counts


@compiled
def _prepend(output: int, code: int) -> int:
    if output == NO_OUTPUT or output >> (8 * (MAX_OUTPUT - 1)):
        return NO_OUTPUT
    return (output << 8) | code
