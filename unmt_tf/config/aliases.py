"""Keys that had another name in release 0.1.

Users may write either name. Stored files and hashes keep the released one, so that a run or a
cached stage is the same to every version.
"""

from collections.abc import Mapping
from typing import Any

CURRENT_NAME = {
    "text.carry_names": "text.copy_names",
    "text.pieces": "text.vocabulary_size",
    "text.most_lines": "text.max_lines",
    "model.tables": "model.embeddings",
    "model.table_start": "model.embedding_init",
    "model.private_layers": "model.language_specific_layers",
    "model.private_attention_output": "model.language_specific_attention_output",
    "model.private_decoder": "model.language_specific_decoder",
    "reg.reading": "reg.variant",
    "train.most_passes": "train.max_passes",
}
# Sections and keys that release 0.1 lacks.
ADDED_LATER = ("teacher.", "parallel.", "train.minutes", "train.packing", "train.sampled_softmax")
RELEASED_NAME = {current: released for released, current in CURRENT_NAME.items()}


def current_name(key: str) -> str:
    """Of a dotted key, which may stand in a section of a recipe."""
    section_and_key = ".".join(key.split(".")[-2:])
    return key.removesuffix(section_and_key) + CURRENT_NAME.get(section_and_key, section_and_key)


def with_current_names(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`values` go by dotted key, less any `prefix` that they share."""
    return _renamed(values, CURRENT_NAME, prefix)


def with_released_names(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    return _renamed(values, RELEASED_NAME, prefix)


def _renamed(values: Mapping[str, Any], names: Mapping[str, str], prefix: str) -> dict[str, Any]:
    return {
        names.get(prefix + key, prefix + key).removeprefix(prefix): value
        for key, value in values.items()
    }
