import keras
import numpy as np
import tensorflow as tf

from data_prep.text.symbols import END, FIRST_PIECE, FIRST_SLOT, FIRST_START, PAD
from tests.base import TestCase
from unmt_tf.config.schema import ModelConfig
from unmt_tf.data.batches import pad
from unmt_tf.models.transformer import Transformer
from unmt_tf.objectives.base import cross_entropy

PIECES = [range(FIRST_PIECE, 30), range(30, 55)]
SOURCE = pad([[31, 40, 54, 33], [35], [14, 20, 29], [15, 16]], 5)
TARGET = pad([[14, 15, 16], [29, 5], [30, 54, 40, 41, 42], [33]], 6)


class ModelTest(TestCase):
    def setUp(self):
        super().setUp()
        keras.utils.set_random_seed(0)
        self.model = Transformer(ModelConfig(16, layers=2, heads=2, feed_forward=24), PIECES)
        self.model.embeddings.bias.assign(np.random.default_rng(0).normal(size=55))

    def logits(self, source, target):
        states = self.model(tf.constant(source), tf.constant(target), languages=(0, 1))
        layers = [self.model.embeddings.output_layer(row // 2) for row in range(4)]
        return np.stack([layer.logits(row) for layer, row in zip(layers, states, strict=True)])

    def generate(self, source, languages, beam):
        limits = self.model.length_limits(tf.constant(source), languages)
        return self.model.generate(tf.constant(source), languages, limits, 12, beam).numpy()

    @TestCase.cases(fixed=6, growing=np.int32(6))
    def test_cached_decoding_equals_uncached(self, length):
        model, source = self.model, tf.constant(SOURCE)
        step = model.next_token(model.decoder.remember(source, model.encoder(source)), (0, 1))
        last, cache = FIRST_START + tf.constant([0, 0, 1, 1]), model.decoder.empty_cache(4, length)
        expected = self.logits(SOURCE, TARGET)
        for position in range(6):
            logits, cache = step(last, tf.constant(position), cache)
            self.assertAllClose(logits, expected[:, position], atol=1e-5)
            last = model.embeddings.to_columns(TARGET[:, position])

    def test_a_translation_may_be_longer_where_its_script_takes_more_ids(self):
        model = Transformer(ModelConfig(16, layers=1, heads=2, feed_forward=8), PIECES, (1, 4))
        source = tf.constant([[31, END], [PAD, PAD]] * 2)
        self.assertAllEqual(model.length_limits(source, (0, 1)), [8, 0, 17, 0])

    def test_padding_changes_no_logit(self):
        padded = self.logits(np.pad(SOURCE, [(0, 0), (0, 3)]), np.pad(TARGET, [(0, 0), (0, 2)]))
        self.assertAllClose(padded[:, :6], self.logits(SOURCE, TARGET), atol=1e-5)

    @TestCase.cases(greedy=1, beam=3)
    def test_a_translation_does_not_depend_on_its_batch(self, beam):
        together = self.generate(SOURCE, (0, 1), beam)
        for row, source in enumerate(SOURCE):
            alone = self.generate(np.trim_zeros(source)[None], (row // 2,), beam)
            self.assertAllEqual(alone[0], together[row])

    @TestCase.cases(greedy=1, beam=3)
    def test_output_is_in_the_language_asked_for_and_padding_gives_none(self, beam):
        for language, pieces in enumerate(PIECES):
            output = self.generate(np.pad(SOURCE, [(0, 1), (0, 0)]), (language,), beam)
            self.assertAllInSet(output, [PAD, END, *range(FIRST_SLOT, FIRST_PIECE), *pieces])
            self.assertAllEqual((output == END).sum(axis=1), [1, 1, 1, 1, 0])

    def test_label_smoothing_matches_numpy(self):
        states = np.random.default_rng(0).normal(size=(3, 16)).astype(np.float32)
        embeddings, targets = self.model.embeddings, [END, 14, 29]
        ids = [END, *range(FIRST_SLOT, 30)]
        logits = states @ embeddings.table.numpy()[ids].T + embeddings.bias.numpy()[ids]
        log_p = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
        wanted = 0.9 * np.equal.outer(targets, ids) + 0.1 / len(ids)
        columns, output = embeddings.to_columns(targets), embeddings.output_layer(0)
        found = cross_entropy(states, columns, output, 0.1)
        self.assertAllClose(found, -(wanted * log_p).sum(axis=1), atol=1e-5)
