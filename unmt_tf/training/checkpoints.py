"""Saves and restores checkpoints.

Batches, noise and schedules are functions of the step number. So a checkpoint holds only the
variables and a few counters, and a resumed run still continues exactly.
"""

import dataclasses
import logging
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, sha256, write_json, written_atomically
from unmt_tf.model.weight_files import read_weights, write_weights
from unmt_tf.storage.runs import CHECKPOINT_PATTERN
from unmt_tf.training.state import State

_WEIGHTS, _PROGRESS = "state.weights.h5", "progress.json"
log = logging.getLogger(__name__)


@dataclass
class Progress:
    """The counters of a run, which are stored as JSON beside the variables."""

    step: int = 0
    best_score: float | None = None
    skipped: int = 0  # the number of updates whose gradient was not finite
    unlogged: list[dict[str, float]] = field(default_factory=list)  # each step since the last log
    recent_loss: float | None = None  # a moving average of the training loss
    lowest_loss: float | None = None  # the lowest that this average has been
    faults: list[str] = field(default_factory=list)  # what the last validation found wrong
    shards: int | None = None  # devices times `train.accumulation`; None if it was not recorded
    most_left_out: float = 0.0  # the highest logged share of tokens that packing had to skip


def _newest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob(CHECKPOINT_PATTERN), reverse=True)


def oldest_step(folder: Path) -> int:
    """Returns the step of the oldest checkpoint, the earliest that the run could resume from."""
    return min((int(path.name.removeprefix("step-")) for path in _newest_first(folder)), default=0)


def save_checkpoint(folder: Path, state: State, progress: Progress, kept: int) -> None:
    """Writes a checkpoint into `folder` atomically, and deletes all but the newest `kept`."""
    checkpoint = folder / f"step-{progress.step:010d}"
    with written_atomically(checkpoint) as aside:
        aside.mkdir()
        write_weights(state, aside / _WEIGHTS)
        content = dataclasses.asdict(progress) | {"sha256": sha256(aside / _WEIGHTS)}
        write_json(aside / _PROGRESS, content)
    # A checkpoint of a later step must be damaged, so it does not count among those kept.
    earlier = [path for path in _newest_first(folder) if path <= checkpoint]
    half_written = folder.glob(".*.step-*")  # left by a process that was killed
    for old in [*earlier[kept:], *half_written]:
        shutil.rmtree(old)


def restore_checkpoint(folder: Path, state: State) -> Progress:
    """Loads the newest intact checkpoint into `state`, and returns its counters.

    If `folder` has no checkpoint, `state` is left as it is and the run is at step 0.
    """
    for checkpoint in _newest_first(folder):
        try:
            content = read_json(checkpoint / _PROGRESS)
            is_intact = content["sha256"] == sha256(checkpoint / _WEIGHTS)
        except (OSError, UserError, KeyError, TypeError):
            is_intact = False
        if is_intact:
            read_weights(state, checkpoint / _WEIGHTS)
            return msgspec.convert(content, Progress)
        log.warning("%s is damaged: going back to the checkpoint before it", checkpoint)
    if _newest_first(folder):
        raise UserError(f"every checkpoint is damaged: delete {folder} to train from the start")
    return Progress()
