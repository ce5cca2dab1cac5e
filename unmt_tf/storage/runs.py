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

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, sha256, write_json, written_atomically
from data_prep.common.locks import locked_folder
from data_prep.stages.prepared import Prepared
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.config.aliases import with_released_names
from unmt_tf.config.keys import from_flat, to_flat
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
    "recipe_version",  # It acts only through other keys.
    "train.steps",
    "train.max_passes",
    "train.accumulation",
    "train.precision",
    "train.log_every",
    "train.checkpoint_every",
    "train.checkpoints_kept",
)
# The stages of release 0.1, whose runs recorded none.
_RELEASED_STAGES = dict.fromkeys(["corpus", "text", "vocabulary", "vectors", "start"], 1)
_ELSEWHERE = "name another folder with --run (RUN= in make)"
log = logging.getLogger(__name__)


def defining_keys(config: Config) -> dict[str, Any]:
    """The values that make a run what it is."""
    flat = to_flat(config) | {"pair": "-".join(config.languages)}
    # A run of other weights differs in its hashes too, but this refuses it before any work.
    flat["given vectors or weights"] = bool(config.data.vectors or config.data.pretrained)
    return {key: value for key, value in flat.items() if not key.startswith(_MAY_CHANGE)}


def read_config(run: Path) -> Config:
    return from_flat(read_json(run / RECORD, FORMAT)["config"])


def stage_versions(run: Path) -> dict[str, int]:
    """Of the stages that prepared the run's data, by name; empty if it has not begun."""
    if not (run / RECORD).exists():
        return {}
    return read_json(run / RECORD, FORMAT).get("stages", _RELEASED_STAGES)


def is_from_release(run: Path) -> bool:
    """Whether release 0.1 began it. That had no cleaning stage."""
    return (run / RECORD).exists() and "cleaning" not in stage_versions(run)


def check_run(run: Path, config: Config) -> None:
    """Refuses a folder that holds anything but an earlier part of the same run."""
    if not (run / RECORD).exists():
        if run.is_file() or any(run.glob("[!.]*")):
            raise UserError(f"{run} exists and is not a run: {_ELSEWHERE}")
        return
    earlier = read_config(run)
    old, new = defining_keys(earlier), defining_keys(config)
    if config.train.steps < earlier.train.steps:
        old["train.steps"], new["train.steps"] = earlier.train.steps, config.train.steps
    if changed := [key for key in new if old[key] != new[key]]:
        difference = "; ".join(f"{key}={old[key]}, not {new[key]}" for key in changed)
        raise UserError(f"{run} holds a run with {difference}: {_ELSEWHERE}")


def exclusively(folder: Path, advice: str) -> contextlib.AbstractContextManager[None]:
    """Holds a folder for this process, or refuses at once if another has it."""

    def refuse(holder: str) -> None:
        raise UserError(f"{folder} is in use by {holder}: {advice}") from None

    return locked_folder(folder, refuse)


@contextlib.contextmanager
def open_run(
    run: Path, config: Config, data: Prepared, initial_model: Path | None = None
) -> Iterator[None]:
    """Holds the folder for this process, records the run, and makes it the latest.

    The run keeps a copy of `initial_model`, so that it resumes even if the original changes.
    """
    with exclusively(run, _ELSEWHERE):
        check_run(run, config)
        _write_record(run, config, data)
        if initial_model and not (run / INIT).exists():
            with written_atomically(run / INIT) as aside:
                shutil.copytree(initial_model, aside)
        _make_latest(run)
        yield


def revisit_run(run: Path, data: Prepared) -> None:
    """As `open_run` for a finished run. It writes nothing there, so the disk may be read-only."""
    _require_same_text(run, _hashes(data))
    _make_latest(run)


def _make_latest(run: Path) -> None:
    try:
        write_json(_LATEST, os.path.relpath(run))
    except (UserError, OSError):
        log.warning("%s cannot be written, so other commands will need --model %s", _LATEST, run)


def _hashes(data: Prepared) -> dict[str, str]:
    return {path.name: sha256(path) for path in data.text_files()} | data.external_hashes


def _write_record(run: Path, config: Config, data: Prepared) -> None:
    hashes = _hashes(data)
    if (run / RECORD).exists():
        _require_same_text(run, hashes)
        _require_same_vocabulary(run, data.pipeline)
        _warn_if_longer(run, config)
    versions = {name: importlib.metadata.version(name) for name in _PACKAGES}
    record = {
        "format": FORMAT,
        "config": with_released_names(to_flat(config)),
        "versions": {"python": platform.python_version(), **versions},
        "stages": data.versions,
        "data": hashes,
    }
    write_json(run / RECORD, record)
    for path in data.corpus_folder.glob("test.*"):  # The run can then be scored without the cache.
        with written_atomically(run / path.name) as aside:
            shutil.copyfile(path, aside)


def _require_same_text(run: Path, hashes: dict[str, str]) -> None:
    record = read_json(run / RECORD)
    for name in sorted(hashes.keys() | record["data"].keys(), reverse=True):
        old, new = record["data"].get(name), hashes.get(name)
        if old != new:
            raise UserError(
                f"the {name} of {run} had sha256 {old}, and now has {new}: {_ELSEWHERE}"
            )


def _require_same_vocabulary(run: Path, pipeline: TextPipeline) -> None:
    """Data that was prepared anew may give the checkpoint's ids to other subwords."""
    try:
        earlier = TextPipeline.load(run / LAST)
    except (UserError, OSError):  # The next checkpoint writes that folder again.
        return
    if [c.subwords for c in earlier.codecs] != [c.subwords for c in pipeline.codecs]:
        raise UserError(
            f"the data of {run} was prepared anew, with another vocabulary: give the data.cache "
            f"that it began with, or start another --run with --init {run / LAST}"
        )
    if [lexicon.words for lexicon in earlier.lexicons] != [
        lexicon.words for lexicon in pipeline.lexicons
    ]:
        log.warning(
            "the data was prepared anew, with another initial lexicon: the run will not end "
            "exactly as an unbroken one"
        )


def _warn_if_longer(run: Path, config: Config) -> None:
    if (steps := read_json(run / RECORD)["config"]["train.steps"]) < config.train.steps:
        log.warning(
            "train.steps rose from %d, so the schedules stretch: the learning rate may rise, "
            "and word-by-word sources return unless the longer run would be past them",
            steps,
        )


def store_result(run: Path, config: Config, text: str, scores: dict[str, Any]) -> None:
    write_json(run / RESULT, {"length": _length(config), "text": text, "scores": scores})


def stored_scores(run: Path) -> dict[str, Any]:
    """A finished run's scores on its test set, by direction."""
    return read_json(run / RESULT).get("scores", {}) if (run / RESULT).exists() else {}


def stored_result(run: Path, config: Config) -> str | None:
    """What the run printed at its end, if it got there when given the same length."""
    result = read_json(run / RESULT) if (run / RESULT).exists() else None
    return result["text"] if result and result["length"] == _length(config) else None


def _length(config: Config) -> list[float]:
    return [config.train.steps, config.train.max_passes]


def latest_run() -> Path:
    if not _LATEST.exists():
        raise UserError("no run was started from this folder: train one, or give --model")
    return Path(read_json(_LATEST))
