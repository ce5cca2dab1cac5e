"""Resolves a request, once: its config, its folder, and the weights that it starts from."""

import dataclasses
import logging
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from data_prep.common.errors import UserError
from data_prep.pretrained import open_checkpoint
from data_prep.stages.prepared import Prepared
from data_prep.vocabulary.pipeline import saved_languages
from unmt_tf.config.keys import to_flat
from unmt_tf.config.request import Request
from unmt_tf.config.schema import Config
from unmt_tf.storage.models import find_model, read_card
from unmt_tf.storage.runs import INIT, RUNS

_MIN_STEPS = 300
_CHANGEABLE_MODEL_KEYS = ("dropout", "attention_dropout", "embedding_init", "frozen")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    config: Config
    initial_model: Path | None  # that of `--init`


class _Inheritance(NamedTuple):
    """The config keys that follow from the weights of `--init` or `--pretrained`."""

    origin: str
    required: dict[str, Any]
    suggested: dict[str, Any]


def run_folder(request: Request, given: str | os.PathLike[str] | None) -> Path:
    return Path(given).expanduser() if given else RUNS / request.run_name


def resolve(request: Request, run: Path | None = None) -> Plan:
    """A `run` that has begun has its own copy of the initial model."""
    config = request.config
    if config.train.init is not None:
        has_copy = run is not None and (run / INIT).is_dir()
        model = run / INIT if run and has_copy else find_model(config.train.init)
        return Plan(_inheriting(request, _from_model(config, model)), model)
    if config.data.pretrained:
        return Plan(
            _inheriting(request, _from_public_weights(config, config.data.pretrained)), None
        )
    return Plan(config, None)


def _inheriting(request: Request, inheritance: _Inheritance) -> Config:
    config = request.config_inheriting(inheritance.suggested | inheritance.required)
    values = to_flat(config)
    for key, value in inheritance.required.items():
        if values[key] != value:
            raise UserError(
                f"{inheritance.origin} has {key}={value}, and training on cannot change that"
            )
    return config


def _from_model(config: Config, model: Path) -> _Inheritance:
    languages = saved_languages(model)
    if languages != config.languages:
        raise UserError(f"{model} is not for {config.pair}: give --pair {'-'.join(languages)}")
    card = read_card(model)
    required = {
        f"model.{key}": value
        for key, value in dataclasses.asdict(card.model).items()
        if key not in _CHANGEABLE_MODEL_KEYS
    }
    suggested = {"pretraining.steps": 0}
    if card.translates:  # It needs no help from the lexicon.
        suggested["back_translation.word_by_word"] = 0
    return _Inheritance(str(model), required, suggested)


def _from_public_weights(config: Config, source: str) -> _Inheritance:
    checkpoint = open_checkpoint(source, config.languages)
    layers = config.model.layers
    if layers > checkpoint.layers:
        raise UserError(f"{checkpoint.name} has {checkpoint.layers} layers: lower model.layers")
    log.info("Taking %d of the %d layers of %s", layers, checkpoint.layers, checkpoint.name)
    required = {f"model.{key}": value for key, value in checkpoint.model_settings.items()}
    required |= {"text.tokenizer": "moses", "text.vocabulary": "joint_bpe"}
    return _Inheritance(checkpoint.name, required, {"pretraining.steps": 0})


def fit_length(config: Config, data: Prepared) -> Config:
    """Shortens a run that would go over its text more than `train.max_passes` times."""
    train, batch = config.train, config.back_translation
    if batch.batch_sentences:
        steps_per_pass = [len(text) / batch.batch_sentences for text in data.real()]
    else:
        steps_per_pass = [(len(text.ids) + len(text)) / batch.batch_tokens for text in data.real()]
    steps = train.steps
    if train.max_passes:
        steps = min(steps, max(_MIN_STEPS, math.ceil(train.max_passes * max(steps_per_pass))))
    passes = " and ".join(
        f"{steps / steps_per_pass[index]:.2g} over {language}"
        for index, language in enumerate(data.languages)
    )
    length = "--minutes" if train.minutes else "train.steps"
    note = f"; more {length} would use the rest" if steps < max(steps_per_pass) else ""
    log.info("%s steps; passes: %s%s", f"{steps:,}", passes, note)
    return config.with_steps(steps)
