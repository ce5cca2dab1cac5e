"""Runs a table of either paper over seeds, and writes it as Markdown and JSON."""

import dataclasses
import json
import logging
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from data_prep.common.errors import UserError
from data_prep.common.files import read_json
from unmt_tf.api.planning import with_closeness
from unmt_tf.api.preparation import other_data_hashes
from unmt_tf.config.regularizers import name_of, register_if_file
from unmt_tf.config.request import Request
from unmt_tf.config.schema import Config
from unmt_tf.evaluation.baselines import BASELINE_TITLES
from unmt_tf.experiments.grid import (
    Job,
    expand_rows,
    jobs_of,
    read_table,
    with_regularizers,
)
from unmt_tf.storage.inputs import FILE_KEYS, TEXT_KEYS, file_hashes, initial_model_hash
from unmt_tf.storage.outputs import OutputFile, checked_folder
from unmt_tf.storage.runs import INIT, RUNS, has_record, read_record, stored_scores

FORMAT = 1
MAX_SEEDS = 100
_JOBS = RUNS / "tables"
_STDERR = 2  # In a notebook, sys.stderr is not a file.
log = logging.getLogger(__name__)


def train_command(job: Job) -> list[str]:
    """Returns the command line that trains a job."""
    return [sys.executable, "-m", "unmt_tf.train", *job.arguments, f"--run={_JOBS / job.name}"]


class Reproduction:
    """One table: its page, and the jobs that are still to run."""

    def __init__(
        self, table: str, request: Request, seeds: int, output: Path, regs: Sequence[str] = ()
    ) -> None:
        """Writes the table as it stands into the folder `output`.

        `table` is a name or a file. `request` has what all runs have in common. `regs` are further
        regularizers, by name or as FILE.py:CLASS.
        """
        if not 1 <= seeds <= MAX_SEEDS:
            raise UserError(f"give from 1 to {MAX_SEEDS} seeds")
        if len(set(map(name_of, regs))) < len(set(regs)):
            raise UserError("two of the regularizers have one name: rename one class")
        size = request.resolved_size
        self._table = with_regularizers(read_table(table), list(map(register_if_file, regs)))
        self._record = checked_folder(output) / f"{Path(table).stem}-{size}.json"
        self._rows = list(expand_rows(self._table, request, seeds, with_closeness))
        self._setting = ", ".join([f"The {size} size", *_shareable(request.assignments)]) + "."
        self._recorded_runs()  # This refuses any other JSON file before it would be replaced.
        self.page, self.page_file = "", output / self._record.with_suffix(".md").name
        inputs = {"the table": Path(table)}
        self._record_output = OutputFile(self._record, inputs, overwrite=True)
        self._page_output = OutputFile(self.page_file, inputs, back_up=True)
        self.jobs_left: list[Job] = []
        self._write()

    def run(self) -> None:
        """Trains the remaining jobs in turn, and writes the table again after each."""
        jobs = self.jobs_left
        for number, job in enumerate(jobs, 1):
            log.info("Run %d of %d: %s", number, len(jobs), job.name)
            _train(job)
            self._write()
        log.info("The table is in %s and %s", self.page_file, self._record.name)

    def _write(self) -> None:
        from unmt_tf.experiments.statistics import cells
        from unmt_tf.experiments.table_page import page  # SciPy is slow to import.

        runs = self._finished_runs()
        record = {
            "format": FORMAT,
            "title": self._table.title,
            "setting": self._setting,
            "cells": [
                dataclasses.asdict(cell)
                for row in self._rows
                for metric in self._table.metrics
                for cell in cells(row, metric, runs)
            ],
            "runs": runs,
        }
        self._record_output.write_text(json.dumps(record, ensure_ascii=False, indent=1) + "\n")
        self.page = page(self._table, self._rows, runs, self._setting)
        self._page_output.write_text(self.page)
        self.jobs_left = [job for job in jobs_of(self._rows) if job.name not in runs]

    def _recorded_runs(self) -> dict[str, Any]:
        runs = read_json(self._record, FORMAT).get("runs") if self._record.exists() else {}
        if not isinstance(runs, dict):
            raise UserError(
                f"{self._record} is not a table's record: name another folder with --output"
            )
        return runs

    def _finished_runs(self) -> dict[str, Any]:
        """Returns the scores by job and direction. The record keeps them if a run is deleted."""
        runs = self._recorded_runs()
        for job in jobs_of(self._rows):
            _rename_if_migrated(job, runs)
            for direction, scores in stored_scores(_JOBS / job.name).items():
                kept = _without_signatures(scores)
                for baseline in kept.keys() & BASELINE_TITLES:
                    kept[baseline] = _without_signatures(kept[baseline])
                runs.setdefault(job.name, {})[direction] = kept
        return runs


def _without_signatures(scores: dict[str, Any]) -> dict[str, Any]:
    """Returns the scores to record. Without Moses rules, the papers' BLEU is the tokenized one."""
    kept = {"bleu_paper": scores["bleu_tok"]} | scores
    return {key: value for key, value in kept.items() if key != "signatures"}


def _rename_if_migrated(job: Job, runs: dict[str, Any]) -> None:
    """Gives the job the scores and the folder that it has under its name in an earlier format."""
    earlier, folder = _JOBS / job.migrated_from, _JOBS / job.name
    is_unclaimed = job.name not in runs and not folder.exists()
    if not is_unclaimed or not (job.migrated_from in runs or earlier.is_dir()):
        return
    if not _had_same_files(earlier, job.config):
        log.warning("%s may have had other input files, so it is run again", job.migrated_from)
        return
    if job.migrated_from in runs:
        runs[job.name] = runs.pop(job.migrated_from)
    if earlier.is_dir():
        log.info("%s is now called %s", earlier, job.name)
        earlier.rename(folder)


def _had_same_files(run: Path, config: Config) -> bool:
    """Returns whether a run that is named after the paths of its files had their present content.

    An initial model that no longer exists cannot have changed.
    """
    name = config.train.init
    if name and initial_model_hash(name) not in (name, initial_model_hash(str(run / INIT))):
        return False
    if not file_hashes(config):
        return True
    return has_record(run) and other_data_hashes(config).items() <= read_record(run).data.items()


def _shareable(assignments: Sequence[str]) -> Iterator[str]:
    """Yields the `--set` texts for the table's page, without any path or URL."""
    for assignment in assignments:
        key = assignment.partition("=")[0]
        if key in (*TEXT_KEYS, *FILE_KEYS, "train.init", "data", "train"):
            yield f"{key} given"
        elif key not in ("data.mirror", "data.cache"):
            yield assignment


def _train(job: Job) -> None:
    """Trains a job in a process of its own. Ctrl-C is passed on, so that the job saves first."""
    with subprocess.Popen(train_command(job), stdout=_STDERR) as process:
        earlier = {
            number: signal.signal(number, lambda number, _: process.send_signal(number))
            for number in (signal.SIGINT, signal.SIGTERM)
            if threading.current_thread() is threading.main_thread()  # Only that one gets signals.
        }
    for number, handler in earlier.items():
        signal.signal(number, handler)
    if process.returncode:
        raise UserError(f"{_JOBS / job.name} did not finish: run the same command to resume")
