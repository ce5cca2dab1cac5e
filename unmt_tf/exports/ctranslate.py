"""Each direction of a model as a stock CTranslate2 Transformer, whose tokens are our ids."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
from ctranslate2 import specs

from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.common.files import read_json, write_json
from data_prep.vocabulary.symbols import EOS, PAD
from unmt_tf.config.schema import ModelConfig
from unmt_tf.exports.standalone import write_code, write_readme
from unmt_tf.model.basic import Linear, sinusoids
from unmt_tf.model.input_embedding import LEARNED_POSITIONS, InputEmbedding
from unmt_tf.model.language_specific import copy_for
from unmt_tf.model.saving import load_model
from unmt_tf.model.stacks import Decoder, Encoder
from unmt_tf.model.transformer import Transformer
from unmt_tf.storage.exports import CARD, FORMAT, SEARCH, TEXT
from unmt_tf.storage.runs import BEST, RESULT

_POSITIONS = 4096


def write_ctranslate(model_folder: Path, output: Path, quantization: str) -> None:
    """Both directions, the text pipeline with its code, and a script that joins them."""
    model, pipeline, card = load_model(model_folder)
    for direction in BOTH_DIRECTIONS:
        folder = output / f"to_{pipeline.languages[direction.target]}"
        write_direction(model, card.model, direction, quantization, folder)
    pipeline.save(output / TEXT)
    search = {"beam_size": card.search.beam, "length_penalty": card.search.length_penalty}
    write_json(output / SEARCH, search)
    about = {
        "format": FORMAT,
        "languages": list(pipeline.languages),
        "step": card.step,
        "chosen_by": card.chosen_by,
        "quantization": quantization,
        "caveats": list(card.caveats),
        "scores": _scores_of(model_folder),
    }
    write_json(output / CARD, about)
    write_readme(output, about)
    write_code(output, ["sacremoses"] if pipeline.tokenizer == "moses" else [])


def _scores_of(model_folder: Path) -> dict[str, Any]:
    """A finished run has those of its best model."""
    result = model_folder.resolve().parent / RESULT
    is_scored = model_folder.resolve().name == BEST and result.is_file()
    return read_json(result).get("scores", {}) if is_scored else {}


def write_direction(
    model: Transformer, config: ModelConfig, direction: Direction, quantization: str, output: Path
) -> None:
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
    source_ids, target_ids = map(embeddings.ids_of, direction)
    spec.encoder.embeddings[0].weight = embeddings.encoder_vectors(source_ids).numpy()
    spec.decoder.embeddings.weight = embeddings.decoder_vectors(target_ids).numpy()
    output_layer = embeddings.output_layer(direction.target)
    kernel, bias, allowed = (array.numpy()[: len(target_ids)] for array in output_layer)
    spec.decoder.projection.weight = kernel
    spec.decoder.projection.bias = bias - 1e9 * (1 - allowed)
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


def _fill_stack(spec: Any, stack: Encoder | Decoder, language: int) -> None:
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


def _fill_linear(spec: Any, *layers: Linear) -> None:
    """Several layers with one input become one."""
    kernels, biases = zip(*(layer.get_weights() for layer in layers), strict=True)
    spec.weight = np.ascontiguousarray(np.hstack(kernels).T)
    spec.bias = np.hstack(biases)


def _fill_norm(spec: Any, layer: keras.Layer) -> None:
    spec.gamma, spec.beta = layer.get_weights()


def _position_encodings(inputs: InputEmbedding, language: int) -> np.ndarray:
    """With the language's embedding, which is also added at every position."""
    positions = np.arange(_POSITIONS)
    if inputs.positions is None:
        encodings = sinusoids(positions, inputs.width).numpy()
    else:
        encodings = inputs.positions.numpy()[positions.clip(max=LEARNED_POSITIONS - 1)]
    if inputs.languages is not None:
        encodings = encodings + inputs.languages.numpy()[language]
    return encodings
