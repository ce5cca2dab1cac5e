"""Runs a table of either paper over seeds, and writes it as Markdown and JSON."""

import dataclasses
import logging
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from data_prep.errors import UserError
from data_prep.files import read_json, write_json, written_aside
from unmt_tf.config.request import Request
from unmt_tf.storage.runs import RUNS, stored_scores
from unmt_tf.tables.grid import Job, expand_rows, jobs_of, read_table

FORMAT = 1
_JOBS = RUNS / "tables"
log = logging.getLogger(__name__)


def train_command(job: Job) -> list[str]:
    return [sys.executable, "-m", "unmt_tf.train", *job.arguments, f"--run={_JOBS / job.name}"]


class Reproduction:
    """Making one writes the table as it stands."""

    def __init__(self, table: str, request: Request, seeds: int, output: Path) -> None:
        """`table` is a name or a file. `request` has what all of its runs have in common."""
        size = request.resolved_size
        self._table = read_table(table)
        self._rows = list(expand_rows(self._table, request, seeds))
        self._record = output / f"{Path(table).stem}-{size}.json"
        self._setting = ", ".join([f"The {size} size", *request.assignments]) + "."
        self.page = ""
        self.jobs_left: list[Job] = []
        self._write()

    def run(self) -> None:
        jobs = self.jobs_left
        for number, job in enumerate(jobs, 1):
            log.info("Run %d of %d: %s", number, len(jobs), job.name)
            _train(job)
            self._write()
        log.info("The table is in %s and %s", self._record.with_suffix(".md"), self._record.name)

    def _write(self) -> None:
        from unmt_tf.tables.markdown import page  # SciPy is slow to import.
        from unmt_tf.tables.summary import cells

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
        with written_aside(self._record.with_suffix(".md")) as aside:
            aside.write_text(self.page, "utf-8")
        self.jobs_left = [job for job in jobs_of(self._rows) if job.name not in runs]

    def _finished_runs(self) -> dict[str, Any]:
        """Scores by job and by direction. The record keeps a run's scores if its folder goes."""
        runs = read_json(self._record, FORMAT).get("runs") if self._record.exists() else {}
        if not isinstance(runs, dict):
            raise UserError(
                f"{self._record} is not a table's record: name another folder with --output"
            )
        for job in jobs_of(self._rows):
            for direction, scores in stored_scores(_JOBS / job.name).items():
                kept = {"bleu_paper": scores["bleu_tok"]} | scores
                for bulky in ("signatures", "word_by_word"):
                    kept.pop(bulky, None)
                runs.setdefault(job.name, {})[direction] = kept
        return runs


def _train(job: Job) -> None:
    """In a process of its own, which frees its memory. It saves on Ctrl-C, so this one waits."""
    with subprocess.Popen(train_command(job), stdout=sys.stderr) as process:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, _: process.send_signal(number))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if process.returncode:
        raise UserError(f"{_JOBS / job.name} did not finish: the same command carries on")
