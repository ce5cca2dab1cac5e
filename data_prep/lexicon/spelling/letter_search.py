"""Uses a letter model to find a word's likeliest spellings, and to score given pairs of words."""

from typing import NamedTuple

import numpy as np

from data_prep.common.compiled import (
    compiled,
    compiled_inner,
)
from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.spelling.alphabet import WIDTH, Bytes, Spellings
from data_prep.lexicon.spelling.letter_alignment import MAX_OUTPUT
from data_prep.lexicon.spelling.letter_model import SLOTS, LetterModel, fill_log_probabilities

NO_WORD = -1
FLOOR = -30.0  # Pairs that score below this are all equally unrelated.
_UNSEEN_EDIT = -8.0  # This is the log probability of an edit that the model does not know.
_BEAM = 16  # A wider beam finds more distant spellings, in proportionally more time.
_SEARCH_FLOOR = -15.0
_FREE_MARGIN = 5.0  # Free respellings must score within this of the best one.


class Trie(NamedTuple):
    """The target text's words. Node 0 is the root, and also stands for no node."""

    letters: Bytes
    first_children: Ints
    next_siblings: Ints
    words: Ints  # the word that ends at each node, or NO_WORD


@compiled
def build_trie(spellings: Spellings, words: Ints) -> Trie:
    """Returns the trie of some rows of `spellings`. It is fastest if the commonest come first."""
    room = spellings.lengths.sum() + 1
    letters, ends = np.zeros(room, np.uint8), np.full(room, NO_WORD, np.int32)
    first_children, next_siblings = np.zeros(room, np.int32), np.zeros(room, np.int32)
    size = 1
    for word in words:
        node = 0
        for letter in spellings.codes[word, 1 : spellings.lengths[word] - 1]:
            child, previous = first_children[node], 0
            while child and letters[child] != letter:
                child, previous = next_siblings[child], child
            if not child:
                child, letters[size] = size, letter
                size += 1
                if previous:
                    next_siblings[previous] = child
                else:
                    first_children[node] = child
            node = child
        ends[node] = word
    return Trie(letters[:size], first_children[:size], next_siblings[:size], ends[:size])


@compiled
def attested_spellings(model: LetterModel, words: Spellings, trie: Trie, count: int) -> Ints:
    """Returns each word's likeliest spellings in the trie: [words, count], padded with NO_WORD."""
    found = np.full((len(words.codes), count), NO_WORD, np.int64)
    logs = np.zeros((WIDTH, SLOTS), np.float32)
    scores, nodes = np.zeros((WIDTH + 1, _BEAM)), np.zeros((WIDTH + 1, _BEAM), np.int64)
    for row in range(len(found)):
        word, length = words.codes[row], words.lengths[row]
        fill_log_probabilities(model, word, length, logs)
        size = 1
        for position in range(length):
            letter, previous_size, size = word[position], size, 0
            new_scores, new_nodes = scores[position + 1], nodes[position + 1]
            for slot in range(model.output_counts[letter]):
                for entry in range(previous_size):
                    score = scores[position, entry] + logs[position, slot]
                    if score < _SEARCH_FLOOR or (size == _BEAM and score <= new_scores[-1]):
                        break
                    node = _follow(trie, nodes[position, entry], model.outputs[letter, slot])
                    if node >= 0 and (position < length - 1 or trie.words[node] != NO_WORD):
                        size = _push(new_scores, new_nodes, size, score, node)
        for entry in range(min(size, count)):
            found[row, entry] = trie.words[nodes[length, entry]]
    return found


@compiled
def free_spellings(model: LetterModel, words: Spellings, count: int) -> Bytes:
    """Returns each word's likeliest spellings, best first, whether or not any text has them.

    The result is [words, count, WIDTH] of letter codes without edge marks. Unused rows are empty.
    """
    found = np.zeros((len(words.codes), count, WIDTH), np.uint8)
    logs = np.zeros((WIDTH, SLOTS), np.float32)
    scores, steps = np.zeros((WIDTH + 1, count)), np.zeros((WIDTH + 1, count), np.int64)
    path = np.zeros(WIDTH, np.int64)
    for row in range(len(found)):
        word, length = words.codes[row], words.lengths[row]
        fill_log_probabilities(model, word, length, logs)
        size = 1
        for position in range(length):
            previous_size, size = size, 0
            new_scores, new_steps = scores[position + 1], steps[position + 1]
            for slot in range(model.output_counts[word[position]]):
                for entry in range(previous_size):
                    score = scores[position, entry] + logs[position, slot]
                    if size and score < new_scores[0] - _FREE_MARGIN:
                        break
                    size = _push(new_scores, new_steps, size, score, entry * SLOTS + slot)
        for rank in range(size):
            entry, written = rank, 0
            for position in range(length - 1, -1, -1):
                entry, path[position] = divmod(steps[position + 1, entry], SLOTS)
            for position in range(length):
                output = model.outputs[word[position], path[position]]
                while output and written < WIDTH:
                    found[row, rank, written] = output & 255
                    output, written = output >> 8, written + 1
    return found


