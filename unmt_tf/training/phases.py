"""A run's phases, each through the one loop: pre-training if the recipe has it, then Eq. 6."""

import contextlib
import gc
import logging
from pathlib import Path

from data_prep.common.locks import locked_folder
from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.storage import pretraining
from unmt_tf.storage.runs import CHECKPOINTS, INIT, LAST
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.loop import Loop

log = logging.getLogger(__name__)


def train(run: Path, config: Config, data: Prepared, cluster: Cluster) -> None:
    initial_model = None if config.train.init is None else run / INIT
    is_resuming = any((run / CHECKPOINTS).glob("step-*"))
    if config.pretraining.steps and not is_resuming:
        initial_model = _pretrain(config, data, cluster, initial_model)
    Loop(run, config, data, cluster, initial_model).train()


def _pretrain(config: Config, data: Prepared, cluster: Cluster, initial_model: Path | None) -> Path:
    """The model that pre-training ends with. Runs that would pre-train alike share it."""
    phase = pretraining.phase_config(config)
    folder = pretraining.cache_folder(phase, data, initial_model)

    def say_waiting(holder: str) -> None:
        log.info("Waiting for %s, which is pre-training in %s", holder, folder)

    with locked_folder(folder, say_waiting) if cluster.is_chief else contextlib.nullcontext():
        cluster.wait()
        if pretraining.is_finished(folder, phase):
            log.info("Reusing the pre-training in %s", folder)
        else:
            log.info("Pre-training by %s, in %s", config.pretraining.objective, folder)
            Loop(folder, phase, data, cluster, initial_model, validates=False).train()
            gc.collect()
        cluster.wait()
    return folder / LAST
