"""Learns what each letter becomes in the other language, given the letters around it.

The model is one softmax for each source letter over its outputs, which are strings of zero to four
letters. The score of an output is the sum of one weight for each window of context.
"""

from typing import NamedTuple

import numpy as np

from data_prep.common.compiled import (
    NO_KEY,
    Keys,
    Records,
    compiled,
    compiled_inner,
    extend_key,
    find_entry,
    hash_table,
    number_keys,
)
from data_prep.common.id_arrays import Bools, Floats, Ints
from data_prep.lexicon.spelling.alphabet import (
    END_CODE,
    START_CODE,
    UNKNOWN_CODE,
    Alphabet,
    Bytes,
    Spellings,
)
from data_prep.lexicon.spelling.letter_alignment import MAX_OUTPUT, NO_OUTPUT, align_letters
from data_prep.vocabulary.respeller import LetterRules

# Each window is the number of letters before and after. Wide ones learn stems and endings.
WINDOWS = np.array(
    [(0, 0), (0, 1), (1, 0), (1, 1), (0, 2), (2, 0), (1, 2), (2, 1), (0, 3), (3, 0), (2, 2)]
    + [(0, 4), (4, 0), (3, 2), (1, 4)]
)
SLOTS = 24  # A letter keeps this many outputs. More reach rarer changes, and slow the search.
_MIN_OUTPUT_COUNT = 2
_MIN_CONTEXT_COUNT = 3  # A lower count lets one wrong pair confirm itself in the next round.
_EPOCHS = 3
_LEARNING_RATE = 0.25  # A higher rate fits exceptions better, and wrong pairs too.
_MIN_WEIGHT = 0.1  # Smaller weights are dropped, which trades a little accuracy for a small file.
_CONTEXT = np.dtype([("key", np.uint64), ("row", np.int64)])


class LetterModel(NamedTuple):
    """The weights of one direction, in arrays that Numba can read."""

    outputs: Ints  # [letters, SLOTS], packed as `align_letters` does, the commonest first
    output_counts: Ints  # [letters]: the number of slots in use
    table: Records  # a hash table that gives each context's row of `weights`
    weights: Floats  # [contexts, SLOTS]. Row 0 is all zeros, and serves unknown contexts.
    windows: Ints  # [contexts]: the index in `WINDOWS`
    contexts: Bytes  # [contexts, letters]


def train_letter_model(sources: Spellings, targets: Spellings, alphabet: Alphabet) -> LetterModel:
    """Returns the model that best turns each source word into the target word of the same row."""
    aligned = align_letters(sources, targets, alphabet)
    words, positions = np.nonzero(aligned != NO_OUTPUT)
    letters = sources.codes[words, positions]
    outputs, output_counts, labels = _choose_outputs(letters, aligned[words, positions], alphabet)
    order = np.random.default_rng(0).permutation(np.flatnonzero(labels >= 0))
    words, positions, labels = words[order], positions[order], labels[order]

    keys = _context_keys(sources, words, positions).ravel()
    features, first_uses = _number_contexts(keys)
    features = features.reshape(-1, len(WINDOWS))
    examples, windows = np.divmod(first_uses, len(WINDOWS))
    is_seen = np.zeros((len(first_uses), SLOTS), bool)
    is_seen[features, labels[:, None]] = True
    is_seen[0] = False
    weights = _fit(features, labels, output_counts[letters[order]], is_seen)
    weights = np.where(np.abs(weights) < _MIN_WEIGHT, 0, weights.round(2))

    is_kept = np.count_nonzero(weights, axis=1) > 0
    is_kept[0] = True
    examples, windows = examples[is_kept], windows[is_kept]
    table = hash_table(len(windows), _CONTEXT)
    _insert(table, keys[first_uses[is_kept]])
    contexts = _context_letters(sources.codes[words[examples]], positions[examples], windows)
    return LetterModel(outputs, output_counts, table, weights[is_kept], windows, contexts)


def export_rules(model: LetterModel, alphabet: Alphabet) -> LetterRules:
    """Returns the model as JSON data for `Respeller`."""
    outputs = {}
    for code, letter in enumerate(alphabet.letters):
        packed = model.outputs[code, : model.output_counts[code]].astype("<u4")
        outputs[letter] = alphabet.decode(packed.view(np.uint8).reshape(-1, MAX_OUTPUT))
    tables: list[dict[str, dict[str, float]]] = [{} for _ in WINDOWS]
    contexts = alphabet.decode(model.contexts)
    for row, slot in zip(*np.nonzero(model.weights), strict=True):
        window, context = model.windows[row], contexts[row]
        output = outputs[context[WINDOWS[window, 0]]][slot]
        tables[window].setdefault(context, {})[output] = round(float(model.weights[row, slot]), 2)
    shapes = [f"{before},{after}" for before, after in WINDOWS]
    return {"outputs": outputs, "windows": dict(zip(shapes, tables, strict=True))}


