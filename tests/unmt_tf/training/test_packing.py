"""Compares packed rows and the sampled softmax with the plain computation that they replace."""

import keras
import numpy as np
import tensorflow as tf
from scipy.special import logsumexp

from data_prep.common.direction import Direction
from data_prep.vocabulary.symbols import FIRST_SUBWORD, PAD
from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.config.schema import ModelConfig
from unmt_tf.model.batch_layout import pad
from unmt_tf.model.embeddings import OutputLayer
from unmt_tf.model.randomness import Randomness
from unmt_tf.model.transformer import Transformer
from unmt_tf.training.data.batches import WHOLE_BATCH, Batches, MeanLengths
from unmt_tf.training.data.packed_rows import RowShape, lay_out
from unmt_tf.training.learner import Learner
from unmt_tf.training.objectives.base import Example
from unmt_tf.training.objectives.likelihood import Packing, translate_together
from unmt_tf.training.objectives.softmax import cross_entropy, draw_sample
from unmt_tf.training.step import LEFT_OUT

IDS = [range(FIRST_SUBWORD, 30), range(30, 55)]


def sentences(rng, count, languages):
    """`count` in each language. The last of each is a row of padding, as in a short shard."""
    ids = pad([rng.choice(IDS[i], rng.integers(1, 9)) for i in languages for _ in range(count)], 9)
    ids[count - 1 :: count] = PAD
    return tf.constant(ids)


def example(rng, count, source_languages):
    source, keys = sentences(rng, count, source_languages), tf.zeros(2 * count, tf.uint32)
    return Example(source, sentences(rng, count, (0, 1)), keys, source)


