"""Each regularizer against a NumPy version that loops over unpadded sentences."""

import dataclasses
import itertools
from unittest import mock

import keras
import numpy as np
import tensorflow as tf

from benchmarks import candidates
from data_prep.vocabulary.symbols import EOS, FIRST_PLACEHOLDER, FIRST_SUBWORD
from tests.support.base import TestCase, compose
from unmt_tf.config.regularizers import REGULARIZERS, build_regularizer
from unmt_tf.config.schema import ModelConfig, RegularizerConfig
from unmt_tf.model.batch_layout import pad
from unmt_tf.model.embeddings import Embeddings
from unmt_tf.model.randomness import Randomness
from unmt_tf.regularizers import alignment
from unmt_tf.regularizers.base import Pair, Side

WIDTH, SIZE, K = 8, 45, 3
SYNTHETIC = [[14, 15, FIRST_PLACEHOLDER, 16, 20, 21], [22], [], [17, 18, 18], [19]]
REAL = [[30, 31, 32, 44, 35], [33, FIRST_PLACEHOLDER, 34, 33], [36], [40, 41], [FIRST_PLACEHOLDER]]
WORDS = [
    [[token for token in sentence if token >= FIRST_SUBWORD] for sentence in pair]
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
        self.embeddings = Embeddings(
            ModelConfig(WIDTH), [range(FIRST_SUBWORD, 30), range(30, SIZE)]
        )
        self.embeddings.bias.assign(self.rng.normal(size=SIZE) / 4)
        self.matrix = self.embeddings.encoder_matrix.numpy()

    def pair(self, length=7):
        matrix = tf.constant(self.matrix)
        sides = (Side.look_up(tf.constant(pad(ids, length)), matrix) for ids in (SYNTHETIC, REAL))
        columns = self.embeddings.to_columns(pad(REAL, length), [1])
        return Pair(*sides, 1, self.embeddings.output_layer(1), None, columns)

    def make(self, name, variant="ours"):
        config = RegularizerConfig(name, variant=variant, csls_k=K)
        regularizer = build_regularizer(config, SIZE, WIDTH)
        for variable in regularizer.trainable_variables:
            variable.assign(self.rng.normal(size=variable.shape) / 2)
        regularizer.refresh(tf.constant(self.matrix))
        return regularizer

    def means(self, regularizer, pair):
        return {name: loss.total / loss.count for name, loss in regularizer(pair).items()}

    def assertLosses(self, regularizer, **expected):
        means = {name: np.mean(values) for name, values in expected.items()}
        for length in (7, 12):
            self.assertAllClose(self.means(regularizer, self.pair(length)), means, rtol=1e-4)

    def neighbours(self, word):
        others = [other for other in range(FIRST_SUBWORD, SIZE) if other != word]
        return sorted(others, key=lambda other: -cos(self.matrix[word], self.matrix[other]))[:3]

    def aligned_words(self, align=algorithm_1):
        for xs, ys in PAIRS:
            for x, j in zip(xs, align(self.matrix[xs], self.matrix[ys]), strict=True):
                yield [self.matrix[[w, *self.neighbours(w)]].mean(axis=0) for w in (x, ys[j])]

    def test_algorithm_1(self):
        for _ in range(10):
            self.matrix = self.rng.normal(size=self.matrix.shape).astype(np.float32)
            pair = self.pair()
            found = alignment.align(pair.synthetic, pair.real, K).numpy()
            for row, (xs, ys) in enumerate(WORDS):
                if xs and ys:
                    positions, places = (
                        np.flatnonzero(s.mask[row]) for s in (pair.synthetic, pair.real)
                    )
                    expected = places[algorithm_1(self.matrix[xs], self.matrix[ys])]
                    self.assertAllEqual(found[row, positions], expected)

    def test_neighbours_in_blocks(self):
        with mock.patch.object(alignment, "_BLOCK", 16):
            found = alignment.nearest_neighbours(tf.constant(self.matrix), 3)
        self.assertAllEqual(found, [self.neighbours(word) for word in range(SIZE)])

    def test_untied_embeddings_average_their_own_vectors_of_the_encoders_neighbours(self):
        decoders = self.rng.normal(size=self.matrix.shape).astype(np.float32)
        real = Side.look_up(tf.constant(pad([[30]] * len(REAL), 7)), tf.constant(decoders))
        _, y, _ = self.make("naive").aligned_embeddings(dataclasses.replace(self.pair(), real=real))
        self.assertAllClose(y[0, 0], decoders[[30, *self.neighbours(30)]].mean(axis=0))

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
        for generator in build_regularizer(RegularizerConfig("gan"), SIZE, WIDTH).generators:
            self.assertAllEqual(generator.kernel.numpy(), np.eye(WIDTH))

    @TestCase.cases(ours="ours", literal="literal", fragment="fragment")
    def test_bow_eq_9_and_10(self, variant):
        bow = self.make("bow", variant)
        ids = [EOS, *range(FIRST_PLACEHOLDER, FIRST_SUBWORD), *range(30, SIZE)]

        def scores(words):
            voc = words @ self.matrix[ids].T + self.embeddings.bias.numpy()[ids]
            if variant == "literal":
                voc = np.exp(voc) / np.exp(voc).sum(axis=1, keepdims=True)
            if variant == "fragment":
                voc = np.maximum(voc, 0)
            return sigmoid(voc.sum(axis=0, dtype=np.float64))

        entropies = []
        for xs, ys in PAIRS:
            p, q = scores(self.matrix[ys]), scores(ffn(bow.feed_forward, self.matrix[xs]))
            if variant == "fragment":
                p = np.where(np.isin(ids, ys), 0.95, 0.05)
            entropies.append(-np.mean(p * np.log(q) + (1 - p) * np.log(1 - q)))
        self.assertLosses(bow, bow=entropies)

    def test_the_fragments_alignment_is_by_dot_products(self):
        pairs = self.aligned_words(lambda xs, ys: (xs @ ys.T).argmax(axis=1))
        self.assertLosses(self.make("naive", "fragment"), naive=[1 - cos(*xy) for xy in pairs])

    def test_the_literal_variants_have_no_adversary_and_no_reconstruction(self):
        gan, autoencoder = (self.make(name, "literal") for name in ("gan", "autoencoder"))
        self.assertEmpty(gan.adversary_variables)
        self.assertEqual([loss.adversary for loss in gan(self.pair()).values()], [False, False])
        self.assertCountEqual(autoencoder(self.pair()), ["autoencoder"])

    def test_the_config_allows_just_the_variants_that_exist(self):
        for name, variant in itertools.product(REGULARIZERS, ("ours", "literal", "fragment")):
            keys = {"reg.name": name, "reg.variant": variant}
            if variant in REGULARIZERS[name]:
                regularizer = build_regularizer(compose(values=keys).reg, SIZE, WIDTH)
                self.assertEqual(regularizer is None, name == "none")
            else:
                with self.assertRefused(f"reg.variant={variant} exists only for"):
                    compose(values=keys)

    def test_autoencoder_eq_7_and_8(self):
        head = self.make("autoencoder")

        def sentence(ids):
            angles = np.outer(range(len(ids)), 10_000 ** (-np.arange(0, WIDTH, 2) / WIDTH))
            x = self.matrix[ids] * WIDTH**0.5 + np.hstack([np.sin(angles), np.cos(angles)])
            return ffn(head.feed_forward, x)[np.array(ids) >= FIRST_SUBWORD].mean(axis=0)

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

    def with_states(self):
        """A pair whose encoder is a tanh, and the mean states of its whole pairs."""
        means = [[np.tanh(self.matrix[ids]).mean(axis=0) for ids in pair] for pair in PAIRS]
        pair = dataclasses.replace(
            self.pair(), encoder=lambda ids, language: tf.tanh(tf.gather(self.matrix, ids))
        )
        return pair, *zip(*means, strict=True)

    def test_the_contrastive_candidate(self):
        pair, xs, ys = self.with_states()
        odds = np.exp([[cos(x, y) / candidates.TEMPERATURE for y in ys] for x in xs])
        expected = np.mean([-np.log(odds.diagonal() / odds.sum(axis)) for axis in (0, 1)])
        found = self.means(candidates.Contrastive(WIDTH), pair)
        self.assertAllClose(found, {"contrastive": expected}, rtol=1e-4)

    def test_the_candidate_that_predicts_words_from_encoder_states(self):
        pair, xs, _ = self.with_states()
        head = candidates.EncoderBagOfWords(WIDTH)
        found, expected = self.means(head, pair), []
        for x, (_, words) in zip(xs, PAIRS, strict=True):
            odds = np.exp(pair.voc.logits(tf.constant(linear(head.map, x)[None]))[0])
            columns = self.embeddings.to_columns(np.array([words], np.int32), [1])[0]
            expected += list(-np.log(odds[columns] / odds.sum()))
        self.assertAllClose(found, {"encoder_bow": np.mean(expected)}, rtol=1e-4)

    def test_the_candidate_that_weights_pairs_by_their_alignment(self):
        def score(xs, ys):
            cosines = np.array([[cos(x, y) for y in ys] for x in xs])  # K exceeds these lengths.
            return (2 * cosines - cosines.mean(1)[:, None] - cosines.mean(0)).max(axis=1).mean()

        pair = self.pair()
        losses = np.float32(self.rng.uniform(1, 2, (5, 7)) * (pair.real.ids.numpy() > 0))
        scores = np.array([score(self.matrix[xs], self.matrix[ys]) for xs, ys in PAIRS])
        change = candidates.SPREAD * (scores - scores.mean()) / scores.std()
        expected = change @ losses[[all(words) for words in WORDS]].sum(axis=1) / (losses > 0).sum()
        pair = dataclasses.replace(pair, translation_losses=tf.constant(losses))
        found = self.means(candidates.AlignmentWeights(WIDTH), pair)
        self.assertAllClose(found, {"reweighting": expected}, rtol=1e-4)
