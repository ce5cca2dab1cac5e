"""Checkpoints. Batches, noise and schedules follow from the step, so little else is kept."""

import dataclasses
import logging
import shutil
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, sha256, write_json, written_atomically
from unmt_tf.model.weight_files import read_weights, write_weights
from unmt_tf.training.state import State

_WEIGHTS, _PROGRESS = "state.weights.h5", "progress.json"
log = logging.getLogger(__name__)


@dataclass
class Progress:
    step: int = 0
    best_score: float | None = None
    skipped: int = 0  # updates with a gradient that was not finite
    unlogged: list[dict[str, float]] = field(default_factory=list)  # figures of each step
    recent_loss: float | None = None  # a moving average
    lowest_loss: float | None = None  # of those averages
    faults: list[str] = field(default_factory=list)  # of the last validation


def _newest_first(folder: Path) -> list[Path]:
    return sorted(folder.glob("step-*"), reverse=True)


def oldest_step(folder: Path) -> int:
    """The furthest that a run can fall back."""
    return min((int(path.name.removeprefix("step-")) for path in _newest_first(folder)), default=0)


def save_checkpoint(folder: Path, state: State, progress: Progress, kept: int) -> None:
    checkpoint = folder / f"step-{progress.step:010d}"
    with written_atomically(checkpoint) as aside:
        aside.mkdir()
        write_weights(state, aside / _WEIGHTS)
        content = dataclasses.asdict(progress) | {"sha256": sha256(aside / _WEIGHTS)}
        write_json(aside / _PROGRESS, content)
    # A later step can only be a damaged checkpoint, and must not push out a whole one.
    earlier = [path for path in _newest_first(folder) if path <= checkpoint]
    for old in [*earlier[kept:], *folder.glob(".*.step-*")]:  # A kill leaves the hidden ones.
        shutil.rmtree(old)


def restore_checkpoint(folder: Path, state: State) -> Progress:
    """Loads the newest whole checkpoint into `state`. With none, the run is at step 0."""
    for checkpoint in _newest_first(folder):
        try:
            content = read_json(checkpoint / _PROGRESS)
            is_whole = content["sha256"] == sha256(checkpoint / _WEIGHTS)
        except (OSError, UserError, KeyError, TypeError):
            is_whole = False
        if is_whole:
            read_weights(state, checkpoint / _WEIGHTS)
            return msgspec.convert(content, Progress)
        log.warning("%s is damaged: going back to the checkpoint before it", checkpoint)
    if _newest_first(folder):
        raise UserError(f"every checkpoint is damaged: delete {folder} to train from the start")
    return Progress()
