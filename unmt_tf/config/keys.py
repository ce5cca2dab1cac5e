"""A `Config` to and from flat values, which go by dotted keys such as "train.steps"."""

import difflib
import functools
import json
import typing
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from data_prep.common.errors import UserError
from data_prep.common.options import LanguageFile
from unmt_tf.config.checks import contradictions
from unmt_tf.config.schema import Config


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Returns the values of nested mappings by their dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        name = f"{prefix}{key}"
        flat |= flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def to_json(value: Any) -> Any:
    """Returns a config, or any value of one, as dictionaries, lists, strings and numbers."""
    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=str))


def to_flat(config: Config) -> dict[str, Any]:
    """Returns every value of a config by its dotted key."""
    return flatten(to_json(config))


@functools.cache
def defaults() -> Mapping[str, Any]:
    """Returns the default of every key."""
    return to_flat(Config())


@functools.cache
def baseline() -> Mapping[str, Any]:
    """Returns the default that each key had when it was added. These values never change."""
    return json.loads(Path(__file__).with_name("baseline.json").read_text("utf-8"))


def values_to_hash(values: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the `values` that differ from the `baseline`, for a hash that names stored work.

    Such a hash changes when a default does, but not when a later version adds a key.
    """
    return {key: value for key, value in values.items() if value != baseline()[key]}


def takes_text(key: str) -> bool:
    """Returns whether a key's value is a string, which `--set` then does not parse as YAML."""
    return isinstance(defaults().get(key, 0), str | None)


def from_flat(values: Mapping[str, Any]) -> Config:
    """Returns the config with these values and the other keys' defaults, after checking it."""
    tree: dict[str, Any] = {}
    for key, value in {**defaults(), **values}.items():
        if key not in defaults():
            raise UserError(f"unknown config key {key!r}: {_suggestion(key, defaults())}")
        *sections, name = key.split(".")
        branch = tree
        for section in sections:
            branch = branch.setdefault(section, {})
        branch[name] = value
    try:
        # Not strict, since YAML reads 1e-9 as a string.
        config = msgspec.convert(tree, Config, strict=False, dec_hook=_language_file)
        to_json(config)
    except UnicodeEncodeError as error:  # A run could not record it.
        raise UserError(f"{error.object!a} is not UTF-8: rename it, or type it again") from error
    except msgspec.ValidationError as error:
        problem, _, location = str(error).partition(" - at ")
        key = location.strip("`$.")
        if problem.startswith("Invalid enum"):
            problem = f"choose from {', '.join(_valid_values(key))}"
        raise UserError(f"bad value for {key}: {problem}") from error
    if reason := next(contradictions(config), None):
        raise UserError(reason)
    return config


def require_choice(kind: str, name: str, valid: Sequence[str]) -> None:
    """Refuses a `name` that is not `valid`, with a message that lists the choices."""
    if name not in valid:
        raise UserError(f"unknown {kind} {name!r}: choose from {', '.join(valid)}")


def _language_file(kind: type, value: Any) -> LanguageFile:
    if not isinstance(value, str | LanguageFile):
        raise TypeError("write LANGUAGE=FILE")
    return LanguageFile.parse(value) if isinstance(value, str) else value


def _valid_values(key: str) -> tuple[str, ...]:
    kind: Any = Config
    for name in key.split("."):
        kind = typing.get_type_hints(kind)[name]
    return typing.get_args(kind)


def _suggestion(wrong: str, keys: Collection[str]) -> str:
    """Returns advice on an unknown key: the keys that resemble it, or those of its section."""
    names = list(keys)
    close = [name for name in names if name.endswith(f".{wrong}")]
    close = close or difflib.get_close_matches(wrong, names, n=2, cutoff=0.75)
    if close:
        return f"did you mean {' or '.join(close)}?"
    in_section = [key for key in keys if key.partition(".")[0] == wrong.partition(".")[0]]
    sections = dict.fromkeys(key.partition(".")[0] for key in keys)
    return (
        f"choose from {', '.join(in_section or sections)}; "
        "for keys that were renamed or removed, see CHANGELOG.md"
    )
