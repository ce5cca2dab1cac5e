"""Each regularizer against a NumPy version that loops over unpadded sentences."""

import dataclasses
from unittest import mock

import keras
import numpy as np
import tensorflow as tf

from data_prep.text.symbols import END, FIRST_PIECE, FIRST_SLOT
from tests.base import TestCase
from unmt_tf.config.contradictions import READ_OTHERWISE
from unmt_tf.config.schema import ModelConfig, RegularizerConfig
from unmt_tf.data.batches import pad
from unmt_tf.data.randomness import Randomness
from unmt_tf.layers.embeddings import Embeddings
from unmt_tf.regularizers import REGULARIZERS, alignment
from unmt_tf.regularizers.base import Pair, Side
from unmt_tf.regularizers.readings import READINGS

WIDTH, SIZE, K = 8, 45, 3
SYNTHETIC = [[14, 15, FIRST_SLOT, 16, 20, 21], [22], [], [17, 18, 18], [19]]
REAL = [[30, 31, 32, 44, 35], [33, FIRST_SLOT, 34, 33], [36], [40, 41], [FIRST_SLOT]]
WORDS = [
    [[each for each in sentence if each >= FIRST_PIECE] for sentence in pair]
    for pair in zip(SYNTHETIC, REAL, strict=True)
]
PAIRS = [pair for pair in WORDS if all(pair)]


def cos(x, y):
    return x @ y / np.linalg.norm(x) / np.linalg.norm(y)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def linear(layer, x):
    return x @ layer.kernel.numpy() + (0 if layer.bias is None else layer.bias.numpy())


def ffn(layer, x):
    return linear(layer.contract, np.maximum(linear(layer.expand, x), 0))


def algorithm_1(xs, ys):
    def r(word, others):
        return np.mean(sorted(cos(word, other) for other in others)[-K:])

    return [int(np.argmax([2 * cos(x, y) - r(x, ys) - r(y, xs) for y in ys])) for x in xs]


