"""Runs a table of either paper over seeds, and writes it as Markdown and JSON. It resumes.

python -m unmt_tf.reproduce --table 1
python -m unmt_tf.reproduce --table 2 --size paper --list    # a command for each run still to do
"""

import dataclasses
import logging
import shlex
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from absl import flags

from data_prep.errors import UserError
from data_prep.files import read_json, write_json, written_aside
from unmt_tf.commands.options import define_data_flags, request_from
from unmt_tf.commands.shell import run_command
from unmt_tf.config.compose import choices
from unmt_tf.runs.folder import RUNS, stored_scores
from unmt_tf.tables.grid import Job, Line, Table, jobs_of, lines_of, read_table

FORMAT = 1
_JOBS = RUNS / "tables"
log = logging.getLogger("unmt_tf")


def _define(values: flags.FlagValues) -> None:
    flags.DEFINE_string("table", None, f"{', '.join(choices('table'))}, or a YAML file.", values)
    flags.DEFINE_integer("seeds", 3, "Runs of each row. Default: 3.", 1, 100, values)
    flags.DEFINE_string("output", "tables", "The folder of the tables. Default: tables.", values)
    text = "Train nothing: write the table as it stands, and print the runs still to do."
    flags.DEFINE_boolean("list", False, text, values)
    define_data_flags(values)
    values["pair"].help = "Two language labels. Default: each of the table's pairs."
    values["corpus"].help = "Default: multi30k if it has the pair, or demo; wmt at the paper size."


def _command(job: Job) -> list[str]:
    return [sys.executable, "-m", "unmt_tf.train", *job.arguments, f"--run={_JOBS / job.name}"]


def _train(job: Job) -> None:
    """In a process of its own, which frees its memory. It saves on Ctrl-C, so this one waits."""
    with subprocess.Popen(_command(job), stdout=sys.stderr) as process:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda number, _: process.send_signal(number))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if process.returncode:
        raise UserError(f"{_JOBS / job.name} did not finish: the same command carries on")


def _write(
    record: Path, table: Table, lines: Sequence[Line], setting: str
) -> tuple[str, list[Job]]:
    """The page, and the jobs still to do. The record keeps a run's scores if its folder goes."""
    from unmt_tf.tables.markdown import page  # SciPy is slow to import.
    from unmt_tf.tables.summary import cells

    runs = read_json(record, FORMAT).get("runs") if record.exists() else {}
    if not isinstance(runs, dict):
        raise UserError(f"{record} is not a table's record: name another folder with --output")
    for job in jobs_of(lines):
        for direction, scores in stored_scores(_JOBS / job.name).items():
            kept = {k: v for k, v in scores.items() if k not in ("signatures", "word_by_word")}
            runs.setdefault(job.name, {})[direction] = {"bleu_paper": scores["bleu_tok"]} | kept
    found = [c for line in lines for metric in table.metrics for c in cells(line, metric, runs)]
    about = {"format": FORMAT, "title": table.title, "setting": setting}
    write_json(record, about | {"cells": list(map(dataclasses.asdict, found)), "runs": runs})
    with written_aside(record.with_suffix(".md")) as aside:
        aside.write_text(text := page(table, lines, runs, setting), "utf-8")
    return text, [job for job in jobs_of(lines) if job.name not in runs]


def _reproduce(values: flags.FlagValues) -> None:
    if not values.table:
        raise UserError(f"give --table (TABLE= in make): {', '.join(choices('table'))}")
    table, asked = read_table(values.table), request_from(values)
    lines, size = list(lines_of(table, asked, values.seeds)), asked.resolved_size
    record = Path(values.output).expanduser() / f"{Path(values.table).stem}-{size}.json"
    setting = ", ".join([f"The {size} size", *asked.assignments]) + "."
    text, left = _write(record, table, lines, setting)
    if values.list:
        print("".join(f"{shlex.join(_command(job))}\n" for job in left), end="")
        return
    for number, job in enumerate(left, 1):
        log.info("Run %d of %d: %s", number, len(left), job.name)
        _train(job)
        text, _ = _write(record, table, lines, setting)
    log.info("The table is in %s and %s", record.with_suffix(".md"), record.name)
    print(text, end="")


if __name__ == "__main__":
    run_command(__doc__, _define, _reproduce)
