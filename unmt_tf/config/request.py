"""What a user asks for, by flags or from Python, and the config that follows.

Later layers win: the defaults, the recipe, its section for the size, the regularizer's file, the
recipe's section for WMT, what the initial weights require, and last what the user gave.
"""

import functools
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from data_prep.common.errors import UserError
from unmt_tf.config.aliases import with_current_names
from unmt_tf.config.checks import config_warnings
from unmt_tf.config.files import CONFIGS, built_in_file, choices, find_file, parse_yaml, read_keys
from unmt_tf.config.keys import defaults, flatten, from_flat, require_choice, takes_text
from unmt_tf.config.regularizers import REGULARIZERS
from unmt_tf.config.schema import RECIPE_VERSION, Config

Layer = dict[str, Any]  # values by dotted key

DEFAULT_RECIPE = "quick"
SIZES = ("small", "paper")
_WMT = "wmt"  # a recipe's section for that corpus
_FIRST_VERSION = "small_in_version_1"  # a recipe's section for what `recipe_version=1` restores
# Whoever names one of these gets it, so an earlier layer's alternative keys go back to 0.
_ALTERNATIVES = {
    "train.steps": ["train.max_passes", "train.minutes"],
    "denoising.batch_tokens": ["denoising.batch_sentences"],
    "back_translation.batch_tokens": ["back_translation.batch_sentences"],
    "optimizer.warmup": ["optimizer.rate"],
}
_LENGTH_RESET = "train.steps replaces"
log = logging.getLogger(__name__)


class _Layers(NamedTuple):
    recipe: Layer  # the values of the files
    given: Layer  # by the user's flags or arguments
    overruled: list[str]  # a line for each value that gave way to another key within these


@dataclass(frozen=True)
class Request:
    recipe: str = DEFAULT_RECIPE  # a name or a YAML file
    size: str | None = None
    reg: str | None = None
    values: Mapping[str, Any] = field(default_factory=dict)  # by config key
    assignments: Sequence[str] = ()  # `key=value`, with the value in YAML; they win over `values`

    @property
    def resolved_size(self) -> str:
        return self.size or ("paper" if self.values.get("data.corpus") == _WMT else "small")

    @functools.cached_property
    def config(self) -> Config:
        return self.config_inheriting({})

    @property
    def given(self) -> Layer:
        """The values of the user's flags or arguments."""
        return self._layers.given

    def config_inheriting(self, inherited: Layer) -> Config:
        """`inherited` are the values that follow from the weights that the run starts from."""
        recipe, given, _ = self._layers
        values = _stacked(recipe, inherited | given)
        if values.get("train.packing") and "train.packing" not in given:
            unpacked = values | {"train.packing": 0}
            if from_flat(unpacked).train.buckets > 1:
                values = unpacked
        config = from_flat(values)
        _require_regularizer(config.reg.name)
        return config

    def warn_of_surprises(self) -> None:
        """Names each setting that changes another, loses to another, or has no effect."""
        for message in self._surprises:
            if not message.startswith(_LENGTH_RESET):
                log.warning(message)

    def note_length(self) -> None:
        """`train.steps` is the usual way to set a length, so what it replaces is no warning."""
        for message in self._surprises:
            if message.startswith(_LENGTH_RESET):
                log.info(message)

    @property
    def _surprises(self) -> list[str]:
        recipe, given, overruled = self._layers
        changed = [key for key in given if given[key] != recipe.get(key, defaults().get(key))]
        found = [*overruled, *_resets(recipe, given), *config_warnings(self.config, changed)]
        if (recipe | given).get("train.packing") and not self.config.train.packing:
            found.append("packed rows are off: with several buckets, rows are padded")
        return found

    def as_released(self) -> "Request":
        """With the recipes of release 0.1, on which its runs and tables carry on."""
        return replace(self, values={"recipe_version": 1, **self.values})

    @property
    def run_name(self) -> str:
        """Of the run's folder, unless the user names one."""
        config = self.config
        corpus = "own" if config.data.mono else config.data.corpus or "demo"
        parts = [corpus, *config.languages, Path(self.recipe).stem, self.resolved_size]
        parts += [config.reg.name, str(config.seed)]
        bilingual = ("dictionary", "parallel", "encoder")
        parts += [name for name in bilingual if getattr(config.data, name)]
        if config.train.init is not None:
            parts.append("continued")
        if config.data.pretrained is not None:
            parts.append("pretrained")
        return "-".join(parts)

    @functools.cached_property
    def _layers(self) -> _Layers:
        require_choice("size", self.resolved_size, SIZES)
        by_flag = with_current_names(self.values)
        given = dict(by_flag)
        for assignment in self.assignments:
            given |= _parse_assignment(assignment)
        path = find_file("recipe", self.recipe)
        recipe, overruled = _read_recipe(path, self.resolved_size, given.get("recipe_version"))
        if self.reg is not None:
            recipe |= _read_regularizer(self.reg)
        for key, value in ({"reg.name": self.reg} | by_flag).items():
            if value is not None and given.get(key, value) != value:
                overruled.append(f"--set {key} wins over the flag that gives it as {value}")
        if given.get("train.minutes") and "train.steps" in given:
            raise UserError("--minutes and train.steps each set the run's length: give only one")
        if (recipe | given).get("data.corpus") == _WMT:
            recipe |= _section(recipe, _WMT)
        return _Layers(_without_sections(recipe, [_WMT]), given, overruled)


