"""Converts each direction of a model to a stock CTranslate2 Transformer.

Its tokens are our ids written as decimal strings, so the text pipeline stays outside CTranslate2.
"""

import dataclasses
from pathlib import Path

import keras
import numpy as np
from ctranslate2 import specs

from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.common.files import write_json
from data_prep.vocabulary.symbols import EOS, PAD
from unmt_tf.config.schema import ModelConfig
from unmt_tf.evaluation.caveats import log_caveats
from unmt_tf.exports.card import make_export_card
from unmt_tf.exports.readme import write_ctranslate_readme
from unmt_tf.exports.standalone import write_code
from unmt_tf.exports.subword_models import save_without_paths
from unmt_tf.model.basic import Linear, sinusoids
from unmt_tf.model.input_embedding import LEARNED_POSITIONS, InputEmbedding
from unmt_tf.model.language_specific import copy_for
from unmt_tf.model.saving import load_model
from unmt_tf.model.stacks import Decoder, Encoder
from unmt_tf.model.transformer import Transformer
from unmt_tf.storage.exports import SEARCH, TEXT, weights_folder, write_export_card
from unmt_tf.translation.presets import NO_PRESETS, Presets, write_presets

_POSITIONS = 4096  # The longest input or output, in ids. More would only enlarge the export.


def write_ctranslate(
    model_folder: Path, output: Path, quantization: str, presets: Presets = NO_PRESETS
) -> None:
    """Writes the model in `model_folder` into `output` as a self-contained export.

    The export holds both directions, the text pipeline, the `presets`, a card, a README and a
    script with its code. `quantization` is the type of the stored weights, "float32" or "int8".
    """
    model, pipeline, card = load_model(model_folder)
    pipeline = pipeline.for_export()
    for direction in BOTH_DIRECTIONS:
        folder = weights_folder(output, pipeline.languages[direction.target])
        write_direction(
            model, card.model, direction, quantization, folder, pipeline.has_reliable_lexicon
        )
    save_without_paths(pipeline, output / TEXT)
    search = {"beam_size": card.search.beam, "length_penalty": card.search.length_penalty}
    write_json(output / SEARCH, search)
    write_presets(output, presets)
    export_card = dataclasses.replace(
        make_export_card(card, pipeline, quantization),
        memory_pairs=len(presets.memory.pairs),
        glossary_terms=len(presets.glossaries[0].terms),
    )
    write_export_card(output, export_card)
    write_ctranslate_readme(output, export_card)
    write_code(output, ["sacremoses"] if pipeline.tokenizer == "moses" else [])
    log_caveats(export_card.caveats)


def write_direction(
    model: Transformer,
    config: ModelConfig,
    direction: Direction,
    quantization: str,
    output: Path,
    reads_both: bool = False,
) -> None:
    """Writes one direction of `model` into the folder `output`, in CTranslate2's format.

    `quantization` is the type of the stored weights, "float32" or "int8". Only the embeddings that
    the direction reads are kept: those of its source language, unless the model `reads_both`.
    """
    spec = specs.TransformerSpec.from_config(
        config.layers,
        config.heads,
        pre_norm=config.norm == "pre",
        activation=specs.Activation[config.activation.upper()],
        layernorm_embedding=config.embedding_norm,
    )
    _fill_stack(spec.encoder, model.encoder, direction.source)
    _fill_stack(spec.decoder, model.decoder, direction.target)

    embeddings = model.embeddings
    target_ids = embeddings.ids_of(direction.target)
    source_ids = embeddings.ids_of(direction.source)
    if reads_both:
        source_ids = np.union1d(source_ids, target_ids)
    spec.encoder.embeddings[0].weight = embeddings.encoder_vectors(source_ids).numpy()
    spec.decoder.embeddings.weight = embeddings.decoder_vectors(target_ids).numpy()
    output_layer = embeddings.output_layer(direction.target)
    kernel, bias, allowed = (array.numpy()[: len(target_ids)] for array in output_layer)
    spec.decoder.projection.weight = kernel
    spec.decoder.projection.bias = bias - 1e9 * (1 - allowed)  # Search never picks the others.
    spec.register_source_vocabulary(list(map(str, source_ids)))
    spec.register_target_vocabulary(list(map(str, target_ids)))

    source_bos, target_bos = model.bos(2, direction).numpy()
    spec.config.bos_token = str(source_bos)
    spec.config.decoder_start_token = str(target_bos)
    spec.config.eos_token = str(EOS)
    spec.config.unk_token = str(PAD)
    spec.config.add_source_bos = config.language != "target_token"
    spec.config.add_source_eos = True
    spec.config.layer_norm_epsilon = config.norm_epsilon
    spec.validate()
    spec.optimize(quantization)
    output.mkdir(parents=True, exist_ok=True)
    spec.save(str(output))


def _fill_stack(spec: specs.LayerSpec, stack: Encoder | Decoder, language: int) -> None:
    """Copies the weights that an encoder or a decoder uses for `language` into its `spec`."""
    inputs = stack.input_embedding
    spec.scale_embeddings = inputs.scale != 1
    spec.position_encodings.encodings = _position_encodings(inputs, language)
    if inputs.norm is not None:
        _fill_norm(spec.layernorm_embedding, inputs.norm)
    if stack.norm is not None:
        _fill_norm(spec.layer_norm, stack.norm)
    for layer, blocks in zip(spec.layer, stack.blocks, strict=True):
        block = copy_for(language, blocks)
        attention, cross = block.attention, block.cross_attention
        _fill_linear(
            layer.self_attention.linear[0], attention.query, attention.key, attention.value
        )
        _fill_linear(layer.self_attention.linear[1], attention.merge)
        _fill_norm(layer.self_attention.layer_norm, block.norms[0])
        if cross is not None:
            _fill_linear(layer.attention.linear[0], cross.query)
            _fill_linear(layer.attention.linear[1], cross.key, cross.value)
            _fill_linear(layer.attention.linear[2], copy_for(language, cross.merge))
            _fill_norm(layer.attention.layer_norm, block.norms[1])
        _fill_linear(layer.ffn.linear_0, block.feed_forward.expand)
        _fill_linear(layer.ffn.linear_1, block.feed_forward.contract)
        _fill_norm(layer.ffn.layer_norm, block.norms[-1])


def _fill_linear(spec: specs.LayerSpec, *layers: Linear) -> None:
    """Copies linear layers that share their input into `spec`, as one concatenated layer."""
    kernels, biases = zip(*(layer.get_weights() for layer in layers), strict=True)
    spec.weight = np.ascontiguousarray(np.hstack(kernels).T)
    spec.bias = np.hstack(biases)


def _fill_norm(spec: specs.LayerSpec, layer: keras.Layer) -> None:
    spec.gamma, spec.beta = layer.get_weights()


def _position_encodings(inputs: InputEmbedding, language: int) -> np.ndarray:
    """Returns the [positions, width] vectors that are added to the token embeddings.

    CTranslate2 has no language embedding, so that of `language` is added to every position here.
    """
    positions = np.arange(_POSITIONS)
    if inputs.positions is None:
        encodings = sinusoids(positions, inputs.width).numpy()
    else:
        encodings = inputs.positions.numpy()[positions.clip(max=LEARNED_POSITIONS - 1)]
    if inputs.languages is not None:
        encodings = encodings + inputs.languages.numpy()[language]
    return encodings
