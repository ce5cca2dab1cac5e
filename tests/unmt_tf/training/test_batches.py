from unittest import mock

import numpy as np
import tensorflow as tf

from data_prep.common.id_arrays import Sentences, write_sentences
from data_prep.stages.prepared import Prepared
from data_prep.vocabulary.symbols import BLANK, EOS, PAD
from tests.support.base import TestCase, compose
from unmt_tf.config.schema import NoiseConfig
from unmt_tf.model.batch_layout import pad
from unmt_tf.model.randomness import Randomness, dropout
from unmt_tf.training.data.batches import Batches
from unmt_tf.training.data.noise import corrupt
from unmt_tf.training.data.pairs import LexiconPairs

WORD_BOUNDARIES = np.array(
    [(id_ < 20 or id_ % 2 == 0, id_ < 20) for id_ in range(40)]
)  # two ids a word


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
        noised = corrupt(
            tf.constant(ids), NoiseConfig(3, 0.3, 0.2), randomness(60), WORD_BOUNDARIES
        )
        self.assertAllEqual(noised, pad(expected, 12))

    def test_a_token_moves_less_far_than_the_shuffle_distance(self):
        ids = tf.constant(pad([np.arange(20, 40)] * 200, 21))
        moves = corrupt(ids, NoiseConfig(3, 0, 0), randomness(200), WORD_BOUNDARIES) - ids
        self.assertEqual(np.abs(moves).max(), 2)

    def test_a_word_moves_drops_and_blanks_as_one(self):
        ids = tf.constant(pad([np.arange(20, 40)] * 200, 21))
        noised = corrupt(
            ids, NoiseConfig(3, 0.2, 0.3, "word"), randomness(200), WORD_BOUNDARIES
        ).numpy()
        words = noised[noised > EOS].reshape(-1, 2)
        blanked = (words == BLANK).all(axis=1)
        self.assertAllEqual(
            words[~blanked] - words[~blanked, :1] // 2 * 2, [[0, 1]] * sum(~blanked)
        )
        self.assertAllClose([len(words) / 2000, blanked.mean()], [0.8, 0.3], atol=0.03)
        moves = corrupt(ids, NoiseConfig(3, 0, 0, "word"), randomness(200), WORD_BOUNDARIES) - ids
        self.assertEqual(np.abs(moves).max(), 4)

    def test_padding_changes_no_noise(self):
        ids = pad([np.arange(20, 28)] * 5, 9)
        padded = np.pad(ids, [(0, 2), (0, 4)])
        plain = corrupt(tf.constant(ids), NoiseConfig(), randomness(5), WORD_BOUNDARIES)
        noised = corrupt(tf.constant(padded), NoiseConfig(), randomness(7), WORD_BOUNDARIES)
        self.assertAllEqual(noised, np.pad(plain, [(0, 2), (0, 4)]))


class BatchesTest(TestCase):
    def text(self, name, first_id):
        """Sentence n repeats the id `first_id` + n, in both languages."""
        write_sentences(self.folder / name, ([first_id + n] * (3 + n % 9) for n in range(90)))
        return [Sentences(self.folder / name)] * 2

    def batches(self, seed=1, sentences=0):
        return Batches(self.text("real", 100), 48, buckets=3, seed=[seed], sentences=sentences)

    def test_a_batch_depends_on_seed_and_step_alone(self):
        used = self.batches()
        for step in range(1, 61):
            last = used.read(step)
        self.assertAllClose(last, self.batches().read(60))
        self.assertNotAllEqual(last.ids, self.batches(seed=2).read(60).ids)

    def test_batches_sized_in_sentences_see_each_sentence_once_in_a_pass(self):
        batches = list(map(self.batches(sentences=5).read, range(1, 19)))
        first_ids = [row[0] for batch in batches for row in batch.ids[1]]
        self.assertCountEqual(first_ids, range(100, 190))

    def test_few_shapes_cover_every_sentence_uncut_and_with_its_translation(self):
        data = mock.Mock(Prepared)
        data.real.return_value = self.text("real", 100)
        data.synthetic.return_value = self.text("synthetic", 1000)
        config = compose(values={"back_translation.batch_tokens": 48, "train.buckets": 3})
        batches = list(map(LexiconPairs(config, data).read, range(1, 25)))
        self.assertLen({batch.target.shape for batch in batches}, 3)
        self.assertLen({row[0] for batch in batches for row in batch.target[0]}, 90)
        for batch in batches:
            first = batch.target[..., 0]
            self.assertAllEqual(batch.source[..., 0], first + 900)
            self.assertAllEqual((batch.target == EOS).argmax(axis=2), 3 + (first - 100) % 9)
            self.assertBetween((batch.target != PAD).sum() / 2, 36, 60)
