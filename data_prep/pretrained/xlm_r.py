"""Reads XLM-RoBERTa (Conneau et al. 2020) from Hugging Face's files.

Its layers have the same structure as XLM's, so its weights only need XLM's names.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import regex

from data_prep.pretrained.checkpoint import Checkpoint, Symbols
from data_prep.pretrained.weights import Array, Repository
from data_prep.vocabulary.subwords import SentencePieces

_XLM_NAMES = [
    (r"^roberta\.", ""),
    (r"^embeddings\.word_embeddings", "embeddings"),
    (r"^embeddings\.LayerNorm", "layer_norm_emb"),
    (r"^embeddings\.(\w+_embeddings)", r"\1"),
    (r"^encoder\.layer\.(\d+)\.attention\.self\.(\w)\w+", r"attentions.\1.\2_lin"),
    (r"^encoder\.layer\.(\d+)\.attention\.output\.dense", r"attentions.\1.out_lin"),
    (r"^encoder\.layer\.(\d+)\.attention\.output\.LayerNorm", r"layer_norm1.\1"),
    (r"^encoder\.layer\.(\d+)\.intermediate\.dense", r"ffns.\1.lin1"),
    (r"^encoder\.layer\.(\d+)\.output\.dense", r"ffns.\1.lin2"),
    (r"^encoder\.layer\.(\d+)\.output\.LayerNorm", r"layer_norm2.\1"),
    (r"^lm_head\.bias", "pred_layer.proj.bias"),
]
_FIRST_POSITION = 2  # The row of the position embeddings that the first token uses.
# SentencePiece starts with three control symbols and XLM-R with four, so a subword's row in the
# embedding matrix is its SentencePiece id plus one.
_CONTROL_PIECES = 3


def _xlm_name(name: str) -> str:
    for pattern, replacement in _XLM_NAMES:
        name = regex.sub(pattern, replacement, name)
    return f"encoder.{name}"


def subword_rows(splitter: SentencePieces) -> dict[str, int]:
    """Returns the row of each of the splitter's subwords in XLM-R's embedding matrix."""
    pieces = splitter.subwords[_CONTROL_PIECES:]
    return {piece: row for row, piece in enumerate(pieces, _CONTROL_PIECES + 1)}


def from_hugging_face(
    repository: Repository, config: Mapping[str, Any], languages: Sequence[str]
) -> Checkpoint:
    """Reads an XLM-R model. `config` is its config.json, and it serves any `languages`."""
    splitter = SentencePieces.read(repository.file("sentencepiece.bpe.model"))
    pieces = splitter.subwords
    path, arrays = repository.weights()
    arrays = {_xlm_name(name): array for name, array in arrays.items()}
    positions = arrays["encoder.position_embeddings.weight"]
    token_types = arrays["encoder.token_type_embeddings.weight"]
    # Every token has type 0, so that embedding is folded into the positions.
    arrays["encoder.position_embeddings.weight"] = Array(
        positions.shape, lambda: positions.read()[_FIRST_POSITION:] + token_types.read()[0]
    )
    return Checkpoint(
        repository.name,
        path,
        arrays,
        splitter,
        subword_rows(splitter),
        Symbols(bos=0, pad=1, eos=2, unknown=3, mask=len(pieces) + 1),
        languages=[],
        width=config["hidden_size"],
        heads=config["num_attention_heads"],
        activation=config["hidden_act"],
        norm_epsilon=config["layer_norm_eps"],
    )
