"""Puts the model, its search and the text pipeline into one SavedModel."""

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path

import tensorflow as tf

from data_prep.common.direction import Direction
from data_prep.vocabulary.symbols import EOS
from unmt_tf.evaluation.caveats import log_caveats
from unmt_tf.exports.card import make_export_card
from unmt_tf.exports.readme import SAVED_MODEL_LIMITS, write_saved_model_readme
from unmt_tf.exports.saved_model.pipeline import GraphPipeline
from unmt_tf.model.saving import load_model
from unmt_tf.search.generation import generate
from unmt_tf.translation.tensorflow_backend import BATCH_HYPOTHESES


def write_saved_model(model_folder: Path, output: Path) -> None:
    """Writes the model in `model_folder` into `output` as a SavedModel, with a README.

    For each language L it has the signatures `to_L`, with the model's beam, and `to_L_greedy`.
    """
    model, pipeline, card = load_model(model_folder)
    pipeline = pipeline.for_export()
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
    export_card = make_export_card(card, pipeline, "float32")
    write_saved_model_readme(output, export_card)
    log_caveats([*export_card.caveats, SAVED_MODEL_LIMITS])


def _translate_in_batches(
    translate: Callable[[tf.Tensor], tf.Tensor], batch_size: int, sources: tf.RaggedTensor
) -> tf.Tensor:
    """Translates [segments, (ids)] in batches of similar length, and returns [segments, ids].

    `translate` takes and returns padded [batch, ids]. An empty source gives a row of padding.
    """
    lengths = sources.row_lengths()
    non_empty = tf.math.count_nonzero(lengths, dtype=tf.int32)
    order = tf.argsort(-lengths, stable=True)[:non_empty]  # longest first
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