class RegularizerTest(TestCase):
    def setUp(self):
        super().setUp()
        keras.utils.set_random_seed(0)
        self.rng = np.random.default_rng(0)
        self.embeddings = Embeddings(ModelConfig(WIDTH), [range(FIRST_PIECE, 30), range(30, SIZE)])
        self.embeddings.bias.assign(self.rng.normal(size=SIZE) / 4)
        self.table = self.embeddings.table.numpy()

    def pair(self, length=7):
        table = tf.constant(self.table)
        sides = (Side.look_up(tf.constant(pad(each, length)), table) for each in (SYNTHETIC, REAL))
        columns = self.embeddings.to_columns(pad(REAL, length), [1])
        return Pair(*sides, 1, self.embeddings.output_layer(1), None, columns)

    def make(self, name, reading=None):
        kind = READINGS[name, reading] if reading else REGULARIZERS[name]
        regularizer = kind(RegularizerConfig(csls_k=K), SIZE, WIDTH)
        for variable in regularizer.trainable_variables:
            variable.assign(self.rng.normal(size=variable.shape) / 2)
        regularizer.refresh(tf.constant(self.table))
        return regularizer

    def means(self, regularizer, pair):
        return {name: loss.total / loss.count for name, loss in regularizer(pair).items()}

    def assertLosses(self, regularizer, **expected):
        means = {name: np.mean(values) for name, values in expected.items()}
        for length in (7, 12):
            self.assertAllClose(self.means(regularizer, self.pair(length)), means, rtol=1e-4)

    def neighbours(self, word):
        others = [each for each in range(FIRST_PIECE, SIZE) if each != word]
        return sorted(others, key=lambda each: -cos(self.table[word], self.table[each]))[:3]

    def aligned_words(self, align=algorithm_1):
        for xs, ys in PAIRS:
            for x, j in zip(xs, align(self.table[xs], self.table[ys]), strict=True):
                yield [self.table[[w, *self.neighbours(w)]].mean(axis=0) for w in (x, ys[j])]

    def test_algorithm_1(self):
        for _ in range(10):
            self.table = self.rng.normal(size=self.table.shape).astype(np.float32)
            pair = self.pair()
            found = alignment.align(pair.synthetic, pair.real, K).numpy()
            for row, (xs, ys) in enumerate(WORDS):
                if xs and ys:
                    own, places = (np.flatnonzero(s.mask[row]) for s in (pair.synthetic, pair.real))
                    expected = places[algorithm_1(self.table[xs], self.table[ys])]
                    self.assertAllEqual(found[row, own], expected)

    def test_neighbours_in_blocks(self):
        with mock.patch.object(alignment, "_BLOCK", 16):
            found = alignment.nearest_neighbours(tf.constant(self.table), 3)
        self.assertAllEqual(found, [self.neighbours(word) for word in range(SIZE)])

    def test_naive_eq_11(self):
        self.assertLosses(self.make("naive"), naive=[1 - cos(*xy) for xy in self.aligned_words()])

    def test_gan_eq_12(self):
        gan = self.make("gan")
        x, y = map(np.array, zip(*self.aligned_words(), strict=True))
        fake = sigmoid(ffn(gan.discriminators[1], linear(gan.generators[1], x)))
        real = sigmoid(ffn(gan.discriminators[1], y))
        self.assertLosses(
            gan, gan_d=-np.log(1 - fake) - np.log(real), gan_g=-np.log(fake) - np.log(1 - real)
        )

    def test_gan_starts_from_the_identity(self):
        for generator in REGULARIZERS["gan"](RegularizerConfig(), SIZE, WIDTH).generators:
            self.assertAllEqual(generator.kernel.numpy(), np.eye(WIDTH))

    @TestCase.cases(ours="", literal="literal", fragment="fragment")
    def test_bow_eq_9_and_10(self, reading):
        bow = self.make("bow", reading)
        ids = [END, *range(FIRST_SLOT, FIRST_PIECE), *range(30, SIZE)]

        def scores(words):
            voc = words @ self.table[ids].T + self.embeddings.bias.numpy()[ids]
            if reading == "literal":
                voc = np.exp(voc) / np.exp(voc).sum(axis=1, keepdims=True)
            if reading == "fragment":
                voc = np.maximum(voc, 0)
            return sigmoid(voc.sum(axis=0, dtype=np.float64))

        entropies = []
        for xs, ys in PAIRS:
            p, q = scores(self.table[ys]), scores(ffn(bow.feed_forward, self.table[xs]))
            if reading == "fragment":
                p = np.where(np.isin(ids, ys), 0.95, 0.05)
            entropies.append(-np.mean(p * np.log(q) + (1 - p) * np.log(1 - q)))
        self.assertLosses(bow, bow=entropies)

    def test_the_fragments_alignment_is_by_dot_products(self):
        pairs = self.aligned_words(lambda xs, ys: (xs @ ys.T).argmax(axis=1))
        self.assertLosses(self.make("naive", "fragment"), naive=[1 - cos(*xy) for xy in pairs])

    def test_the_literal_readings_have_no_adversary_and_no_reconstruction(self):
        gan, autoencoder = (self.make(name, "literal") for name in ("gan", "autoencoder"))
        self.assertEmpty(gan.adversary_variables)
        self.assertEqual([loss.adversary for loss in gan(self.pair()).values()], [False, False])
        self.assertCountEqual(autoencoder(self.pair()), ["autoencoder"])

    def test_the_config_allows_just_the_readings_that_exist(self):
        allowed = [(name, own) for own, names in READ_OTHERWISE.items() for name in names]
        self.assertCountEqual(allowed, READINGS)

    def test_autoencoder_eq_7_and_8(self):
        head = self.make("autoencoder")

        def sentence(ids):
            angles = np.outer(range(len(ids)), 10_000 ** (-np.arange(0, WIDTH, 2) / WIDTH))
            x = self.table[ids] * WIDTH**0.5 + np.hstack([np.sin(angles), np.cos(angles)])
            return ffn(head.feed_forward, x)[np.array(ids) >= FIRST_PIECE].mean(axis=0)

        distances, errors = [], []
        for xs, ys, words in zip(SYNTHETIC, REAL, WORDS, strict=True):
            if all(words):
                clean = np.array([sentence(xs), sentence(ys)])
                bottlenecks = ffn(head.encode, clean)
                distances.append(1 - cos(*bottlenecks))
                errors.append(np.mean((linear(head.decode, bottlenecks) - clean) ** 2))
        self.assertLosses(head, autoencoder=distances, reconstruction=errors)
        noisy = dataclasses.replace(self.pair(), random=Randomness(tf.ones(5, tf.uint32)))
        self.assertNotAllClose(self.means(head, noisy)["autoencoder"], np.mean(distances))
