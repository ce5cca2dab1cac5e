"""Finding and reading the YAML files of recipes, regularizers and tables."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from data_prep.common.errors import UserError
from unmt_tf.config.keys import flatten, require_choice

_MAX_BYTES = 100_000
_MAX_NESTING = 16
_PACKAGE = Path(__file__).parents[1]
# Inside the package once it is installed; beside it in a checkout.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def choices(kind: str) -> list[str]:
    """Returns the names of the built-in files of a kind: "recipe", "reg" or "table"."""
    return sorted(path.stem for path in (CONFIGS / kind).glob("*.yaml"))


def built_in_file(kind: str, name: str) -> Path:
    """Returns the path of a built-in file, or refuses `name` with the valid choices."""
    require_choice(kind, name, choices(kind))
    return CONFIGS / kind / f"{name}.yaml"


def find_file(kind: str, name: str) -> Path:
    """Returns the user's own file if `name` has a suffix, and otherwise the built-in one."""
    return Path(name).expanduser() if Path(name).suffix else built_in_file(kind, name)


def read_yaml(path: Path) -> Any:
    """Returns the content of a YAML file, which must be small."""
    if not path.is_file():
        raise UserError(f"the file {path} does not exist: check the path")
    if path.stat().st_size > _MAX_BYTES:
        raise UserError(f"{path} is over {_MAX_BYTES:,} bytes: is it the right file?")
    return parse_yaml(path.read_bytes(), str(path))


def read_keys(path: Path) -> dict[str, Any]:
    """Returns the values of a YAML file by dotted key, such as "train.steps"."""
    content = read_yaml(path)
    if content is None or content == {}:
        raise UserError(f"{path} is empty: write config keys into it, such as `base: quick`")
    if not isinstance(content, Mapping):
        raise UserError(f"{path} must hold config keys with their values")
    return flatten(content)


def parse_yaml(text: str | bytes, origin: str) -> Any:
    """Returns the value of a YAML text. `origin` says in error messages where it came from."""
    try:
        _require_small(text, origin)
        _require_distinct_keys(yaml.compose(text, yaml.SafeLoader), origin, "", {})
        return yaml.safe_load(text)
    # PyYAML lets through whatever a value with a tag, such as `!!int x`, raises.
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError) as error:
        raise UserError(f"{origin} is not valid YAML: {' '.join(str(error).split())}") from error


def _require_distinct_keys(node: Any, origin: str, prefix: str, lines: dict[str, int]) -> None:
    """Refuses a key that is written twice, of which PyYAML would keep only the second.

    One of the two may be in dotted form. `lines` has the line of each key that was seen so far.
    """
    if isinstance(node, yaml.SequenceNode):
        for item in node.value:
            _require_distinct_keys(item, origin, "", {})
    if not isinstance(node, yaml.MappingNode):
        return
    sections: dict[str, int] = {}  # Only this mapping's, since `a: {b: 1}` may go with `a.c: 2`.
    for key, value in node.value:
        if not isinstance(key, yaml.ScalarNode) or key.value == "<<":
            continue
        name, line = prefix + key.value, key.start_mark.line + 1
        is_section = isinstance(value, yaml.MappingNode)
        if earlier := sections.get(name) or lines.get(name):
            raise UserError(f"{origin} has {name} twice, in lines {earlier} and {line}: keep one")
        (sections if is_section else lines)[name] = line
        _require_distinct_keys(value, origin, f"{name}.", lines)


def _require_small(text: str | bytes, origin: str) -> None:
    """Refuses deep nesting and many YAML aliases, with which a few lines can fill the memory."""
    aliases, open_anchors, is_recursive = 0, [], False
    for event in yaml.parse(text, yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_anchors.append(event.anchor)
        elif isinstance(event, yaml.CollectionEndEvent):
            open_anchors.pop()
        elif isinstance(event, yaml.AliasEvent):
            aliases += 1
            is_recursive = event.anchor in open_anchors
        if is_recursive or max(aliases, len(open_anchors)) > _MAX_NESTING:
            raise UserError(f"{origin} has over {_MAX_NESTING} aliases or levels: write it out")
