"""The parts of a config that follow from the text, or from the model that a run carries on from."""

import dataclasses
import logging
import math
from pathlib import Path
from typing import Any

from data_prep.errors import UserError
from data_prep.stages import Prepared
from data_prep.text.pipeline import saved_languages
from unmt_tf.config.compose import to_flat
from unmt_tf.config.schema import Config
from unmt_tf.runs.folder import INIT
from unmt_tf.runs.models import find_model, read_card

_FEWEST_STEPS = 300
_SHAPE = ("width", "layers", "heads", "feed_forward")
log = logging.getLogger(__name__)


def first_model(config: Config, run: Path | None = None) -> Path | None:
    """The model of `--init`. A run keeps a copy, so it resumes even if the original changes."""
    if config.train.init is None:
        return None
    model = run / INIT if run and (run / INIT).is_dir() else find_model(config.train.init)
    if (languages := saved_languages(model)) != config.languages:
        raise UserError(f"{model} is not for {config.pair}: give --pair {'-'.join(languages)}")
    return model


def inherited_values(model: Path) -> dict[str, Any]:
    """The model's shape. One that translates already needs no word-by-word start."""
    card = read_card(model)
    values = {f"model.{name}": getattr(card.model, name) for name in _SHAPE}
    return values | ({"back_translation.word_by_word": 0} if card.translates else {})


def require_shape(config: Config, model: Path) -> None:
    for key, value in inherited_values(model).items():
        if key.startswith("model.") and to_flat(config)[key] != value:
            raise UserError(f"{model} has {key}={value}, and training on cannot change that")


def fit_length(config: Config, data: Prepared) -> Config:
    """Shortens a run that would go over its text more than `train.most_passes` times."""
    train, batch = config.train, config.back_translation.batch_tokens
    steps_a_pass = [(len(text.ids) + len(text)) / batch for text in data.real()]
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
