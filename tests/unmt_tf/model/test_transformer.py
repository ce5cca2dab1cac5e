import dataclasses

import keras
import numpy as np
import tensorflow as tf

from data_prep.common.direction import Direction
from data_prep.vocabulary.symbols import EOS, FIRST_PLACEHOLDER, FIRST_SUBWORD, PAD
from tests.support.base import TestCase, compose
from unmt_tf.config.schema import ModelConfig, SearchConfig
from unmt_tf.model.batch_layout import pad
from unmt_tf.model.embeddings import Embeddings
from unmt_tf.model.language_specific import LanguageSpecific, copy_for
from unmt_tf.model.transformer import Transformer
from unmt_tf.search.generation import cached_step, generate
from unmt_tf.training.objectives.softmax import cross_entropy

SUBWORD_IDS = [range(FIRST_SUBWORD, 30), range(30, 55)]
SOURCE = pad([[31, 40, 54, 33], [35], [14, 20, 29], [15, 16]], 5)
TARGET = pad([[14, 15, 16], [29, 5], [30, 54, 40, 41, 42], [33]], 6)


class ModelTest(TestCase):
    STYLE = {}

    def setUp(self):
        super().setUp()
        keras.utils.set_random_seed(0)
        self.model = Transformer(
            ModelConfig(16, layers=2, heads=2, feed_forward=24, **self.STYLE), SUBWORD_IDS
        )
        self.model.embeddings.bias.assign(np.random.default_rng(0).normal(size=55))

    def logits(self, source, target):
        encoded = self.model.encode(tf.constant(source), (1, 0))
        states = self.model(encoded, tf.constant(target), languages=(0, 1))
        layers = [self.model.embeddings.output_layer(row // 2) for row in range(4)]
        return np.stack([layer.logits(row) for layer, row in zip(layers, states, strict=True)])

    def generate(self, source, languages, beam):
        directions, search = list(map(Direction.into, languages)), SearchConfig(beam)
        return generate(self.model, tf.constant(source), directions, search, length=12).numpy()

    @TestCase.cases(fixed=6, growing=np.int32(6))
    def test_cached_decoding_equals_uncached(self, length):
        model, source = self.model, tf.constant(SOURCE)
        memory = model.decoder.project_memory(model.encode(source, (1, 0)), (0, 1))
        step = cached_step(model, (0, 1))
        last, cache = model.with_bos(source, (0, 1))[:, 0], model.decoder.empty_cache(4, length)
        expected = self.logits(SOURCE, TARGET)
        for position in range(6):
            logits, cache = step(last, tf.constant(position), cache, memory)
            self.assertAllClose(logits, expected[:, position], atol=1e-5)
            last = model.embeddings.to_columns(TARGET[:, position], (0, 1))

    def test_a_translation_may_be_longer_where_its_script_takes_more_ids(self):
        model = Transformer(ModelConfig(16, layers=1, heads=2, feed_forward=8), SUBWORD_IDS, (1, 4))
        source = tf.constant([[31, EOS], [PAD, PAD]] * 2)
        self.assertAllEqual(model.max_output_lengths(source, (0, 1)), [8, 0, 17, 0])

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
    def test_dropping_finished_rows_changes_no_translation(self, beam):
        rng = np.random.default_rng(0)
        source = pad([rng.integers(30, 55, length) for length in rng.integers(1, 9, 12)])

        def translate(source):
            return generate(self.model, source, [Direction.into(0)], SearchConfig(beam))

        of_any_shape = tf.function(translate, [tf.TensorSpec([None, None], tf.int32)])
        expected = translate(tf.constant(source))
        self.assertGreater(len(set(np.count_nonzero(expected, axis=1))), 2)
        self.assertAllEqual(of_any_shape(source), expected)

    @TestCase.cases(greedy=1, beam=3)
    def test_output_is_in_the_language_asked_for_and_padding_gives_none(self, beam):
        for language, subwords in enumerate(SUBWORD_IDS):
            output = self.generate(np.pad(SOURCE, [(0, 1), (0, 0)]), (language,), beam)
            self.assertAllInSet(
                output, [PAD, EOS, *range(FIRST_PLACEHOLDER, FIRST_SUBWORD), *subwords]
            )
            self.assertAllEqual((output == EOS).sum(axis=1), [1, 1, 1, 1, 0])

    def test_label_smoothing_matches_numpy(self):
        states = np.random.default_rng(0).normal(size=(3, 16)).astype(np.float32)
        embeddings, targets = self.model.embeddings, [EOS, 14, 29]
        ids = [EOS, *range(FIRST_PLACEHOLDER, 30)]
        logits = states @ embeddings.output_matrix.numpy()[ids].T + embeddings.bias.numpy()[ids]
        log_p = logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))
        wanted = 0.9 * np.equal.outer(targets, ids) + 0.1 / len(ids)
        columns, output = embeddings.to_columns(targets, (0,)), embeddings.output_layer(0)
        found = cross_entropy(states, columns, output, 0.1)
        self.assertAllClose(found, -(wanted * log_p).sum(axis=1), atol=1e-5)


