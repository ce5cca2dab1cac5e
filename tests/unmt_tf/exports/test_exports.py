"""Each export against the toolkit's own translation, with untrained or scripted models."""

import dataclasses
import functools
import random

import ctranslate2
import keras
import numpy as np
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from data_prep.common.direction import Direction
from data_prep.common.normalization import normalise
from data_prep.tokenization.casing import Casing
from data_prep.tokenization.tokenizers import Tokenizer
from data_prep.tokenization.tokens import GLUE, tokenize
from data_prep.vocabulary.codec import MonolingualCodec
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.symbols import EOS, FIRST_PLACEHOLDER, FIRST_SUBWORD
from tests.support import strategies
from tests.support.base import TestCase, compose
from unmt_tf.exports.ctranslate import write_direction
from unmt_tf.exports.saved_model import codec as graph_codec
from unmt_tf.exports.saved_model.pipeline import GraphPipeline
from unmt_tf.model.transformer import Transformer
from unmt_tf.translation.tensorflow_backend import TensorFlowBackend

SOURCE_WORDS = ["haus", "boot", "der", "für", "straße", "mr", f"{GLUE}.", f"{GLUE},"]
TARGET_WORDS = [
    "house",
    "ßoat",
    "i",
    "iphone",
    "a.b",
    "ǆem",
    f"{GLUE}.",
    f"{GLUE}:",
    "»",
    f"l'{GLUE}",
]
WORDS = [
    *SOURCE_WORDS[:6],
    "Haus",
    "Merkel",
    "markem",
    "Berlin",
    "Mr.",
    "3.",
    "haus.",
    "boot,",
    "»",
]


@functools.cache
def pipeline():
    casing = Casing({"i": "I", "iphone": "iPhone", "brand": "Brand"}, [f"{GLUE}.", f"{GLUE}:"])
    first = MonolingualCodec.learn(
        dict.fromkeys(SOURCE_WORDS, 5), 30, Casing({}, []), FIRST_SUBWORD
    )
    second = MonolingualCodec.learn(dict.fromkeys(TARGET_WORDS, 5), 50, casing, first.ids.stop)
    lexicon = Lexicon(
        {"berlin": "berlin", "für": "for", f"{GLUE}!": f"{GLUE}."}, {"marke": "brand"}, 5
    )
    tokenizers = [Tokenizer("aa"), Tokenizer("bb")]
    return TextPipeline(["aa", "bb"], [first, second], [lexicon] * 2, 6, [1, 1], tokenizers)


def scripted(ids):
    """A model that writes any subwords and placeholders, too many or too few, or nothing."""
    rng, subwords = random.Random(str(ids)), pipeline().codecs[1].ids
    choices = [
        *subwords,
        *[*range(FIRST_PLACEHOLDER, FIRST_PLACEHOLDER + 3)] * 4,
        *range(FIRST_PLACEHOLDER, FIRST_SUBWORD),
    ]
    return rng.choices(choices, k=rng.randrange(9) * bool(ids))


def by_the_pipeline_alone(line):
    """Without the guarantees of form, which the graph leaves out."""
    direction = Direction.into(1)
    sources, outputs = pipeline().split(line, direction.source), []
    for source in sources:
        if pipeline().needs_model(source, direction):
            encoded = pipeline().codecs[direction.source].encode(source)
            outputs.append(pipeline().restore(scripted(encoded.ids), encoded, direction))
        else:
            outputs.append(pipeline().without_model(source, direction))
    return pipeline().join(outputs, sources, direction)


CODEC_WORDS = ["haus", "Hausboot", "für", "Straße", "İstanbul", "ΟΔΟΣ", "Привет", "中", f"{GLUE}."]


@functools.cache
def codecs():
    counts = {word.lower(): 5 for word in CODEC_WORDS}
    codec = MonolingualCodec.learn(counts, 45, Casing({}, []), FIRST_SUBWORD)
    return codec, graph_codec.GraphCodec(codec)


class GraphCodecTest(TestCase):
    @given(st.lists(strategies.lines(CODEC_WORDS), min_size=1, max_size=4))
    def test_the_graph_gives_the_ids_of_python(self, lines):
        codec, graph = codecs()
        all_ids, all_copied = graph.encode(graph_codec.tokenize(lines))
        for line, ids, copied in zip(lines, all_ids.to_list(), all_copied.to_list(), strict=True):
            expected = codec.encode(tokenize(normalise(line)))
            self.assertEqual((ids, [token.decode() for token in copied]), expected)


class GraphPipelineTest(TestCase):
    def test_the_graph_gives_the_text_of_python_whatever_the_model_writes(self):
        def padded(sources):
            return tf.ragged.constant(list(map(scripted, sources.to_list())), tf.int32).to_tensor()

        def decode(sources):
            return tf.py_function(padded, [sources], tf.TensorSpec([None, None], tf.int32))

        graph = GraphPipeline(pipeline(), Direction.into(1))
        translate = tf.function(lambda x: graph(x, decode), [tf.TensorSpec([None], tf.string)])
        long_lines = st.lists(strategies.lines(WORDS), max_size=4).map(" ".join)

        @settings(max_examples=150)
        @given(st.lists(long_lines | st.lists(st.sampled_from(WORDS)).map(" ".join), max_size=6))
        def check(lines):
            found = [line.decode() for line in translate(lines).numpy()]
            self.assertEqual(found, list(map(by_the_pipeline_alone, lines)))

        check()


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
        expected = TensorFlowBackend(self.model).score(self.SOURCES, targets, Direction.into(0))
        self.assertAllClose([sum(result.log_probs) for result in found], expected, atol=1e-3)

    def test_a_model_that_is_sure_to_end_writes_nothing_with_probability_one(self):
        self.build("quick")
        self.model.embeddings.bias.assign_add(tf.one_hot(EOS, 55) * 30)
        backend, direction = TensorFlowBackend(self.model), Direction.into(0)
        self.assertEqual(backend.translate(self.SOURCES, direction), [[]] * 3)
        self.assertAllClose(backend.score(self.SOURCES, [[]] * 3, direction), [0] * 3, atol=1e-4)
