"""Builds a config: defaults < recipe < its size and `wmt` sections < regularizer < flags."""

import difflib
import typing
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
import yaml

from data_prep.errors import UserError
from unmt_tf.config.contradictions import contradictions
from unmt_tf.config.schema import Config

SIZES = ("small", "paper")
REGISTERED: set[str] = set()  # users' own regularizers
_WMT = "wmt"  # a recipe's section for that corpus
# Whoever names one of these gets it, so an earlier layer's other key goes back to 0.
_OVERRULED_BY = {
    "train.steps": "train.most_passes",
    "denoising.batch_tokens": "denoising.batch_sentences",
    "back_translation.batch_tokens": "back_translation.batch_sentences",
    "optimizer.warmup": "optimizer.rate",
}
_LARGEST_FILE, _MOST_NESTING = 100_000, 16
_PACKAGE = Path(__file__).parents[1]
# Inside the package once it is installed; beside it in a checkout.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def choices(kind: str) -> list[str]:
    """The names of the built-in files of a kind: "recipe", "reg" or "table"."""
    return sorted(path.stem for path in (CONFIGS / kind).glob("*.yaml"))


def regularizer_names() -> list[str]:
    return choices("reg") + sorted(REGISTERED)


def flatten(tree: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested keys as dotted ones."""
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        name = f"{prefix}{key}"
        flat |= flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def to_flat(config: Config) -> dict[str, Any]:
    return flatten(msgspec.json.decode(msgspec.json.encode(config)))


def from_flat(values: Mapping[str, Any]) -> Config:
    """The defaults, overridden by the dotted keys in `values`."""
    defaults = to_flat(Config())
    tree: dict[str, Any] = {}
    for key, value in (defaults | dict(values)).items():
        if key not in defaults:
            raise UserError(f"unknown config key {key!r}: {_suggestion(key, defaults)}")
        *sections, name = key.split(".")
        branch = tree
        for section in sections:
            branch = branch.setdefault(section, {})
        branch[name] = value
    try:
        config = msgspec.convert(tree, Config, strict=False)  # YAML reads 1e-9 as a string.
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at ")
        key = place.strip("`$.")
        if problem.startswith("Invalid enum"):
            problem = f"choose from {', '.join(_valid_values(key))}"
        raise UserError(f"bad value for {key}: {problem}") from error
    if reason := next(contradictions(config), None):
        raise UserError(reason)
    return config


def _valid_values(key: str) -> tuple[str, ...]:
    kind: Any = Config
    for name in key.split("."):
        kind = typing.get_type_hints(kind)[name]
    return typing.get_args(kind)


def compose(
    recipe: str = "quick",
    size: str = "small",
    reg: str | None = None,
    values: Mapping[str, Any] | None = None,
    assignments: Sequence[str] = (),
) -> Config:
    """`recipe` is a name or a YAML file; `assignments` are `key=value`, the value in YAML."""
    _require_choice("size", size, SIZES)
    flat = _recipe(find_file("recipe", recipe), size)
    if reg is not None:
        _require_choice("regularizer", reg, regularizer_names())
        flat |= {"reg.name": reg} if reg in REGISTERED else _read(CONFIGS / "reg" / f"{reg}.yaml")
    given = dict(values or {})
    for assignment in assignments:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise UserError(f"--set {assignment}: write key=value, as in train.steps=100")
        is_text = isinstance(to_flat(Config()).get(key, 0), str | None)
        given |= flatten({key: text if is_text else _parse(text, f"--set {assignment}")})
    if (flat | given).get("data.corpus") == "wmt":
        flat |= _section(flat, _WMT)
    flat = {key: value for key, value in flat.items() if not key.startswith(f"{_WMT}.")}
    config = from_flat(_over(flat, given))
    _require_choice("regularizer", config.reg.name, regularizer_names())
    return config


def find_file(kind: str, name: str) -> Path:
    """A name with a suffix is a path."""
    return Path(name).expanduser() if Path(name).suffix else _built_in(kind, name)


def _built_in(kind: str, name: str) -> Path:
    _require_choice(kind, name, choices(kind))
    return CONFIGS / kind / f"{name}.yaml"


def _recipe(path: Path, size: str) -> dict[str, Any]:
    """A file's keys at that size, over those of the built-in recipe that its `base` names."""
    layer = _read(path)
    flat = _recipe(_built_in("recipe", layer.pop("base")), size) if "base" in layer else {}
    own = {key: value for key, value in layer.items() if key.partition(".")[0] not in SIZES}
    return _over(flat, own | _section(layer, size))


def _section(flat: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {k.removeprefix(f"{name}."): v for k, v in flat.items() if k.startswith(f"{name}.")}


def _over(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    return earlier | {other: 0 for key, other in _OVERRULED_BY.items() if key in later} | later


def read_yaml(path: Path) -> Any:
    if not path.is_file():
        raise UserError(f"the file {path} does not exist: check the path")
    if path.stat().st_size > _LARGEST_FILE:
        raise UserError(f"{path} is over {_LARGEST_FILE:,} bytes: is it the right file?")
    return _parse(path.read_bytes(), str(path))


def _read(path: Path) -> dict[str, Any]:
    content = read_yaml(path) or {}
    if not isinstance(content, Mapping):
        raise UserError(f"{path} must hold config keys with their values")
    return flatten(content)


def _parse(text: str | bytes, source: str) -> Any:
    try:
        _require_small(text, source)
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError) as error:
        raise UserError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from error


def _require_small(text: str | bytes, source: str) -> None:
    """A few lines of nested aliases can stand for gigabytes, or for a mapping without end."""
    aliases, within = 0, []
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            within.append(event.anchor)
        elif isinstance(event, yaml.CollectionEndEvent):
            within.pop()
        elif isinstance(event, yaml.AliasEvent):
            aliases += 1 + _MOST_NESTING * (event.anchor in within)
        if max(aliases, len(within)) > _MOST_NESTING:
            raise UserError(f"{source} has over {_MOST_NESTING} aliases or levels: write it out")


def _require_choice(kind: str, name: str, valid: Sequence[str]) -> None:
    if name not in valid:
        raise UserError(f"unknown {kind} {name!r}: choose from {', '.join(valid)}")


def _suggestion(key: str, keys: Iterable[str]) -> str:
    endings = [each for each in keys if each.endswith(f".{key}")]
    if close := endings or difflib.get_close_matches(key, list(keys), n=2, cutoff=0.75):
        return f"did you mean {' or '.join(close)}?"
    section = [each for each in keys if each.partition(".")[0] == key.partition(".")[0]]
    sections = dict.fromkeys(each.partition(".")[0] for each in keys)
    return f"choose from {', '.join(section or sections)}"
