"""A SavedModel that holds the text pipeline and the search: raw strings in and out."""

import functools
from collections.abc import Callable
from pathlib import Path

import tensorflow as tf

from data_prep.text.symbols import END
from unmt_tf.deploy.graph_pipeline import GraphPipeline
from unmt_tf.models.decoding import ROWS, search
from unmt_tf.models.folder import load_model


def _decode(
    run: Callable[[tf.Tensor], tf.Tensor], rows: int, sources: tf.RaggedTensor
) -> tf.Tensor:
    """As `Decoding`, so memory is that of one batch. An empty source gives an empty output."""
    lengths = sources.row_lengths()
    order = tf.argsort(-lengths, stable=True)[: tf.math.count_nonzero(lengths, dtype=tf.int32)]
    closed = tf.concat([sources, tf.fill([sources.nrows(), 1], END)], axis=1)

    def batch(start: tf.Tensor, outputs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        own = order[start : start + rows]
        found = run(tf.gather(closed, own).to_tensor())
        width = tf.maximum(tf.shape(outputs)[1], tf.shape(found)[1])
        outputs, found = (
            tf.pad(x, [(0, 0), (0, width - tf.shape(x)[1])]) for x in (outputs, found)
        )
        return start + rows, tf.tensor_scatter_nd_update(outputs, own[:, None], found)

    return tf.while_loop(
        lambda start, _: start < tf.size(order),
        batch,
        (0, tf.zeros([sources.nrows(), 1], tf.int32)),
        shape_invariants=(tf.TensorShape([]), tf.TensorShape([None, None])),
        parallel_iterations=2,
    )[1]


def write_saved_model(model_folder: Path, target: Path) -> None:
    """Its signatures are `to_L`, with the model's beam, and `to_L_greedy`, for each language."""
    model, pipeline, card = load_model(model_folder)
    module, signatures = tf.Module(), {}
    module.values = [variable.value for variable in model.weights]
    module.pipelines = [GraphPipeline(pipeline, to) for to in (0, 1)]

    def signature(to: int, beam: int) -> tf.types.experimental.ConcreteFunction:
        run = functools.partial(search, model, to, beam, card.search.length_penalty)
        decode = functools.partial(_decode, run, max(1, ROWS // beam))

        @tf.function(input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
        def translate(lines: tf.Tensor) -> dict[str, tf.Tensor]:
            return {"translations": module.pipelines[to](lines, decode)}

        return translate.get_concrete_function()

    for to, language in enumerate(pipeline.languages):
        signatures[f"to_{language}"] = signature(to, card.search.beam)
        signatures[f"to_{language}_greedy"] = signature(to, 1)
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(module, str(target), signatures, options)
