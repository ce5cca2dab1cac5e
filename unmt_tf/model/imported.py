"""Copies the weights of a public model, such as XLM or MASS, into a Transformer."""

from collections.abc import Sequence

import keras
import numpy as np

from data_prep.pretrained.checkpoint import ATTENTION, Checkpoint
from data_prep.vocabulary.symbols import FIRST_PLACEHOLDER, FIRST_SUBWORD, PLACEHOLDERS
from unmt_tf.model.attention import Attention
from unmt_tf.model.language_specific import copy_for
from unmt_tf.model.stacks import Decoder, Encoder
from unmt_tf.model.transformer import Transformer


def _embedding_rows(checkpoint: Checkpoint, subwords: Sequence[str]) -> list[int]:
    """Returns the row of the checkpoint's embedding matrix for each of our ids."""
    symbols = checkpoint.symbols
    rows = [symbols.pad, symbols.eos, symbols.mask, symbols.bos, symbols.bos]
    rows += [symbols.unknown] * PLACEHOLDERS
    return rows + [checkpoint.rows[subword] for subword in subwords]


def import_weights(model: Transformer, checkpoint: Checkpoint, subwords: Sequence[str]) -> None:
    """Overwrites the weights of `model`, whose vocabulary is `subwords`, with the checkpoint's.

    Weights that the checkpoint lacks, such as an encoder-only model's cross-attention, stay as they
    are.
    """
    embeddings, rows = model.embeddings, _embedding_rows(checkpoint, subwords)
    # All placeholders map to `<unk>`. Each adds its random initial vector, so that they differ.
    placeholders = slice(FIRST_PLACEHOLDER, FIRST_SUBWORD)
    offsets = np.zeros(embeddings.encoder_matrix.shape, np.float32)
    offsets[placeholders] = embeddings.encoder_matrix.numpy()[placeholders]
    embeddings.initialize(checkpoint["encoder.embeddings.weight"][rows] + offsets)
    _fill_stack(model.encoder, checkpoint, "encoder")
    if "decoder" in checkpoint.stacks:
        matrix = checkpoint["decoder.embeddings.weight"][rows] + offsets
        embeddings.decoder_matrix.assign(matrix)
        embeddings.output_matrix.assign(matrix)
        _fill_stack(model.decoder, checkpoint, "decoder")
    else:
        model.copy_encoder_to_decoder()
    bias = f"{checkpoint.stacks[-1]}.pred_layer.proj.bias"
    if bias in checkpoint.arrays:
        embeddings.bias.assign(checkpoint[bias][rows])


def _fill_stack(stack: Encoder | Decoder, checkpoint: Checkpoint, prefix: str) -> None:
    """Copies the checkpoint's "encoder" or "decoder", as `prefix` says, into `stack`."""

    def fill(layer: keras.Layer, name: str) -> None:
        weight, bias = checkpoint[f"{prefix}.{name}.weight"], checkpoint[f"{prefix}.{name}.bias"]
        layer.set_weights([weight.T, bias])

    def fill_attention(attention: Attention, name: str, language: int) -> None:
        output = copy_for(language, attention.merge)
        layers = attention.query, attention.key, attention.value, output
        for layer, part in zip(layers, ATTENTION, strict=True):
            if f"{prefix}.{name}.{part}.0.weight" in checkpoint.arrays:  # one for each language
                fill(layer, f"{name}.{part}.{checkpoint.languages[language]}")
            else:
                fill(layer, f"{name}.{part}")

    inputs = stack.input_embedding
    assert inputs.positions is not None, "the checkpoint's settings ask for learned positions"
    positions = checkpoint[f"{prefix}.position_embeddings.weight"]
    rows = np.arange(inputs.positions.shape[0]).clip(max=len(positions) - 1)
    inputs.positions.assign(positions[rows])
    if inputs.languages is not None:
        languages = checkpoint[f"{prefix}.lang_embeddings.weight"]
        inputs.languages.assign(languages[list(checkpoint.languages)])
    fill(inputs.norm, "layer_norm_emb")
    for index, layer in enumerate(stack.blocks):
        for language in (0, 1):
            block = copy_for(language, layer)
            fill_attention(block.attention, f"attentions.{index}", language)
            fill(block.norms[0], f"layer_norm1.{index}")
            if prefix == "decoder":
                fill_attention(block.cross_attention, f"encoder_attn.{index}", language)
                fill(block.norms[1], f"layer_norm15.{index}")
            fill(block.feed_forward.expand, f"ffns.{index}.lin1")
            fill(block.feed_forward.contract, f"ffns.{index}.lin2")
            fill(block.norms[-1], f"layer_norm2.{index}")
