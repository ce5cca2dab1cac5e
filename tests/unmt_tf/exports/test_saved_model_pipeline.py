"""The text pipeline in a TensorFlow graph gives the same output as the one in Python."""

import functools
import random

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
from data_prep.vocabulary.symbols import FIRST_PLACEHOLDER, FIRST_SUBWORD
from tests.support import strategies
from tests.support.base import TestCase
from unmt_tf.exports.saved_model import codec as graph_codec
from unmt_tf.exports.saved_model.pipeline import GraphPipeline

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
    """Acts as a model that writes random subwords and placeholders, or nothing at all."""
    rng, subwords = random.Random(str(ids)), pipeline().codecs[1].ids
    choices = [
        *subwords,
        *[*range(FIRST_PLACEHOLDER, FIRST_PLACEHOLDER + 3)] * 4,
        *range(FIRST_PLACEHOLDER, FIRST_SUBWORD),
    ]
    return rng.choices(choices, k=rng.randrange(9) * bool(ids))


def by_the_pipeline_alone(line):
    """Translates in Python without the handling of markup, which the graph leaves out."""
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
