"""The parts of a config that follow from the text, or from the weights that a run starts from."""

import dataclasses
import logging
import math
from pathlib import Path
from typing import Any

from data_prep.errors import UserError
from data_prep.pretrained import open_checkpoint
from data_prep.stages import Prepared
from data_prep.text.pipeline import saved_languages
from unmt_tf.config.compose import to_flat
from unmt_tf.config.schema import Config
from unmt_tf.runs.folder import INIT
from unmt_tf.runs.models import find_model, read_card

_FEWEST_STEPS = 300
_FREE = ("dropout", "attention_dropout", "table_start", "frozen")  # of a trained model's keys
log = logging.getLogger(__name__)


def first_model(config: Config, run: Path | None = None) -> Path | None:
    """The model of `--init`. A run keeps a copy, so it resumes even if the original changes."""
    if config.train.init is None:
        return None
    model = run / INIT if run and (run / INIT).is_dir() else find_model(config.train.init)
    if (languages := saved_languages(model)) != config.languages:
        raise UserError(f"{model} is not for {config.pair}: give --pair {'-'.join(languages)}")
    return model


@dataclasses.dataclass(frozen=True)
class Inheritance:
    """The config keys that follow from the weights of `--init` or `--pretrained`."""

    origin: str
    required: dict[str, Any]
    suggested: dict[str, Any]

    def check(self, config: Config) -> None:
        flat = to_flat(config)
        for key, value in self.required.items():
            if flat[key] != value:
                raise UserError(
                    f"{self.origin} has {key}={value}, and training on cannot change that"
                )


def inheritance(config: Config, first: Path | None) -> Inheritance:
    if first:
        card = read_card(first)
        shape = {
            f"model.{k}": v for k, v in dataclasses.asdict(card.model).items() if k not in _FREE
        }
        # One that translates already needs no word-by-word start.
        start = {"back_translation.word_by_word": 0} if card.translates else {}
        return Inheritance(str(first), shape, {"pretraining.steps": 0} | start)
    if not config.data.pretrained:
        return Inheritance("", {}, {})
    checkpoint = open_checkpoint(config.data.pretrained, config.languages)
    if config.model.layers > checkpoint.layers:
        raise UserError(f"{checkpoint.name} has {checkpoint.layers} layers: lower model.layers")
    log.info(
        "Taking %d of the %d layers of %s", config.model.layers, checkpoint.layers, checkpoint.name
    )
    required = {f"model.{key}": value for key, value in checkpoint.model_settings.items()}
    required |= {"text.tokenizer": "moses", "text.vocabulary": "joint_bpe"}
    return Inheritance(checkpoint.name, required, {"pretraining.steps": 0})


def fit_length(config: Config, data: Prepared) -> Config:
    """Shortens a run that would go over its text more than `train.most_passes` times."""
    train, own = config.train, config.back_translation
    if own.batch_sentences:
        steps_a_pass = [len(text) / own.batch_sentences for text in data.real()]
    else:
        steps_a_pass = [(len(text.ids) + len(text)) / own.batch_tokens for text in data.real()]
    steps = train.steps
    if train.most_passes:
        steps = min(steps, max(_FEWEST_STEPS, math.ceil(train.most_passes * max(steps_a_pass))))
    passes = " and ".join(
        f"{steps / each:.2g} over {language}"
        for language, each in zip(data.languages, steps_a_pass, strict=True)
    )
    note = "; more train.steps would use the rest" if steps < max(steps_a_pass) else ""
    log.info("%s steps; passes: %s%s", f"{steps:,}", passes, note)
    return dataclasses.replace(config, train=dataclasses.replace(train, steps=steps))