class LanguageSpecificModelTest(ModelTest):
    """All of the above again, with every other choice that the papers make."""

    STYLE = {
        "norm": "post",
        "activation": "gelu",
        "positions": "learned",
        "scale_embeddings": False,
        "embedding_norm": True,
        "language": "embedding",
        "embeddings": "untied",
        "language_specific_layers": 1,
        "language_specific_attention_output": True,
        "gate": True,
        "weight_norm": True,
    }

    def test_a_span_is_decoded_at_its_own_positions_from_its_own_tokens(self):
        encoded, target = self.model.encode(tf.constant(SOURCE), (1, 0)), np.full((4, 6), 20, "i")

        def span(start, ids=target):
            positions = tf.constant([[start, start + 1]] * 4)
            return self.model(encoded, tf.constant(ids), languages=(0, 1), positions=positions)

        self.assertAllClose(
            span(0), self.model(encoded, target, languages=(0, 1))[:, :2], atol=1e-5
        )
        self.assertNotAllClose(span(2), span(3), atol=0.01)
        self.assertAllEqual(span(3), span(3, np.where([0, 0, 1, 1, 0, 0], target, 21)))


class GatedEmbeddingTest(TestCase):
    @TestCase.cases(gate=(True, False), weight_norm=(False, True), both=(True, True))
    def test_the_gate_and_weight_normalisation_match_numpy(self, case):
        embeddings = Embeddings(ModelConfig(8, gate=case[0], weight_norm=case[1]), SUBWORD_IDS)
        rng, (gated,) = np.random.default_rng(0), embeddings.gates
        embeddings.set_weights([rng.normal(size=weight.shape) for weight in embeddings.weights])
        expected = embeddings.encoder_matrix.numpy()
        if case[0]:
            learned, (w, b) = gated.learned.numpy(), gated.gate.get_weights()
            g = 1 / (1 + np.exp(-b - np.hstack([expected, learned]) @ w))
            expected = g * expected + (1 - g) * learned
        if case[1]:
            expected = gated.length.numpy() * expected / np.linalg.norm(expected, axis=1)[:, None]
        self.assertAllClose(embeddings.encoder_vectors(), expected, atol=1e-5)
        self.assertAllClose(embeddings.decoder_vectors(TARGET), expected[TARGET], atol=1e-5)
        self.assertAllClose(embeddings.output_layer(0).kernel[:30], expected[:30], atol=1e-5)


class SharingTest(TestCase):
    def reached(self, recipe, source, target, **keys):
        """For each block of both stacks, the copies that a translation uses."""
        keys |= {"width": 16, "heads": 2, "feed_forward": 8}
        config = dataclasses.replace(compose(recipe, "paper").model, **keys)
        self.model = model = Transformer(config, SUBWORD_IDS)
        with tf.GradientTape(persistent=True) as tape:
            states = model(
                model.encode(tf.constant(SOURCE), (source,)), TARGET, languages=(target,)
            )
            loss = tf.reduce_sum(states * tf.range(16.0))

        def used(layer):
            if not isinstance(layer, LanguageSpecific):
                return "shared"
            found = [tape.gradient(loss, copy.trainable_variables[0]) for copy in layer.copies]
            return [language for language in (0, 1) if found[language] is not None]

        merges = [copy_for(target, block).cross_attention.merge for block in model.decoder.blocks]
        return [
            list(map(used, layers))
            for layers in (model.encoder.blocks, model.decoder.blocks, merges)
        ]

    def matrices(self):
        embeddings = self.model.embeddings
        return len(
            set(
                map(
                    id,
                    [
                        embeddings.encoder_matrix,
                        embeddings.decoder_matrix,
                        embeddings.output_matrix,
                    ],
                )
            )
        )

    def test_ubwe_keeps_the_lowest_encoder_layer_and_the_highest_decoder_layer_apart(self):
        shared = ["shared"] * 3
        self.assertEqual(self.reached("ubwe", 0, 1)[:2], [[[0], *shared], [*shared, [1]]])
        self.assertEqual(self.reached("ubwe", 1, 0)[:2], [[[1], *shared], [*shared, [0]]])
        self.assertEqual(self.matrices(), 3)

    @TestCase.cases(xlm="xlm", mass="mass", mbart="mbart", random="random")
    def test_table_2_shares_six_layers_and_one_embedding_matrix(self, recipe):
        merges = [[1] if recipe == "mass" else "shared"] * 6
        self.assertEqual(self.reached(recipe, 0, 1), [["shared"] * 6, ["shared"] * 6, merges])
        self.assertEqual(self.matrices(), 1)

    def test_rwths_model_shares_everything_unless_the_decoder_is_language_specific(self):
        shared = ["shared"] * 4
        self.assertEqual(self.reached("rwth-batch", 0, 1), [shared] * 3)
        found = self.reached("rwth-batch", 0, 1, language_specific_decoder=True)
        self.assertEqual(found[:2], [shared, [[1]] * 4])

    def test_the_random_recipe_starts_as_xavier_does(self):
        self.reached("random", 0, 1)
        matrix = self.model.embeddings.encoder_matrix.numpy()
        self.assertNear(np.abs(matrix).max(), (6 / sum(matrix.shape)) ** 0.5, 0.005)
