"""A run's phases: pre-training if the recipe has it, and then Eq. 6. Both use the same loop."""

import contextlib
import dataclasses
import gc
import logging
from pathlib import Path

from data_prep.common.locks import locked_folder
from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.evaluation.caveats import about_training, combined_caveats, faults_in
from unmt_tf.model.saving import load_model, save_model
from unmt_tf.storage import pretraining
from unmt_tf.storage.models import read_card
from unmt_tf.storage.runs import BEST, CHECKPOINT_PATTERN, CHECKPOINTS, INIT, LAST, Record
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.loop import Loop

_AFTER_CORRECTIONS = "taking the weights after the corrections"  # follows "chosen by"
log = logging.getLogger(__name__)


def train(run: Path, record: Record, data: Prepared, cluster: Cluster) -> None:
    """Takes the run from its last checkpoint, or from the start, to its last step."""
    config = record.config
    initial_model = None if config.train.init is None else run / INIT
    has_checkpoint = any((run / CHECKPOINTS).glob(CHECKPOINT_PATTERN))
    if record.pretraining and not has_checkpoint:
        cache = data.corpus_folder.parents[1]
        folder = cache / pretraining.PRETRAINED / record.pretraining
        _pretrain(folder, pretraining.phase_config(config), data, cluster, initial_model)
        initial_model = folder / LAST
    if config.train.corrections:
        _learn_corrections(run, config, data, cluster)
    else:
        Loop(run, config, data, cluster, initial_model).train()


def _learn_corrections(run: Path, config: Config, data: Prepared, cluster: Cluster) -> None:
    """Trains on the corrected sentences, if there are any, and keeps the last weights as the best.

    There is no other text to validate on, so the model keeps any faults of the initial one.
    """
    if data.parallel():
        Loop(run, config, data, cluster, run / INIT, validates=False).train()
    if cluster.is_chief:
        initial = read_card(run / INIT)
        model, _, card = load_model(run / (LAST if data.parallel() else INIT))
        training = [*about_training(initial.caveats), *data.caveats]
        caveats = combined_caveats(training, [], faults_in(initial.caveats))
        card = dataclasses.replace(card, chosen_by=_AFTER_CORRECTIONS, caveats=caveats, scores={})
        save_model(run / (LAST if faults_in(caveats) else BEST), model, data.pipeline, card)


def _pretrain(
    folder: Path, phase: Config, data: Prepared, cluster: Cluster, initial_model: Path | None
) -> None:
    """Finishes the pre-training in `folder`, or waits for the process that is running it."""

    def say_waiting(holder: str) -> None:
        log.info("Waiting for %s, which is pre-training in %s", holder, folder)

    with locked_folder(folder, say_waiting) if cluster.is_chief else contextlib.nullcontext():
        cluster.wait()
        if pretraining.is_finished(folder, phase):
            log.info("Reusing the pre-training in %s", folder)
        else:
            log.info("Pre-training by %s, in %s", phase.pretraining.objective, folder)
            Loop(folder, phase, data, cluster, initial_model, validates=False).train()
            gc.collect()
        cluster.wait()
