"""Compares the letter model's score of a pair of words with a plain search over all alignments."""

import functools
import itertools

import numpy as np

from data_prep.lexicon.spelling import letter_search
from data_prep.lexicon.spelling.alphabet import WIDTH, Alphabet
from data_prep.lexicon.spelling.letter_model import (
    SLOTS,
    fill_log_probabilities,
    train_letter_model,
)
from tests.support.base import TestCase


def best_alignment(model, source, target):
    logs = np.zeros((WIDTH, SLOTS), np.float32)
    fill_log_probabilities(model, np.pad(source, (0, WIDTH - len(source))), len(source), logs)

    @functools.cache
    def rest(i, remaining):
        if i == len(source):
            return -np.inf if remaining else 0.0
        unseen = [
            (i + 1, remaining),
            *[(i, remaining[1:]), (i + 1, remaining[1:])] * bool(remaining),
        ]
        scores = [letter_search._UNSEEN_EDIT + rest(*after) for after in unseen]
        for slot in range(model.output_counts[source[i]]):
            output = int(model.outputs[source[i], slot]).to_bytes(4, "little").rstrip(b"\0")
            if remaining.startswith(output):
                scores.append(logs[i, slot] + rest(i + 1, remaining[len(output) :]))
        return max(scores)

    return max(rest(0, target[1:-1].tobytes()), letter_search.FLOOR)


class ScoreTest(TestCase):
    def test_a_pair_scores_as_its_best_alignment(self):
        rng = np.random.default_rng(0)
        words = ["".join(rng.choice(list("abcde"), rng.integers(2, 7))) for _ in range(300)]
        outputs = {"a": ["a", "ab", "ac"], "b": ["b", "b", ""], "c": ["d"], "d": ["d"], "e": ["ee"]}
        changed = ["".join(rng.choice(outputs[letter]) for letter in word) or "b" for word in words]
        alphabet = Alphabet([*words, *changed])
        sources, targets = alphabet.encode(words), alphabet.encode(changed)
        model = train_letter_model(sources, targets, alphabet)
        rows, columns = np.array(list(itertools.product(range(15), repeat=2))).T.copy()
        expected = [
            best_alignment(
                model,
                sources.codes[row, : sources.lengths[row]],
                targets.codes[column, : targets.lengths[column]],
            )
            for row, column in zip(rows, columns, strict=True)
        ]
        found = letter_search.score_pairs(model, sources, targets, rows, columns)
        self.assertAllClose(found, expected, atol=1e-4)
        self.assertGreater(np.median(found[rows == columns]), -5)