@compiled
def score_pairs(
    model: LetterModel, sources: Spellings, targets: Spellings, rows: Ints, columns: Ints
) -> Floats:
    """Returns log P(target | source) along the best alignment, or `FLOOR` if that is higher.

    Pair i is source `rows[i]` and target `columns[i]`. It is fastest if equal rows are adjacent.
    """
    result = np.zeros(len(rows), np.float32)
    logs, best = np.zeros((WIDTH, SLOTS), np.float32), np.zeros((WIDTH + 1, WIDTH + MAX_OUTPUT))
    ahead = np.zeros(WIDTH, np.int64)  # the next four target letters, packed like an output
    sizes = np.zeros(model.outputs.shape, np.int64)
    # A letter's slots are in linked lists, by their output's first letter, or 0 if it is empty.
    first_slots, next_slots = np.full((len(sizes), 256), -1), np.full(sizes.shape, -1)
    for letter in range(len(sizes)):
        for slot in range(model.output_counts[letter]):
            output = model.outputs[letter, slot]
            next_slots[letter, slot] = first_slots[letter, output & 255]
            first_slots[letter, output & 255] = slot
            while output >> (8 * sizes[letter, slot]):
                sizes[letter, slot] += 1
    for pair, row in enumerate(rows):
        word, length = sources.codes[row], sources.lengths[row]
        if pair == 0 or row != rows[pair - 1]:
            fill_log_probabilities(model, word, length, logs)
        target, end = targets.codes[columns[pair]], targets.lengths[columns[pair]] - 2
        ahead[end] = 0
        for j in range(end - 1, -1, -1):
            ahead[j] = ((ahead[j + 1] << 8) | target[j + 1]) & 0xFFFFFFFF
        best[: length + 1, : end + 1] = FLOOR
        best[0, 0] = 0
        for i in range(length):
            letter = word[i]
            for j in range(end + 1):
                score = best[i, j]
                if score <= FLOOR:
                    continue
                best[i, j + 1] = max(best[i, j + 1], score + _UNSEEN_EDIT)
                best[i + 1, j] = max(best[i + 1, j], score + _UNSEEN_EDIT)
                best[i + 1, j + 1] = max(best[i + 1, j + 1], score + _UNSEEN_EDIT)
                deletion = first_slots[letter, 0]
                if deletion >= 0:
                    best[i + 1, j] = max(best[i + 1, j], score + logs[i, deletion])
                slot = first_slots[letter, ahead[j] & 255]  # At the end, this repeats the deletion.
                while slot >= 0:
                    size = sizes[letter, slot]
                    if ahead[j] & ((1 << (8 * size)) - 1) == model.outputs[letter, slot]:
                        best[i + 1, j + size] = max(best[i + 1, j + size], score + logs[i, slot])
                    slot = next_slots[letter, slot]
        result[pair] = best[length, end]
    return result


@compiled_inner
def _follow(trie: Trie, node: int, output: int) -> int:
    """Returns the node that the output's letters lead to, or -1."""
    while output:
        node = trie.first_children[node]
        while node and trie.letters[node] != output & 255:
            node = trie.next_siblings[node]
        if not node:
            return -1
        output >>= 8
    return node


@compiled_inner
def _push(scores: Floats, items: Ints, size: int, score: float, item: int) -> int:
    """Adds an item to a sorted beam that holds each item once, and returns the beam's new size."""
    place = 0
    while place < size and items[place] != item:
        place += 1
    if place == len(scores):
        place -= 1
    if place == size:
        size += 1
    elif scores[place] >= score:
        return size
    while place > 0 and scores[place - 1] < score:
        scores[place], items[place] = scores[place - 1], items[place - 1]
        place -= 1
    scores[place], items[place] = score, item
    return size
