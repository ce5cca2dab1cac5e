"""The manual's page of config keys, from the schema's own comments."""

import dataclasses
import inspect
import json
import typing
from collections.abc import Iterator
from typing import Any

import regex

from unmt_tf.config.schema import Config

_OPENING = """\
# Config keys

`unmt-tf config --keys` writes this page. A recipe changes many of these defaults, and
`unmt-tf config` prints the values that a run gets. A schedule is a number, or corners as
`[share of the run, value]`."""


def _comment(kind: type, name: str) -> str:
    """The lines above a field, or else the end of its own."""
    found = regex.search(rf"(?m)((?:^ +# .*\n)*)^ +{name}: [^#\n]*(#.*)?", inspect.getsource(kind))
    return " ".join(regex.sub(r"(?m)^ *# ", "", found[1] or found[2] or "").split())


def described(section: Any, prefix: str = "") -> Iterator[tuple[str, Any, str, tuple[str, ...]]]:
    """Each key, with its default, its meaning and any choices."""
    for name, kind in typing.get_type_hints(type(section)).items():
        if dataclasses.is_dataclass(value := getattr(section, name)):
            yield from described(value, f"{prefix}{name}.")
        else:
            choices = typing.get_args(kind) if typing.get_origin(kind) is typing.Literal else ()
            yield prefix + name, value, _comment(type(section), name), choices


def reference() -> str:
    tables: dict[str, list[str]] = {}
    for key, default, meaning, choices in described(Config()):
        title = key.partition(".")[0] if "." in key else "The run"
        rows = tables.setdefault(title, ["| Key | Default | Meaning |", "|---|---|---|"])
        others = "".join(f", `{each}`" for each in choices if each != default)
        value = default if isinstance(default, str) else json.dumps(default)
        rows.append(f"| `{key}` | `{value}`{others and ', or' + others[1:]} | {meaning} |")
    sections = ("\n".join([f"## {title}\n", *rows]) for title, rows in tables.items())
    return "\n\n".join([_OPENING, *sections])
