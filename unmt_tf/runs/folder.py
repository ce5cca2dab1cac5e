"""A run folder: its record, its lock and its result."""

import contextlib
import importlib.metadata
import logging
import os
import platform
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from data_prep.errors import UserError
from data_prep.files import read_json, sha256, write_json, written_aside
from data_prep.stages import Prepared
from unmt_tf.config.compose import from_flat, to_flat
from unmt_tf.config.schema import Config

FORMAT = 1
RECORD, RESULT = "run.json", "result.json"
BEST, LAST, INIT, CHECKPOINTS, SYNTHETIC = "best", "last", "init", "checkpoints", "synthetic"
METRICS, SPEED = "metrics.jsonl", "speed.jsonl"  # apart, so that the first is repeatable
VALIDATION = "validation"
RUNS = Path("runs")
_LATEST = RUNS / ".latest"
_PACKAGES = ("tensorflow", "tensorflow-text", "keras", "numpy", "fasttext", "sacrebleu")
# A run may resume with other values of these. Its text is compared by hash, wherever it lies.
_MAY_CHANGE = (
    "data.",
    "train.steps",
    "train.most_passes",
    "train.accumulation",
    "train.precision",
    "train.log_every",
    "train.checkpoint_every",
    "train.checkpoints_kept",
)
_ELSEWHERE = "name another folder with --run (RUN= in make)"
log = logging.getLogger(__name__)


def settings(config: Config) -> dict[str, Any]:
    """The keys that make a run what it is."""
    flat = to_flat(config) | {"pair": "-".join(config.languages)}
    # A run of other weights differs in its hashes too, but this refuses it before any work.
    flat["given vectors or weights"] = bool(config.data.vectors or config.data.pretrained)
    return {key: value for key, value in flat.items() if not key.startswith(_MAY_CHANGE)}


def check_run(folder: Path, config: Config) -> None:
    """Refuses a folder that holds anything but an earlier start of the same run."""
    if not (folder / RECORD).exists():
        if folder.is_file() or any(folder.glob("[!.]*")):
            raise UserError(f"{folder} exists and is not a run: {_ELSEWHERE}")
        return
    earlier = from_flat(read_json(folder / RECORD, FORMAT)["config"])
    old, new = settings(earlier), settings(config)
    if config.train.steps < earlier.train.steps:
        old["train.steps"], new["train.steps"] = earlier.train.steps, config.train.steps
    if keys := [key for key in new if old[key] != new[key]]:
        difference = "; ".join(f"{key}={old[key]}, not {new[key]}" for key in keys)
        raise UserError(f"{folder} holds a run with {difference}: {_ELSEWHERE}")


@contextlib.contextmanager
def held(folder: Path, advice: str) -> Iterator[None]:
    """Keeps other processes out of a folder."""
    folder.mkdir(parents=True, exist_ok=True)
    holder = folder / ".holder"
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(timeout=0)
    except filelock.Timeout:
        raise UserError(f"{folder} is in use by {holder.read_text()}: {advice}") from None
    with lock:
        holder.write_text(f"process {os.getpid()} on {platform.node()}")
        yield


@contextlib.contextmanager
def open_run(
    folder: Path, config: Config, data: Prepared, first: Path | None = None
) -> Iterator[None]:
    """Holds the folder for this process, records the run, and makes it the latest.

    `first` is the model that the run carries on from.
    """
    with held(folder, _ELSEWHERE):
        check_run(folder, config)
        _record(folder, config, data)
        if first and not (folder / INIT).exists():
            with written_aside(folder / INIT) as aside:
                shutil.copytree(first, aside)
        write_json(_LATEST, os.path.relpath(folder))
        yield


def _record(folder: Path, config: Config, data: Prepared) -> None:
    hashes = {path.name: sha256(path) for path in data.text_files()} | data.outside
    old = read_json(folder / RECORD) if (folder / RECORD).exists() else None
    earlier = old["data"] if old else hashes
    for name in sorted(hashes.keys() | earlier.keys(), reverse=True):
        if earlier.get(name) != hashes.get(name):
            raise UserError(
                f"the {name} of {folder} had sha256 {earlier.get(name)}, and now has "
                f"{hashes.get(name)}: {_ELSEWHERE}"
            )
    if old and old["config"]["train.steps"] < config.train.steps:
        log.warning(
            "train.steps rose from %d, so the schedules stretch: the learning rate may rise, "
            "and word-by-word sources return unless the longer run would be past them",
            old["config"]["train.steps"],
        )
    versions = {name: importlib.metadata.version(name) for name in _PACKAGES}
    record: dict[str, Any] = {
        "format": FORMAT,
        "config": to_flat(config),
        "versions": {"python": platform.python_version(), **versions},
        "data": hashes,
    }
    write_json(folder / RECORD, record)
    for path in data.corpus.glob("test.*"):  # The run can then be scored without the cache.
        with written_aside(folder / path.name) as aside:
            shutil.copyfile(path, aside)


def store_result(folder: Path, config: Config, text: str, scores: dict[str, Any]) -> None:
    write_json(folder / RESULT, {"length": _length(config), "text": text, "scores": scores})


def stored_scores(folder: Path) -> dict[str, Any]:
    """A finished run's scores on its test set, by direction."""
    return read_json(folder / RESULT).get("scores", {}) if (folder / RESULT).exists() else {}


def stored_result(folder: Path, config: Config) -> str | None:
    """What the run printed at its end, if it got there when given the same length."""
    result = read_json(folder / RESULT) if (folder / RESULT).exists() else None
    return result["text"] if result and result["length"] == _length(config) else None


def _length(config: Config) -> list[float]:
    return [config.train.steps, config.train.most_passes]


def latest_run() -> Path:
    if not _LATEST.exists():
        raise UserError("no run was started from this folder: train one, or give --model")
    return Path(read_json(_LATEST))
