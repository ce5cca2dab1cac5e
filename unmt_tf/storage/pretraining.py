"""Pre-training is a run of its own, kept in the cache under a hash of all that it depends on."""

import dataclasses
from pathlib import Path

from data_prep.common.files import sha256
from data_prep.stages.cache import short_hash
from data_prep.stages.prepared import Prepared
from unmt_tf.config.keys import values_to_hash
from unmt_tf.config.schema import (
    BackTranslationConfig,
    Config,
    DenoisingConfig,
    ParallelConfig,
    RegularizerConfig,
    TrainConfig,
)
from unmt_tf.storage.models import CARD, WEIGHTS, read_card
from unmt_tf.storage.runs import LAST, defining_keys

PRETRAINED = "pretrained"  # The folder of the cache that holds the pre-trainings.
_SHARED_TRAIN_KEYS = (
    "label_smoothing",
    "buckets",
    "accumulation",
    "precision",
    "log_every",
    "checkpoint_every",
)


def phase_config(config: Config) -> Config:
    """Returns the config of a run's pre-training.

    Keys that only translation training reads are at their defaults, so runs that differ only in
    those share one pre-training. It never sees parallel text.
    """
    shared = {key: getattr(config.train, key) for key in _SHARED_TRAIN_KEYS}
    shared["buckets"] = config.pretraining.buckets or config.train.buckets
    return Config(
        config.pair,
        config.seed,
        data=config.data,
        model=config.model,
        pretraining=dataclasses.replace(config.pretraining, weight=1.0),
        denoising=DenoisingConfig(weight=0.0),
        back_translation=BackTranslationConfig(weight=0.0),
        parallel=ParallelConfig(weight=0.0),
        reg=RegularizerConfig("none"),
        optimizer=config.pretraining.optimizer,
        train=TrainConfig(steps=config.pretraining.steps, **shared),
    )


def folder_name(config: Config, data: Prepared, initial_model: Path | None) -> str | None:
    """Returns the name of a run's pre-training in the cache, or None if the run has none."""
    if not config.pretraining.steps:
        return None
    initial_weights = sha256(initial_model / WEIGHTS) if initial_model else None
    public_weights = data.external_hashes.get("pretrained")
    values = values_to_hash(defining_keys(phase_config(config)))
    digest = short_hash([values, data.identity, initial_weights, public_weights])
    return f"{config.pretraining.objective}-{digest}"


def is_finished(folder: Path, phase: Config) -> bool:
    """Returns whether the pre-training in `folder` has taken all the steps of its config."""
    return (folder / LAST / CARD).exists() and read_card(folder / LAST).step == phase.train.steps
