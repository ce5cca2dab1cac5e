"""Finds what the cache and finished runs hold, and removes what is safe to remove.

Only files that the toolkit wrote and can make again are removed: prepared data that no unfinished
run needs, and the older checkpoints and cached back-translations of finished runs.
"""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from data_prep.common.errors import UserError
from data_prep.common.files import read_json
from data_prep.stages import cache as stage_cache
from unmt_tf.storage import cache_use, runs
from unmt_tf.storage.pretraining import PRETRAINED

_CHECKPOINT_FILES = ("state.weights.h5", "progress.json")
_SYNTHETIC_FILES = ("*-*/*.npy", "*-*/sources/*.ids", "*-*/sources/*.offsets")
_UNTRACKED = (
    "an earlier version wrote it without noting which runs need it; delete it yourself once "
    "those have finished"
)
_OTHER_CONTENTS = {
    PRETRAINED: "pre-trained models",
    "downloads": "downloaded corpora",
    "compiled": "compiled code, which limits its own size",
}


class Holding(NamedTuple):
    """Some files of one kind. `kept_because` is None if they are safe to remove."""

    place: Path
    description: str
    files: list[Path]
    size: int  # In bytes.
    kept_because: str | None


def clean(cache: Path, run_folders: Sequence[Path], dry_run: bool) -> list[Holding]:
    """Returns what the cache and the runs under `run_folders` hold, and removes what it may."""
    found_runs = [run for folder in run_folders for run in _runs_under(folder)]
    items = []
    if cache.is_dir():
        with cache_use.idle_cache(cache) as is_idle:
            items += _finish(list(_cache_items(cache, found_runs, is_idle)), dry_run)
    for run in found_runs:
        if cache_use.is_locked(run / ".lock") or not _is_finished(run):
            items.append(_item(run, "the whole run", _files(run), "it is unfinished"))
            continue
        lock = contextlib.nullcontext() if dry_run else runs.exclusively(run, "try again later")
        with lock:
            items += _finish(list(_finished_run_items(run)), dry_run)
    return items


def _finish(items: list[Holding], dry_run: bool) -> list[Holding]:
    """Returns the items that hold any files, after removing those that are not kept."""
    for item in items:
        if not dry_run and not item.kept_because:
            for file in item.files:
                file.unlink()
            for folder in {file.parent for file in item.files}:
                with contextlib.suppress(OSError):  # It may hold a file that is not ours.
                    folder.rmdir()
    return [item for item in items if item.files]


def _runs_under(folder: Path) -> Iterator[Path]:
    for parent, subfolders, files in os.walk(folder):
        subfolders.sort()
        if runs.RECORD in files:
            subfolders.clear()
            if _record_or_none(Path(parent)):
                yield Path(parent)


def _record_or_none(run: Path) -> runs.Record | None:
    try:
        return runs.read_record(run)
    except UserError:  # It is another program's file, or a later version's.
        return None


def _is_finished(run: Path) -> bool:
    return runs.stored_result(run, runs.read_config(run)) is not None


def _cache_items(cache: Path, found_runs: Sequence[Path], is_idle: bool) -> Iterator[Holding]:
    reasons = _needed_folders(cache, found_runs)
    files_by_reason: dict[str | None, list[Path]] = {}
    for folder in sorted((cache / stage_cache.PREPARED).glob("[!.]*")):
        if not (folder / stage_cache.RECORD).is_file() or folder.is_symlink():
            continue
        record = read_json(folder / stage_cache.RECORD)
        reason = reasons.get(folder.name)
        if not is_idle:
            reason = "a process is using the cache"
        elif not reason and not record.get("tracked"):
            reason = _UNTRACKED
        written = {stage_cache.RECORD, *record.get("bytes", {})}
        files = [file for file in _files(folder) if reason or file.name in written]
        files_by_reason.setdefault(reason, []).extend(files)
    for reason, files in files_by_reason.items():
        yield _item(cache / stage_cache.PREPARED, "prepared data", files, reason)
    for name, description in _OTHER_CONTENTS.items():
        yield _item(cache / name, description, _files(cache / name), "it is slow to replace")


def _needed_folders(cache: Path, found_runs: Sequence[Path]) -> dict[str, str]:
    """Returns why each prepared folder that an unfinished run needs is kept, by its name."""
    reasons: dict[str, str] = {}
    for file, run, folders in cache_use.reservations(cache):
        reason = f"{run} is unfinished"
        if not runs.has_record(run):
            reason = f"{run} was unfinished, and may have been moved; if not, delete {file}"
        reasons |= dict.fromkeys(folders, reason)
    for run in found_runs:
        used = runs.read_record(run).prepared_folders
        if not _is_finished(run):
            reasons |= dict.fromkeys(used, f"{run} is unfinished")
        elif run.parent.name == "tables":
            reasons |= dict.fromkeys(used, "further runs of a table must have the same data")
    return reasons


def _finished_run_items(run: Path) -> Iterator[Holding]:
    checkpoints = sorted((run / runs.CHECKPOINTS).glob(runs.CHECKPOINT_PATTERN))
    older = [folder / name for folder in checkpoints[:-1] for name in _CHECKPOINT_FILES]
    synthetic = [file for name in _SYNTHETIC_FILES for file in (run / runs.SYNTHETIC).glob(name)]
    removable = [file for file in [*older, *synthetic] if file.is_file()]
    yield _item(run, "older checkpoints and cached back-translations", removable, None)
    rest = sorted(set(_files(run)) - set(removable))
    yield _item(run, "models, scores and the last checkpoint", rest, "they are the run's result")


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def _item(place: Path, description: str, files: list[Path], kept_because: str | None) -> Holding:
    return Holding(
        place, description, files, sum(file.lstat().st_size for file in files), kept_because
    )
