"""Puts the model, its search and the text pipeline into one SavedModel."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path

import tensorflow as tf

from data_prep.common.direction import Direction
from data_prep.vocabulary.symbols import EOS
from unmt_tf.exports.saved_model.pipeline import GraphPipeline
from unmt_tf.model.saving import load_model
from unmt_tf.search.generation import generate
from unmt_tf.translation.tensorflow_backend import BATCH_HYPOTHESES


def write_saved_model(model_folder: Path, output: Path) -> None:
    """Its signatures are `to_L`, with the model's beam, and `to_L_greedy`, for each language."""
    model, pipeline, card = load_model(model_folder)
    module = tf.Module()
    module.values = [variable.value for variable in model.weights]
    module.pipelines = [GraphPipeline(pipeline, Direction.into(target)) for target in (0, 1)]

    def signature(direction: Direction, beam: int) -> tf.types.experimental.ConcreteFunction:
        search = dataclasses.replace(card.search, beam=beam)
        translate_ids = functools.partial(
            _translate_in_batches,
            lambda source: generate(model, source, [direction], search),
            max(1, BATCH_HYPOTHESES // beam),
        )

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
        def translate(lines: tf.Tensor) -> dict[str, tf.Tensor]:
            return {"translations": module.pipelines[direction.target](lines, translate_ids)}

        return translate.get_concrete_function()

    signatures = {}
    for target, language in enumerate(pipeline.languages):
        signatures[f"to_{language}"] = signature(Direction.into(target), card.search.beam)
        signatures[f"to_{language}_greedy"] = signature(Direction.into(target), beam=1)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, str(output), signatures, options)


def _translate_in_batches(
    translate: Callable[[tf.Tensor], tf.Tensor], batch_size: int, sources: tf.RaggedTensor
) -> tf.Tensor:
    """Longest first, so memory is that of one batch. An empty source gives an empty output."""
    lengths = sources.row_lengths()
    order = tf.argsort(-lengths, stable=True)[: tf.math.count_nonzero(lengths, dtype=tf.int32)]
    with_eos = tf.concat([sources, tf.fill([sources.nrows(), 1], EOS)], axis=1)

    def add_batch(start: tf.Tensor, outputs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        rows = order[start : start + batch_size]
        new = translate(tf.gather(with_eos, rows).to_tensor())
        length = tf.maximum(tf.shape(outputs)[1], tf.shape(new)[1])
        outputs, new = (tf.pad(x, [(0, 0), (0, length - tf.shape(x)[1])]) for x in (outputs, new))
        return start + batch_size, tf.tensor_scatter_nd_update(outputs, rows[:, None], new)

    _, outputs = tf.while_loop(
        lambda start, _: start < tf.size(order),
        add_batch,
        (0, tf.zeros([sources.nrows(), 1], tf.int32)),
        shape_invariants=(tf.TensorShape([]), tf.TensorShape([None, None])),
        parallel_iterations=2,
    )
    return outputs
