import functools

import numpy as np
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from data_prep.store import Sentences, write_sentences
from data_prep.text.casing import Casing
from data_prep.text.own_pieces import OwnPieces
from data_prep.text.symbols import BLANK, END, FIRST_PIECE, PAD
from data_prep.text.tokens import GLUE, normalise, tokenize
from tests import strategies
from tests.base import TestCase
from unmt_tf.config.schema import NoiseConfig
from unmt_tf.data import graph_text
from unmt_tf.data.batches import Batches, pad
from unmt_tf.data.graph_text import GraphCodec
from unmt_tf.data.noise import corrupt
from unmt_tf.data.randomness import Randomness, dropout

WORDS = ["haus", "Hausboot", "für", "Straße", "İstanbul", "ΟΔΟΣ", "Привет", "中", f"{GLUE}."]

EDGES = np.array([(id_ < 20 or id_ % 2 == 0, id_ < 20) for id_ in range(40)])  # two ids a word


def randomness(rows):
    return Randomness(tf.constant(np.arange(rows), tf.uint32))


class RandomnessTest(TestCase):
    def test_draws_are_uniform_and_independent(self):
        random = randomness(200)
        first, second = (random.uniform([200, 200]).numpy() for _ in range(2))
        self.assertAllClose(np.histogram(first, 4, (0, 1))[0] / first.size, [0.25] * 4, atol=0.01)
        for a, b in [(first, second), (first[1:], first[:-1]), (first[:, 1:], first[:, :-1])]:
            self.assertLess(abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]), 0.02)

    def test_dropout_keeps_the_mean(self):
        dropped = dropout(tf.ones([100, 400]), 0.2, randomness(100)).numpy()
        self.assertAllClose(np.unique(dropped), [0, 1.25])
        self.assertNear(dropped.mean(), 1, 0.01)


class NoiseTest(TestCase):
    def test_noise_matches_numpy(self):
        sentences = [np.arange(20, 20 + length) for length in [1, 1, 2, 5, 9, 11] * 10]
        ids, random = pad(sentences, 12), randomness(60)
        draws = [random.uniform(ids.shape).numpy() for _ in range(3)]
        expected = []
        for sentence, shift, drop, blank in zip(sentences, *draws, strict=True):
            places = range(len(sentence))
            kept = [i for i in places if drop[i] >= 0.3] or [max(places, key=drop.__getitem__)]
            order = sorted(kept, key=(np.arange(12) + 3 * shift).__getitem__)
            expected.append([BLANK if blank[i] < 0.2 else sentence[i] for i in order])
        noised = corrupt(tf.constant(ids), NoiseConfig(3, 0.3, 0.2), randomness(60), EDGES)
        self.assertAllEqual(noised, pad(expected, 12))

    def test_a_token_moves_less_far_than_the_shuffle_distance(self):
        ids = tf.constant(pad([np.arange(20, 40)] * 200, 21))
        moves = corrupt(ids, NoiseConfig(3, 0, 0), randomness(200), EDGES) - ids
        self.assertEqual(np.abs(moves).max(), 2)

    def test_a_word_moves_drops_and_blanks_as_one(self):
        ids = tf.constant(pad([np.arange(20, 40)] * 200, 21))
        noised = corrupt(ids, NoiseConfig(3, 0.2, 0.3, "word"), randomness(200), EDGES).numpy()
        words = noised[noised > END].reshape(-1, 2)
        blanked = (words == BLANK).all(axis=1)
        self.assertAllEqual(
            words[~blanked] - words[~blanked, :1] // 2 * 2, [[0, 1]] * sum(~blanked)
        )
        self.assertAllClose([len(words) / 2000, blanked.mean()], [0.8, 0.3], atol=0.03)
        moves = corrupt(ids, NoiseConfig(3, 0, 0, "word"), randomness(200), EDGES) - ids
        self.assertEqual(np.abs(moves).max(), 4)

    def test_padding_changes_no_noise(self):
        ids = pad([np.arange(20, 28)] * 5, 9)
        padded = np.pad(ids, [(0, 2), (0, 4)])
        plain = corrupt(tf.constant(ids), NoiseConfig(), randomness(5), EDGES)
        noised = corrupt(tf.constant(padded), NoiseConfig(), randomness(7), EDGES)
        self.assertAllEqual(noised, np.pad(plain, [(0, 2), (0, 4)]))


class BatchesTest(TestCase):
    def batches(self, seed=1, sentences=0):
        """Sentence n repeats the id 100 + n, and its word-by-word translation 1000 + n."""
        for name, base in (("real", 100), ("start", 1000)):
            write_sentences(self.folder / name, ([base + n] * (3 + n % 9) for n in range(90)))
        real, start = ([Sentences(self.folder / name)] * 2 for name in ("real", "start"))
        return Batches(real, start, tokens=48, buckets=3, seed=[seed], sentences=sentences)

    def test_a_batch_depends_on_seed_and_step_alone(self):
        used = self.batches()
        for step in range(60):
            last = used(step)
        self.assertAllClose(last, self.batches()(59))
        self.assertNotAllEqual(last.ids, self.batches(seed=2)(59).ids)

    def test_batches_of_so_many_sentences_see_each_once_in_a_pass(self):
        batches = list(map(self.batches(sentences=5), range(18)))
        self.assertCountEqual([row[0] for each in batches for row in each.ids[1]], range(100, 190))

    def test_few_shapes_cover_every_sentence_whole_and_with_its_translation(self):
        batches = list(map(self.batches(), range(24)))
        self.assertLen({batch.ids.shape for batch in batches}, 3)
        self.assertLen({row[0] for batch in batches for row in batch.ids[0]}, 90)
        for batch in batches:
            first = batch.ids[..., 0]
            self.assertAllEqual(batch.stored[..., 0], first + 900)
            self.assertAllEqual((batch.ids == END).argmax(axis=2), 3 + (first - 100) % 9)
            self.assertBetween((batch.ids != PAD).sum() / 2, 36, 60)


@functools.cache
def codecs():
    codec = OwnPieces.learn({word.lower(): 5 for word in WORDS}, 45, Casing({}, []), FIRST_PIECE)
    return codec, GraphCodec(codec)


class GraphTextTest(TestCase):
    @given(st.lists(strategies.lines(WORDS), min_size=1, max_size=4))
    def test_the_graph_gives_the_ids_of_python(self, lines):
        codec, graph = codecs()
        ids, carried = (each.to_list() for each in graph.encode(graph_text.tokenize(lines)))
        for line, own_ids, own_carried in zip(lines, ids, carried, strict=True):
            expected = codec.encode(tokenize(normalise(line)))
            self.assertEqual((own_ids, [token.decode() for token in own_carried]), expected)
