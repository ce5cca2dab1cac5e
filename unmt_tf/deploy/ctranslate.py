"""One direction of a model as a stock CTranslate2 Transformer, whose tokens are our ids."""

import shutil
from pathlib import Path
from typing import Any

import keras
import numpy as np
from ctranslate2 import specs

import data_prep
from data_prep.files import write_json
from data_prep.text.symbols import END, FIRST_PIECE, PAD
from unmt_tf.config.schema import ModelConfig
from unmt_tf.layers.basic import Linear, sinusoids
from unmt_tf.layers.entry import POSITIONS, Entry
from unmt_tf.layers.private import copy_for
from unmt_tf.models.folder import load_model
from unmt_tf.models.stacks import Decoder, Encoder
from unmt_tf.models.transformer import Transformer

_LENGTH = 4096  # positions
_TEXT_CODE = ("__init__.py", "errors.py", "files.py", "text/*.py")  # of data_prep


def _linear(spec: Any, *layers: Linear) -> None:
    """Several layers with one input become one."""
    kernels, biases = zip(*(layer.get_weights() for layer in layers), strict=True)
    spec.weight, spec.bias = np.ascontiguousarray(np.hstack(kernels).T), np.hstack(biases)


def _norm(spec: Any, layer: keras.Layer) -> None:
    spec.gamma, spec.beta = layer.get_weights()


def _positions(entry: Entry, language: int) -> np.ndarray:
    """With the language's embedding, which is also added at every position."""
    places = np.arange(_LENGTH)
    if entry.positions is None:
        table = sinusoids(places, entry.width).numpy()
    else:
        table = entry.positions.numpy()[places.clip(max=POSITIONS - 1)]
    return table if entry.languages is None else table + entry.languages.numpy()[language]


def _fill_stack(spec: Any, stack: Encoder | Decoder, language: int) -> None:
    spec.scale_embeddings = stack.entry.scale != 1
    spec.position_encodings.encodings = _positions(stack.entry, language)
    for name, norm in (("layernorm_embedding", stack.entry.norm), ("layer_norm", stack.norm)):
        if norm is not None:
            _norm(getattr(spec, name), norm)
    for layer, shared in zip(spec.layer, stack.blocks, strict=True):
        block = copy_for(language, shared)
        own, cross = block.attention, block.cross_attention
        _linear(layer.self_attention.linear[0], own.query, own.key, own.value)
        _linear(layer.self_attention.linear[1], own.merge)
        _norm(layer.self_attention.layer_norm, block.norms[0])
        if cross is not None:
            _linear(layer.attention.linear[0], cross.query)
            _linear(layer.attention.linear[1], cross.key, cross.value)
            _linear(layer.attention.linear[2], copy_for(language, cross.merge))
            _norm(layer.attention.layer_norm, block.norms[1])
        _linear(layer.ffn.linear_0, block.feed_forward.expand)
        _linear(layer.ffn.linear_1, block.feed_forward.contract)
        _norm(layer.ffn.layer_norm, block.norms[-1])


def write_direction(
    model: Transformer, config: ModelConfig, to: int, quantization: str, target: Path
) -> None:
    spec = specs.TransformerSpec.from_config(
        config.layers,
        config.heads,
        pre_norm=config.norm == "pre",
        activation=specs.Activation[config.activation.upper()],
        layernorm_embedding=config.embedding_norm,
    )
    _fill_stack(spec.encoder, model.encoder, 1 - to)
    _fill_stack(spec.decoder, model.decoder, to)
    embeddings = model.embeddings
    read, written = (np.r_[:FIRST_PIECE, embeddings.pieces[each]] for each in (1 - to, to))
    spec.encoder.embeddings[0].weight = embeddings.encoder_vectors(read).numpy()
    spec.decoder.embeddings.weight = embeddings.decoder_vectors(written).numpy()
    kernel, bias, allowed = (each.numpy()[: len(written)] for each in embeddings.output_layer(to))
    spec.decoder.projection.weight, spec.decoder.projection.bias = (
        kernel,
        bias - 1e9 * (1 - allowed),
    )
    spec.register_source_vocabulary(list(map(str, read)))
    spec.register_target_vocabulary(list(map(str, written)))
    own, starts = spec.config, model.start_tokens(2, (1 - to, to)).numpy()
    own.bos_token, own.decoder_start_token = map(str, starts)
    own.eos_token, own.unk_token, own.layer_norm_epsilon = str(END), str(PAD), config.norm_epsilon
    own.add_source_bos, own.add_source_eos = config.language != "target_token", True
    spec.validate()
    spec.optimize(quantization)
    target.mkdir(parents=True, exist_ok=True)
    spec.save(str(target))


def write_ctranslate(model_folder: Path, target: Path, quantization: str) -> None:
    """Both directions, the text pipeline with its code, and a script that joins them."""
    model, pipeline, card = load_model(model_folder)
    for to, language in enumerate(pipeline.languages):
        write_direction(model, card.model, to, quantization, target / f"to_{language}")
    pipeline.save(target / "text")
    write_json(
        target / "search.json",
        {"beam_size": card.search.beam, "length_penalty": card.search.length_penalty},
    )
    package = Path(data_prep.__file__).parent
    (target / "data_prep" / "text").mkdir(parents=True)
    for path in (path for pattern in _TEXT_CODE for path in package.glob(pattern)):
        shutil.copyfile(path, target / "data_prep" / path.relative_to(package))
    shutil.copyfile(Path(__file__).with_name("ctranslate_script.py"), target / "translate.py")
    packages = ["ctranslate2", "regex", "sentencepiece"] + ["sacremoses"] * (
        pipeline.tokenizer == "moses"
    )
    (target / "requirements.txt").write_text("\n".join(packages) + "\n")
