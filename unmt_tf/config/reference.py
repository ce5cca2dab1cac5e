"""The manual's page of config keys, from the schema."""

import dataclasses
import json
import typing
from collections.abc import Iterator
from typing import Any, NamedTuple

from data_prep.common.text_tables import markdown_table
from unmt_tf.config.schema import Config

_OPENING = """\
# Config keys

`unmt-tf config --keys` writes this page. A recipe changes many of these defaults, and
`unmt-tf config` prints the values that a run gets. A schedule is a number, or the breakpoints of a
piecewise-linear curve as `[share of the run, value]`."""


class Key(NamedTuple):
    name: str
    default: Any
    description: str
    choices: tuple[str, ...]


def keys_of(section: Any, prefix: str = "") -> Iterator[Key]:
    """Yields every key of a config section and of the sections within it."""
    types = typing.get_type_hints(type(section))
    for field in dataclasses.fields(section):
        value, kind = getattr(section, field.name), types[field.name]
        if dataclasses.is_dataclass(value):
            yield from keys_of(value, f"{prefix}{field.name}.")
        else:
            choices = typing.get_args(kind) if typing.get_origin(kind) is typing.Literal else ()
            yield Key(prefix + field.name, value, field.metadata["description"], choices)


def page_of_keys() -> str:
    """Returns the Markdown page that describes every key, with a table for each section."""
    tables: dict[str, list[list[str]]] = {}
    for key in keys_of(Config()):
        title = key.name.partition(".")[0] if "." in key.name else "The run"
        rows = tables.setdefault(title, [["Key", "Default", "Meaning"]])
        rows.append([f"`{key.name}`", _values(key), key.description])
    sections = [f"## {title}\n\n{markdown_table(rows)}" for title, rows in tables.items()]
    return "\n\n".join([_OPENING, *sections])


def _values(key: Key) -> str:
    default = key.default if isinstance(key.default, str) else json.dumps(key.default)
    others = [f"`{choice}`" for choice in key.choices if choice != key.default]
    return f"`{default}`, or {', '.join(others)}" if others else f"`{default}`"
