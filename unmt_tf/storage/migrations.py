"""Brings what earlier releases stored up to date, in memory, when it is loaded."""

from typing import Any

from unmt_tf.config.aliases import with_current_names


def migrate_card(content: dict[str, Any]) -> dict[str, Any]:
    """Returns the content of a model's `model.json` in the current format."""
    if content["format"] > 1 or not isinstance(content.get("model"), dict):
        return content
    return content | {"model": with_current_names(content["model"], "model.")}