def _read_recipe(path: Path, size: str, version: int | None) -> tuple[Layer, list[str]]:
    """A file's keys at that size, over those of the built-in recipe that its `base` names.

    Also a line for each key of that base which a user's file switches off without naming it.
    """
    keys = with_current_names(read_keys(path))
    for section in (*SIZES, _WMT):
        if keys.get(section) is not None:
            raise UserError(f"in {path}, {section} must hold config keys with their values")
    layer = _without_sections(keys, [*SIZES, _FIRST_VERSION]) | _section(keys, size)
    version = version or layer.get("recipe_version", RECIPE_VERSION)
    if version in (1, "1") and size == "small":
        layer |= _section(keys, _FIRST_VERSION)
    base: Layer = {}
    if "base" in layer:
        base, _ = _read_recipe(built_in_file("recipe", layer.pop("base")), size, version)
    return _stacked(base, layer), [] if path.is_relative_to(CONFIGS) else list(_resets(base, layer))


def _require_regularizer(name: str) -> None:
    if name not in REGULARIZERS:
        raise UserError(
            f"unknown regularizer {name!r}: choose from {', '.join(REGULARIZERS)}, "
            "or give your own by --reg FILE.py:CLASS"
        )


def _read_regularizer(name: str) -> Layer:
    _require_regularizer(name)
    return read_keys(built_in_file("reg", name)) if name in choices("reg") else {"reg.name": name}


def _parse_assignment(assignment: str) -> Layer:
    key, equals, text = assignment.partition("=")
    if not equals:
        raise UserError(f"--set {assignment}: write key=value, as in train.steps=100")
    value = text if takes_text(key) else parse_yaml(text, f"--set {assignment}")
    return with_current_names(flatten({key: value}))


def _section(layer: Layer, name: str) -> Layer:
    prefix = f"{name}."
    keys = (key for key in layer if key.startswith(prefix))
    return with_current_names({key.removeprefix(prefix): layer[key] for key in keys})


def _without_sections(layer: Layer, names: Sequence[str]) -> Layer:
    return {key: value for key, value in layer.items() if key.partition(".")[0] not in names}


def _stacked(earlier: Layer, later: Layer) -> Layer:
    reset = {other: 0 for key, others in _ALTERNATIVES.items() if key in later for other in others}
    return earlier | reset | later


def _resets(earlier: Layer, later: Layer) -> Iterator[str]:
    """A line for each key that `_stacked` switches off."""
    for key, others in _ALTERNATIVES.items():
        for other in others:
            if key in later and other not in later and earlier.get(other):
                yield (
                    f"{key} replaces the recipe's {other}={earlier[other]}, which becomes 0 "
                    "unless you set it too"
                )
