"""What a user asks for, by flags or from Python, and the config that follows from it.

A config is built in layers, and later layers win: the defaults, the recipe, the recipe's section
for the size, its section for close languages, the regularizer's file, the recipe's section for WMT,
what the initial weights require, and last the user's flags.
"""

import functools
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from data_prep.common.errors import UserError
from unmt_tf.config.checks import config_warnings
from unmt_tf.config.files import built_in_file, choices, find_file, parse_yaml, read_keys
from unmt_tf.config.keys import defaults, flatten, from_flat, require_choice, takes_text, to_json
from unmt_tf.config.regularizers import require_regularizer
from unmt_tf.config.schema import Config

Layer = dict[str, Any]  # Values by dotted key.

# `auto` has no file: `unmt_tf.api.planning.choose_recipe` replaces it by a recipe that has one.
AUTO = DEFAULT_RECIPE = "auto"
SMALL_TEXT_RECIPE, CORRECTIONS_RECIPE = "quick", "corrections"
SIZES = ("small", "paper")
BASE = "base"  # The key by which a recipe builds on a built-in one.
_WMT = "wmt"  # A recipe's section for that corpus.
_CLOSE = "close"  # A recipe's section for close languages.
# Setting a key on the left switches off those on the right, which would otherwise override it.
_ALTERNATIVES = {
    "train.steps": ["train.max_passes", "train.minutes"],
    "denoising.batch_tokens": ["denoising.batch_sentences"],
    "back_translation.batch_tokens": ["back_translation.batch_sentences"],
    "parallel.passes": ["parallel.batch_tokens"],
    "optimizer.warmup": ["optimizer.rate"],
}
log = logging.getLogger(__name__)


class _Layers(NamedTuple):
    recipe: Layer  # The values from the files of the recipe and the regularizer.
    overruled: list[str]  # A message for each value that gave way to another.


