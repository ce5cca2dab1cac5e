"""Runs a table of either paper over seeds, and writes it as Markdown and JSON."""

import dataclasses
import logging
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, write_json, written_atomically
from unmt_tf.config.regularizers import name_of, register_if_file
from unmt_tf.config.request import Request
from unmt_tf.experiments.grid import (
    Job,
    PairRow,
    expand_rows,
    jobs_of,
    read_table,
    with_regularizers,
)
from unmt_tf.storage.runs import RUNS, stored_scores

FORMAT = 1
MAX_SEEDS = 100
_JOBS = RUNS / "tables"
_STDERR = 2  # In a notebook, sys.stderr is no file.
log = logging.getLogger(__name__)


def train_command(job: Job) -> list[str]:
    return [sys.executable, "-m", "unmt_tf.train", *job.arguments, f"--run={_JOBS / job.name}"]


class Reproduction:
    """Making one writes the table as it stands."""

    def __init__(
        self, table: str, request: Request, seeds: int, output: Path, regs: Sequence[str] = ()
    ) -> None:
        """`table` is a name or a file. `request` has what all of its runs have in common.

        `regs` are further regularizers, by name or as FILE.py:CLASS.
        """
        if not 1 <= seeds <= MAX_SEEDS:
            raise UserError(f"give from 1 to {MAX_SEEDS} seeds")
        if len(set(map(name_of, regs))) < len(set(regs)):
            raise UserError("two of the regularizers have one name: rename one class")
        size = request.resolved_size
        self._table = with_regularizers(read_table(table), list(map(register_if_file, regs)))
        self._record = output / f"{Path(table).stem}-{size}.json"
        self._rows = list(expand_rows(self._table, request, seeds))
        released = list(expand_rows(self._table, request.as_released(), seeds))
        settings = list(request.assignments)
        recorded = self._recorded_runs()
        if _count_begun(released, recorded) > _count_begun(self._rows, recorded):
            log.info("The table began with recipe_version=1, and carries on with that")
            self._rows = released
            settings.append("recipe_version=1")
        self._setting = ", ".join([f"The {size} size", *settings]) + "."
        self.page, self.page_file = "", self._record.with_suffix(".md")
        self.jobs_left: list[Job] = []
        self._write()

    def run(self) -> None:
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
        write_json(self._record, record)
        self.page = page(self._table, self._rows, runs, self._setting)
        with written_atomically(self.page_file) as aside:
            aside.write_text(self.page, "utf-8")
        self.jobs_left = [job for job in jobs_of(self._rows) if job.name not in runs]

    def _recorded_runs(self) -> dict[str, Any]:
        runs = read_json(self._record, FORMAT).get("runs") if self._record.exists() else {}
        if not isinstance(runs, dict):
            raise UserError(
                f"{self._record} is not a table's record: name another folder with --output"
            )
        return runs

    def _finished_runs(self) -> dict[str, Any]:
        """Scores by job and by direction. The record keeps a run's scores if its folder goes."""
        runs = self._recorded_runs()
        for job in jobs_of(self._rows):
            for direction, scores in stored_scores(_JOBS / job.name).items():
                kept = {"bleu_paper": scores["bleu_tok"]} | scores
                for bulky in ("signatures", "word_by_word"):
                    kept.pop(bulky, None)
                runs.setdefault(job.name, {})[direction] = kept
        return runs


def _count_begun(rows: Sequence[PairRow], recorded: dict[str, Any]) -> int:
    return sum(job.name in recorded or (_JOBS / job.name).exists() for job in jobs_of(rows))


def _train(job: Job) -> None:
    """In a process of its own, which frees its memory. It saves on Ctrl-C, so this one waits."""
    with subprocess.Popen(train_command(job), stdout=_STDERR) as process:
        earlier = {
            number: signal.signal(number, lambda number, _: process.send_signal(number))
            for number in (signal.SIGINT, signal.SIGTERM)
            if threading.current_thread() is threading.main_thread()  # Only that one gets signals.
        }
    for number, handler in earlier.items():
        signal.signal(number, handler)
    if process.returncode:
        raise UserError(f"{_JOBS / job.name} did not finish: the same command carries on")
