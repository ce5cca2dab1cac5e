"""A run's phases, each through the one loop: pre-training if the recipe has it, then Eq. 6."""

import contextlib
import gc
import logging
from collections.abc import Iterator
from pathlib import Path

import filelock

from data_prep.stages import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.runs import pretraining
from unmt_tf.runs.folder import CHECKPOINTS, LAST
from unmt_tf.runs.plan import first_model
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.loop import Loop

log = logging.getLogger(__name__)


def train(run: Path, config: Config, data: Prepared, cluster: Cluster) -> None:
    first = first_model(config, run)
    if config.pretraining.steps and not any((run / CHECKPOINTS).glob("step-*")):
        first = _pretrained(config, data, cluster, first)
    Loop(run, config, data, cluster, first).train()


def _pretrained(config: Config, data: Prepared, cluster: Cluster, first: Path | None) -> Path:
    """The model that pre-training ends with. Runs that would pre-train alike share it."""
    phase = pretraining.phase_config(config)
    folder = pretraining.cache_folder(phase, data, first)
    with _held(folder) if cluster.is_chief else contextlib.nullcontext():
        cluster.wait()
        if pretraining.is_finished(folder, phase):
            log.info("Reusing the pre-training in %s", folder)
        else:
            log.info("Pre-training by %s, in %s", config.pretraining.objective, folder)
            Loop(folder, phase, data, cluster, first, validates=False).train()
            gc.collect()
        cluster.wait()
    return folder / LAST


@contextlib.contextmanager
def _held(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock")
    try:
        held = lock.acquire(timeout=0)
    except filelock.Timeout:
        log.info("Waiting for another run, which is pre-training in %s", folder)
        held = lock.acquire()
    with held:
        yield