@dataclass(frozen=True)
class Request:
    """The flags of `train`, or the arguments of `api.train`.

    Attributes:
        recipe: "auto", the name of a built-in recipe, or the path of a YAML file.
        size: One of SIZES, or None for the default.
        reg: The name of a regularizer, or None for the recipe's.
        values: The values of flags such as `--pair`, by config key.
        assignments: The `key=value` texts of `--set`, with values in YAML. They win over `values`.
        is_close: Whether the recipe's section for close languages applies. Planning decides that
            from the text.
    """

    recipe: str = DEFAULT_RECIPE
    size: str | None = None
    reg: str | None = None
    values: Mapping[str, Any] = field(default_factory=dict)
    assignments: Sequence[str] = ()
    is_close: bool = False
    # Copies of a request share what it has read, so that they agree even if a file changes.
    _files: dict[Path, Layer] = field(default_factory=dict, compare=False, repr=False)

    @property
    def resolved_size(self) -> str:
        """The size that was given, or else "paper" for WMT and "small" for any other text."""
        size = self.size or ("paper" if self.values.get("data.corpus") == _WMT else "small")
        require_choice("size", size, SIZES)
        return size

    @property
    def has_own_recipe(self) -> bool:
        """Whether the recipe is a file of the user's."""
        return bool(Path(self.recipe).suffix)

    @property
    def has_close_section(self) -> bool:
        """Whether the recipe has other values for close languages at this size."""
        close, other = (replace(self, is_close=is_close) for is_close in (True, False))
        return close._layers.recipe != other._layers.recipe

    @property
    def asks_for_corrections(self) -> bool:
        """Whether the flags give a model and bilingual data, but no text."""
        given = {key for key, value in self.flags.items() if value}
        has_pairs = not given.isdisjoint(["data.parallel", "data.dictionary"])
        return (
            "train.init" in given and has_pairs and given.isdisjoint(["data.mono", "data.corpus"])
        )

    @functools.cached_property
    def config(self) -> Config:
        """The config. Until `auto` is resolved, it is that for small texts or for corrections."""
        return self.config_inheriting({})

    @functools.cached_property
    def flags(self) -> Layer:
        """The values that the user gave by flags or arguments."""
        flags = dict(self.values)
        for assignment in self.assignments:
            flags |= _parse_assignment(assignment)
        if flags.get("train.minutes") and "train.steps" in flags:
            raise UserError("--minutes and train.steps each set the run's length: give only one")
        return flags

    @functools.cached_property
    def explicit(self) -> Layer:
        """All that the user wrote, in flags or in a recipe file of their own, as JSON values.

        No built-in recipe is read for this.
        """
        own = self._recipe_file if self.has_own_recipe else {}
        if (own | self.flags).get("data.corpus") == _WMT:
            own = own | _section(own, _WMT)
        reg = {"reg.name": self.reg} if self.reg else {}
        values = _without_sections(own, [_WMT, _CLOSE]) | reg | self.flags
        if self.flags.get("train.minutes"):
            values.pop("train.steps", None)
        try:
            return to_json(values)
        except UnicodeEncodeError as error:
            raise UserError(f"{error.object!a} is not UTF-8: rename it") from error

    def config_inheriting(self, inherited: Layer) -> Config:
        """Returns the config with the values that follow from the run's initial weights."""
        values = _stacked(self._layers.recipe, inherited | self.flags)
        if values.get("train.packing") and "train.packing" not in self.flags:
            unpacked = values | {"train.packing": 0}
            if from_flat(unpacked).train.buckets > 1:
                values = unpacked
        config = from_flat(values)
        require_regularizer(config.reg.name)
        return config

    def log_warnings(self) -> None:
        """Warns of each setting that switches off another, loses to another, or has no effect."""
        (recipe, overruled), flags = self._layers, self.flags
        changed = [key for key in flags if flags[key] != recipe.get(key, defaults().get(key))]
        messages = [*overruled, *_switched_off(recipe, flags)]
        messages += config_warnings(self.config, changed)
        if (recipe | flags).get("train.packing") and not self.config.train.packing:
            messages.append("train.buckets is above 1, so the recipe's train.packing is not used")
        for message in messages:
            log.warning(message)

    @property
    def run_name(self) -> str:
        """The name of the run's folder, unless the user names one."""
        config = self.config
        is_own = config.data.mono or config.train.corrections
        corpus = config.data.corpus or ("own" if is_own else "demo")
        parts = [corpus, *config.languages, Path(self.recipe).stem, self.resolved_size]
        parts += [config.reg.name, str(config.seed)]
        bilingual = ("dictionary", "parallel", "via", "encoder")
        parts += [name for name in bilingual if getattr(config.data, name)]
        if config.train.init is not None:
            parts.append("continued")
        if config.data.pretrained is not None:
            parts.append("pretrained")
        return "-".join(parts)

    @functools.cached_property
    def _recipe_file(self) -> Layer:
        if not self.has_own_recipe:
            require_choice("recipe", self.recipe, [AUTO, *choices("recipe")])
        name = self.recipe
        if name == AUTO:
            name = CORRECTIONS_RECIPE if self.asks_for_corrections else SMALL_TEXT_RECIPE
        return self._read_at_size(find_file("recipe", name))

    @functools.cached_property
    def _layers(self) -> _Layers:
        own = _for_languages(self._recipe_file, self.is_close)
        base = self._read_built_in(own.pop(BASE)) if BASE in own else {}
        recipe = _stacked(base, own)
        overruled = list(_switched_off(base, own)) if self.has_own_recipe else []
        if self.reg is not None:
            recipe |= self._read_regularizer(self.reg)
        for key, value in {"reg.name": self.reg, **self.values}.items():
            if value is not None and self.flags.get(key, value) != value:
                overruled.append(f"--set {key} wins over the flag that gives it as {value}")
        if (recipe | self.flags).get("data.corpus") == _WMT:
            recipe |= _section(recipe, _WMT)
        return _Layers(_without_sections(recipe, [_WMT]), overruled)

    def _read(self, path: Path) -> Layer:
        if path not in self._files:
            self._files[path] = read_keys(path)
        return self._files[path]

    def _read_at_size(self, path: Path) -> Layer:
        """Returns a recipe file's own keys, with those of its section for the size on top."""
        keys = self._read(path)
        for section in (*SIZES, _WMT, _CLOSE):
            if keys.get(section) is not None:
                raise UserError(f"in {path}, {section} must hold config keys with their values")
        return _without_sections(keys, SIZES) | _section(keys, self.resolved_size)

    def _read_built_in(self, name: str) -> Layer:
        """Returns a built-in recipe's keys, on top of those of the recipes that it builds on."""
        layer = _for_languages(self._read_at_size(built_in_file("recipe", name)), self.is_close)
        base = self._read_built_in(layer.pop(BASE)) if BASE in layer else {}
        return _stacked(base, layer)

    def _read_regularizer(self, name: str) -> Layer:
        require_regularizer(name)
        is_built_in = name in choices("reg")
        return self._read(built_in_file("reg", name)) if is_built_in else {"reg.name": name}


def _for_languages(layer: Layer, is_close: bool) -> Layer:
    """Returns a file's keys, with its section for close languages on top of them or left out."""
    return _stacked(_without_sections(layer, [_CLOSE]), _section(layer, _CLOSE) if is_close else {})


def _parse_assignment(assignment: str) -> Layer:
    key, equals, text = assignment.partition("=")
    if not equals:
        raise UserError(f"--set {assignment}: write key=value, as in train.steps=100")
    value = text if takes_text(key) else parse_yaml(text, f"--set {assignment}")
    return flatten({key: value})


def _section(layer: Layer, name: str) -> Layer:
    prefix = f"{name}."
    return {key.removeprefix(prefix): layer[key] for key in layer if key.startswith(prefix)}


def _without_sections(layer: Layer, names: Sequence[str]) -> Layer:
    return {key: value for key, value in layer.items() if key.partition(".")[0] not in names}


def _stacked(earlier: Layer, later: Layer) -> Layer:
    """Returns `later` on top of `earlier`, with the alternatives to `later`'s keys switched off."""
    off = {other: 0 for key, others in _ALTERNATIVES.items() if key in later for other in others}
    return earlier | off | later


def _switched_off(earlier: Layer, later: Layer) -> Iterator[str]:
    """Yields a message for each key of `earlier` that `_stacked` switches off.

    Whoever sets `train.steps` expects exactly that many steps, so it gets no message.
    """
    for key, others in _ALTERNATIVES.items():
        if key in later and key != "train.steps":
            for other in others:
                if other not in later and earlier.get(other):
                    yield f"you set {key}, so the recipe's {other}={earlier[other]} is not used"
