"""Pre-training is a run of its own, kept in the cache under a hash of all that it depends on."""

import dataclasses
from pathlib import Path

from data_prep.common.files import sha256
from data_prep.stages.cache import short_hash
from data_prep.stages.prepared import Prepared
from unmt_tf.config.aliases import ADDED_LATER, with_released_names
from unmt_tf.config.keys import defaults
from unmt_tf.config.schema import (
    BackTranslationConfig,
    Config,
    DenoisingConfig,
    RegularizerConfig,
    TrainConfig,
)
from unmt_tf.storage.models import CARD, WEIGHTS, read_card
from unmt_tf.storage.runs import LAST, defining_keys

_SHARED_TRAIN_KEYS = (
    "label_smoothing",
    "buckets",
    "accumulation",
    "precision",
    "log_every",
    "checkpoint_every",
)


def phase_config(config: Config) -> Config:
    """All that only translation training reads is at its default, and so changes no hash."""
    shared = {key: getattr(config.train, key) for key in _SHARED_TRAIN_KEYS}
    return Config(
        config.pair,
        config.seed,
        data=config.data,
        model=config.model,
        pretraining=dataclasses.replace(config.pretraining, weight=1.0),
        denoising=DenoisingConfig(weight=0.0),
        back_translation=BackTranslationConfig(weight=0.0),
        reg=RegularizerConfig("none"),
        optimizer=config.pretraining.optimizer,
        train=TrainConfig(steps=config.pretraining.steps, **shared),
    )


def cache_folder(phase: Config, data: Prepared, initial_model: Path | None) -> Path:
    initial_weights = sha256(initial_model / WEIGHTS) if initial_model else None
    # Later keys count only off their default, so that they leave a cached pre-training in use.
    keys = {
        key: value
        for key, value in defining_keys(phase).items()
        if not (key.startswith(ADDED_LATER) and value == defaults()[key])
    }
    inputs = [with_released_names(keys), data.identity, initial_weights]
    name = f"{phase.pretraining.objective}-{short_hash(inputs)}"
    return phase.data.cache_folder / "pretrained" / name


def is_finished(folder: Path, phase: Config) -> bool:
    return (folder / LAST / CARD).exists() and read_card(folder / LAST).step == phase.train.steps
