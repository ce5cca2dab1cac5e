"""A model with random weights computes the same after its conversion to CTranslate2."""

import dataclasses

import ctranslate2
import keras
import numpy as np
import tensorflow as tf

from data_prep.common.direction import Direction
from data_prep.vocabulary.symbols import EOS, FIRST_SUBWORD
from tests.support.base import TestCase, compose
from unmt_tf.exports.ctranslate import write_direction
from unmt_tf.model.transformer import Transformer
from unmt_tf.storage.exported_embeddings import read_embeddings
from unmt_tf.translation.tensorflow_backend import TensorFlowBackend


class RandomModelTest(TestCase):
    SOURCES = [[31, 40, 54, 33, 5], [35], [44, 45, 46]]

    def build(self, recipe, **keys):
        keras.utils.set_random_seed(0)
        self.config = dataclasses.replace(compose(recipe).model, width=16, feed_forward=24, **keys)
        self.model = Transformer(self.config, [range(FIRST_SUBWORD, 35), range(30, 55)])
        rng = np.random.default_rng(0)
        self.model.set_weights([w + rng.normal(0, 0.2, w.shape) for w in self.model.get_weights()])

    @TestCase.cases(
        quick=("quick", {}),
        ubwe=("ubwe", {"language_specific_layers": 1}),
        mass=("mass", {}),
        mbart=("mbart", {}),
        rwth=("rwth-batch", {"gate": True, "weight_norm": True, "language_specific_decoder": True}),
    )
    def test_ctranslate2_holds_each_style_of_model(self, case):
        self.build(case[0], **case[1])
        write_direction(self.model, self.config, Direction.into(0), "float32", self.folder)
        targets = [[14, 6, 30], [20] * 7, []]
        texts = ([list(map(str, ids)) for ids in text] for text in (self.SOURCES, targets))
        found = ctranslate2.Translator(str(self.folder)).score_batch(*texts)
        expected = TensorFlowBackend(self.model).token_scores(
            self.SOURCES, targets, Direction.into(0)
        )
        for result, scores in zip(found, expected, strict=True):
            self.assertAllClose(result.log_probs, scores, atol=1e-3)

    @TestCase.cases(
        untied=("quick", "float32", 1e-6),
        tied=("mbart", "float32", 1e-6),
        quantized=("quick", "int8", 0.02),
        tied_and_quantized=("mbart", "int8", 0.02),
    )
    def test_the_embeddings_can_be_read_back(self, case):
        recipe, quantization, tolerance = case
        self.build(recipe)
        direction, embeddings = Direction.into(0), self.model.embeddings
        write_direction(self.model, self.config, direction, quantization, self.folder / "to_aa")
        expected = embeddings.encoder_vectors().numpy(), embeddings.decoder_vectors().numpy()
        found = read_embeddings(self.folder, "aa")
        for language, ours, read in zip(direction, expected, found, strict=True):
            ids = embeddings.ids_of(language)
            self.assertAllClose(read[ids], ours[ids], atol=tolerance)

        weights = self.folder / "to_aa" / "model.bin"
        weights.write_bytes(weights.read_bytes()[:1000])
        with self.assertRefused(self.folder, "damaged"):
            read_embeddings(self.folder, "aa")

    def test_a_model_that_is_sure_to_end_writes_nothing_with_probability_one(self):
        self.build("quick")
        self.model.embeddings.bias.assign_add(tf.one_hot(EOS, 55) * 30)
        backend, direction = TensorFlowBackend(self.model), Direction.into(0)
        self.assertEqual(backend.translate(self.SOURCES, direction), [[]] * 3)
        self.assertAllClose(
            backend.token_scores(self.SOURCES, [[]] * 3, direction), [[0]] * 3, atol=1e-4
        )
