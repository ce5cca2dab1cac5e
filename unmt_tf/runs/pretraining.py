"""Pre-training is a run of its own, kept in the cache under a hash of all that it depends on."""

import dataclasses
from pathlib import Path

from data_prep.files import sha256
from data_prep.stages import Prepared
from data_prep.stages.cache import short_hash
from unmt_tf.config.schema import (
    BackTranslationConfig,
    Config,
    DenoisingConfig,
    RegularizerConfig,
    TrainConfig,
)
from unmt_tf.runs.folder import LAST, settings
from unmt_tf.runs.models import CARD, WEIGHTS, read_card

_FROM_TRAIN = (
    "label_smoothing",
    "buckets",
    "accumulation",
    "precision",
    "log_every",
    "checkpoint_every",
)


def phase_config(config: Config) -> Config:
    """All that only translation training reads is at its default, and so changes no hash."""
    own = config.pretraining
    return Config(
        config.pair,
        config.seed,
        config.data,
        model=config.model,
        pretraining=dataclasses.replace(own, weight=1.0),
        denoising=DenoisingConfig(weight=0.0),
        back_translation=BackTranslationConfig(weight=0.0),
        reg=RegularizerConfig("none"),
        optimizer=own.optimizer,
        train=TrainConfig(own.steps, **{key: getattr(config.train, key) for key in _FROM_TRAIN}),
    )


def cache_folder(phase: Config, data: Prepared, first: Path | None) -> Path:
    inputs = [settings(phase), data.folder.name, first and sha256(first / WEIGHTS)]
    name = f"{phase.pretraining.objective}-{short_hash(inputs)}"
    return phase.data.cache_folder / "pretrained" / name


def is_finished(folder: Path, phase: Config) -> bool:
    return (folder / LAST / CARD).exists() and read_card(folder / LAST).step == phase.train.steps
