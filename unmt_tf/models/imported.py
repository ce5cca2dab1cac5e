"""Puts public weights into a model. Whatever they lack, such as cross-attention, stays as it is."""

from collections.abc import Sequence

import keras
import numpy as np

from data_prep.pretrained.checkpoint import ATTENTION, Checkpoint
from data_prep.text.symbols import FIRST_PIECE, FIRST_SLOT, SLOTS
from unmt_tf.layers.attention import Attention
from unmt_tf.layers.private import copy_for
from unmt_tf.models.stacks import Decoder, Encoder
from unmt_tf.models.transformer import Transformer


def table_rows(checkpoint: Checkpoint, pieces: Sequence[str]) -> list[int]:
    """The checkpoint's row for each of our ids."""
    own = checkpoint.symbols
    symbols = [own.pad, own.end, own.mask, own.start, own.start, *[own.unknown] * SLOTS]
    return symbols + [checkpoint.rows[piece] for piece in pieces]


def import_weights(model: Transformer, checkpoint: Checkpoint, pieces: Sequence[str]) -> None:
    embeddings, rows = model.embeddings, table_rows(checkpoint, pieces)
    slots = np.zeros(embeddings.table.shape, np.float32)  # They would otherwise all be alike.
    slots[FIRST_SLOT:FIRST_PIECE] = embeddings.table.numpy()[FIRST_SLOT:FIRST_PIECE]
    embeddings.start_from(checkpoint["encoder.embeddings.weight"][rows] + slots)
    _fill_stack(model.encoder, checkpoint, "encoder")
    if "decoder" in checkpoint.stacks:
        table = checkpoint["decoder.embeddings.weight"][rows] + slots
        embeddings.decoder_table.assign(table)
        embeddings.output_table.assign(table)
        _fill_stack(model.decoder, checkpoint, "decoder")
    else:
        model.copy_encoder_to_decoder()
    if (bias := f"{checkpoint.stacks[-1]}.pred_layer.proj.bias") in checkpoint.arrays:
        embeddings.bias.assign(checkpoint[bias][rows])


def _fill_stack(stack: Encoder | Decoder, checkpoint: Checkpoint, side: str) -> None:
    def fill(layer: keras.Layer, name: str) -> None:
        layer.set_weights(
            [checkpoint[f"{side}.{name}.weight"].T, checkpoint[f"{side}.{name}.bias"]]
        )

    def fill_attention(attention: Attention, name: str, language: int) -> None:
        parts = attention.query, attention.key, attention.value, copy_for(language, attention.merge)
        for layer, part in zip(parts, ATTENTION, strict=True):
            is_private = f"{side}.{name}.{part}.0.weight" in checkpoint.arrays
            own = f".{checkpoint.languages[language]}" if is_private else ""
            fill(layer, f"{name}.{part}{own}")

    entry, places = stack.entry, checkpoint[f"{side}.position_embeddings.weight"]
    assert entry.positions is not None, "the checkpoint's settings ask for learned positions"
    entry.positions.assign(places[np.arange(entry.positions.shape[0]).clip(max=len(places) - 1)])
    if entry.languages is not None:
        table = checkpoint[f"{side}.lang_embeddings.weight"]
        entry.languages.assign(table[list(checkpoint.languages)])
    fill(entry.norm, "layer_norm_emb")
    for index, layer in enumerate(stack.blocks):
        for language in (0, 1):
            block = copy_for(language, layer)
            fill_attention(block.attention, f"attentions.{index}", language)
            fill(block.norms[0], f"layer_norm1.{index}")
            if side == "decoder":
                fill_attention(block.cross_attention, f"encoder_attn.{index}", language)
                fill(block.norms[1], f"layer_norm15.{index}")
            fill(block.feed_forward.expand, f"ffns.{index}.lin1")
            fill(block.feed_forward.contract, f"ffns.{index}.lin2")
            fill(block.norms[-1], f"layer_norm2.{index}")