@compiled_inner
def fill_log_probabilities(model: LetterModel, word: Bytes, length: int, result: Floats) -> None:
    """Writes the log probability of each output of each letter to `result`, [WIDTH, SLOTS]."""
    for position in range(length):
        scores, slots = result[position], model.output_counts[word[position]]
        for slot in range(SLOTS):
            scores[slot] = 0
        for window in range(len(WINDOWS)):
            key = _context_key(word, length, position, window)
            row = find_entry(model.table, key).row if key != NO_KEY else 0
            if row:
                for slot in range(SLOTS):
                    scores[slot] += model.weights[row, slot]
        total = 0.0
        for slot in range(slots):
            total += np.exp(scores[slot])
        log_total = np.log(total)
        for slot in range(slots):
            scores[slot] -= log_total


def _choose_outputs(letters: Bytes, aligned: Ints, alphabet: Alphabet) -> tuple[Ints, Ints, Ints]:
    """Returns each letter's outputs, their number, and each example's slot (-1 if it has none)."""
    outputs = np.zeros((len(alphabet), SLOTS), np.int64)
    output_counts = np.zeros(len(alphabet), np.int64)
    changes, change_of, counts = np.unique(
        aligned * 256 + letters, return_inverse=True, return_counts=True
    )
    slots = np.full(len(changes), -1)
    for change in np.argsort(-counts, kind="stable"):
        output, letter = divmod(changes[change], 256)
        is_usable = counts[change] >= _MIN_OUTPUT_COUNT and letter != UNKNOWN_CODE
        if is_usable and output_counts[letter] < SLOTS:
            slots[change] = output_counts[letter]
            outputs[letter, slots[change]] = output
            output_counts[letter] += 1
    for letter in np.flatnonzero(output_counts == 0):  # Without evidence, a letter stays.
        outputs[letter, 0] = 0 if letter in (START_CODE, END_CODE) else letter
        output_counts[letter] = 1
    return outputs, output_counts, slots[change_of]


def _context_letters(words: Bytes, positions: Ints, windows: Ints) -> Bytes:
    """Returns the letter codes in one window around one position of each word, padded with 0."""
    before, after = WINDOWS[windows].T
    steps = np.arange(WINDOWS.sum(axis=1).max() + 1)
    columns = np.clip((positions - before)[:, None] + steps, 0, words.shape[1] - 1)
    return np.take_along_axis(words, columns, 1) * (steps <= (before + after)[:, None])


@compiled_inner
def _context_key(word: Bytes, length: int, position: int, window: int) -> np.uint64:
    """Returns the key of a window's letters, or `NO_KEY` if it reaches beyond the word."""
    start, end = position - WINDOWS[window, 0], position + WINDOWS[window, 1] + 1
    if start < 0 or end > length:
        return NO_KEY
    packed = window
    for index in range(start, end):
        packed = (packed << 8) | word[index]
    return extend_key(NO_KEY, packed)


@compiled
def _context_keys(spellings: Spellings, words: Ints, positions: Ints) -> Keys:
    """Returns the key of each window around each example's letter, as [examples, windows]."""
    keys = np.zeros((len(words), len(WINDOWS)), np.uint64)
    for example, word in enumerate(words):
        codes, length = spellings.codes[word], spellings.lengths[word]
        for window in range(len(WINDOWS)):
            keys[example, window] = _context_key(codes, length, positions[example], window)
    return keys


def _number_contexts(keys: Keys) -> tuple[Ints, Ints]:
    """Numbers the frequent keys from 1, and the others 0. Also returns a use of each number."""
    numbers, first_uses = number_keys(keys)
    is_frequent = np.bincount(numbers[numbers >= 0]) >= _MIN_CONTEXT_COUNT
    renumbered = np.append(np.cumsum(is_frequent) * is_frequent, 0).astype(np.int32)
    return renumbered[numbers], np.append(0, first_uses[is_frequent])


@compiled
def _insert(table: Records, keys: Keys) -> None:
    """Stores each key but the first in the hash table, with its index as its row."""
    for row in range(1, len(keys)):
        entry = find_entry(table, keys[row])
        entry.key, entry.row = keys[row], row


@compiled
def _fit(features: Ints, labels: Ints, slot_counts: Ints, is_seen: Bools) -> Floats:
    """Runs AdaGrad on the cross-entropy. Only outputs seen in a context get a weight there."""
    weights = np.zeros(is_seen.shape, np.float32)
    squares = np.full(is_seen.shape, 0.3, np.float32)
    scores = np.zeros(SLOTS, np.float32)
    for _ in range(_EPOCHS):
        for example, label in enumerate(labels):
            scores[:] = 0
            for row in features[example]:
                for slot in range(SLOTS):
                    scores[slot] += weights[row, slot]
            total = 0.0
            for slot in range(slot_counts[example]):
                scores[slot] = np.exp(scores[slot])
                total += scores[slot]
            for slot in range(slot_counts[example]):
                gradient = (slot == label) - scores[slot] / total
                if abs(gradient) < 1e-3:
                    continue
                for row in features[example]:
                    if is_seen[row, slot]:
                        squares[row, slot] += gradient * gradient
                        rate = _LEARNING_RATE / np.sqrt(squares[row, slot])
                        weights[row, slot] += rate * gradient
    return weights