class PackingTest(TestCase):
    @TestCase.cases(
        plain={},
        language_tokens={"language": "tokens", "language_specific_layers": 1},
        language_embedding={"language": "embedding", "positions": "learned"},
    )
    def test_packing_changes_no_loss_no_gradient_and_no_encoder_state(self, style):
        keras.utils.set_random_seed(0)
        rng = np.random.default_rng(0)
        config = ModelConfig(16, layers=2, heads=2, feed_forward=24, dropout=0, **style)
        model = Transformer(config, IDS)
        examples = {"denoising": example(rng, 4, (0, 1)), "translation": example(rng, 9, (1, 0))}
        directions = {
            "denoising": [Direction(0, 0), Direction(1, 1)],
            "translation": [Direction.into(0), Direction.into(1)],
        }

        def results(packing):
            with tf.GradientTape() as tape:
                translated = translate_together(model, examples, directions, 0.1, packing)
                losses = [loss[:2] for part in translated.values() for loss in part.losses]
                total = sum(number * loss[0] for number, loss in enumerate(losses, 1))
            gradients = map(tf.convert_to_tensor, tape.gradient(total, model.trainable_variables))
            encoded = translated["denoising"].encoded
            by_token = translated["translation"].token_losses
            return [losses, list(gradients), encoded.states[encoded.mask], by_token]

        packed = results(Packing(row_length=24, means=[MeanLengths(6.5, 6.5)] * 2))
        self.assertAllClose(packed, results(None), rtol=1e-4, atol=1e-3)

    def test_a_pair_is_placed_completely_in_one_row_of_its_half_or_not_at_all(self):
        rng = np.random.default_rng(0)
        source, target = sentences(rng, 30, (1, 0)), sentences(rng, 30, (0, 1))
        layouts = lay_out(source, target, RowShape(rows=5, source_length=30, target_length=28))
        is_placed = layouts[0].is_placed[:, 0].numpy()
        self.assertBetween(is_placed.sum(), 35, 57)
        rows = []
        for layout, ids, length in zip(layouts, (source, target), (30, 28), strict=True):
            self.assertAllEqual(layout.is_placed, is_placed[:, None] & (ids != PAD))
            restored = layout.unpack(layout.pack(ids))
            self.assertAllEqual(restored[layout.is_placed], ids[layout.is_placed])
            rows.append(layout.slots[:, 0][is_placed] // length)
        self.assertAllEqual(rows[0], rows[1])
        self.assertAllEqual(rows[0] // 5, np.flatnonzero(is_placed) // 30)

    def test_real_batches_lose_few_pairs_and_have_little_padding(self):
        batches = Batches(toy.prepared().real(), 1000, 1, [1], is_stratified=True)
        (count, length), mean = batches.shape(1), batches.mean_length()
        shape = RowShape.fitting([count], [MeanLengths(mean, mean)], (length, length), 48)
        for step in (1, 2, 3):
            ids = tf.constant(np.concatenate(batches.read(step).ids))
            layout, _ = lay_out(ids, ids, shape._replace(source_length=shape.target_length))
            self.assertGreater(np.mean(layout.is_placed[:, 0]), 0.97)
            self.assertLess(np.mean(layout.packed.sentences == 0), 0.08)

    def test_the_step_reports_the_share_that_long_sources_leave_out(self):
        config = toy.config(train__packing=48, denoising__weight=0)
        learner = Learner(config, toy.prepared(), tf.distribute.get_strategy())
        batch = learner.objectives["back_translation"].read(1, WHOLE_BATCH)
        target = tf.constant(np.concatenate(batch.target))
        keys = tf.zeros(len(target), tf.uint32)

        def left_out(source):
            terms = learner.step.terms({"back_translation": Example(source, target, keys, source)})
            counts = {term.name: float(term.loss.count) for term in terms}
            trained = counts["back_translation/aa-bb"] + counts["back_translation/bb-aa"]
            self.assertEqual(terms[-1].loss.total, np.count_nonzero(target) - trained)
            return terms[-1].loss.total / counts[LEFT_OUT]

        self.assertLess(left_out(target), 0.05)
        self.assertBetween(left_out(tf.repeat(target, 2, axis=1)), 0.3, 0.6)

    def test_stratified_batches_are_alike_in_size_and_still_see_each_sentence_once_a_pass(self):
        def numbers_and_spread(is_stratified):
            batches = Batches(toy.prepared().real(), 500, 1, [1], is_stratified=is_stratified)
            steps = range(1, len(batches.members(0, 0)) // batches.shape(1).sentences + 1)
            numbers = [n for step in steps for n in batches.sentence_numbers(step, 0)]
            return numbers, np.std([np.count_nonzero(batches.read(s).ids[0]) for s in steps])

        numbers, spread = numbers_and_spread(True)
        self.assertLen(set(numbers), len(numbers))
        self.assertLess(spread, 0.4 * numbers_and_spread(False)[1])

    def test_packing_with_several_buckets_is_refused(self):
        with self.assertRefused("train.buckets=1"):
            toy.config(train__packing=48, train__buckets=2)


class SampledSoftmaxTest(TestCase):
    def setUp(self):
        super().setUp()
        rng = np.random.default_rng(0)
        kernel, self.states = (rng.normal(size=(n, 8)).astype(np.float32) / 2 for n in (200, 6))
        self.output = OutputLayer(tf.constant(kernel), tf.zeros(200), tf.ones(200))
        self.targets = tf.constant([3, 3, 150, 199, 40, 41])
        self.logits = self.states @ kernel.T

    def sample(self, key, size=50):
        return draw_sample(self.targets, 200, size, Randomness(tf.constant([key], tf.uint32)))

    def test_the_targets_are_always_drawn_and_the_weighted_sum_is_unbiased(self):
        sums = []
        for key in range(300):
            columns, log_weights = map(np.array, self.sample(key))
            self.assertAllEqual(log_weights[np.isin(columns, self.targets)], np.zeros(5))
            sums.append(np.exp(self.logits[:, columns] + log_weights).sum(axis=1))
        self.assertAllClose(np.mean(sums, axis=0), np.exp(self.logits).sum(axis=1), rtol=0.04)

    def test_the_loss_matches_numpy(self):
        sample = self.sample(1)
        log_sum = logsumexp(self.logits[:, sample.columns] + sample.log_weights, axis=1)
        expected = 0.9 * self.logits[range(6), self.targets] + 0.1 * self.logits.mean(axis=1)
        found = cross_entropy(self.states, self.targets, self.output, 0.1, sample)
        self.assertAllClose(found, log_sum - expected, atol=1e-5)

    def test_a_sample_too_small_for_the_targets_gives_no_negative_loss(self):
        states = 100 * tf.gather(self.output.kernel, self.targets)
        losses = cross_entropy(states, self.targets, self.output, 0, self.sample(1, size=2))
        self.assertAllGreaterEqual(losses, 0)
