"""Measures the waiting time and the memory of whole commands, each in a process of its own."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import workload
from benchmarks.default_workload import RECIPE
from benchmarks.figures import Figures
from data_prep.common.direction import Direction
from data_prep.common.lines import stored_lines, write_lines
from unmt_tf.config.files import choices
from unmt_tf.model.compile_cache import FOLDER_VARIABLE

_ROOT = Path(__file__).parents[1]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(_ROOT), "CUDA_VISIBLE_DEVICES": ""}
TRAIN = ("-m", "unmt_tf.train", f"--recipe={RECIPE}")  # Python's arguments for a training run
_DEV_LINES = 8
_SECONDS, _GIGABYTES = "{:.2f} s", "{:.2f} GB"
_START_TENSORFLOW = "from unmt_tf.model.startup import start_tensorflow; start_tensorflow()"


def _start(folder: str, *arguments: object) -> subprocess.Popen:
    """Starts Python with the arguments in `folder`, which also holds its compile cache."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = [sys.executable, *map(str, arguments)]
    environment = ENVIRONMENT | {FOLDER_VARIABLE: os.path.join(folder, "compiled")}
    return subprocess.Popen(command, cwd=folder, env=environment, **quiet)


def measure(folder: str, *arguments: object, status: int = 0) -> tuple[float, float]:
    """Runs Python with the arguments in `folder`, and returns its seconds and peak memory in GB.

    Raises an error unless it exits with `status`.
    """
    start, process = time.perf_counter(), _start(folder, *arguments)
    _, code, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(code)
    if process.returncode != status:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def startup(figures: Figures) -> None:
    """Measures the wait for `--help`, for a config error, for scores and for the first step."""
    data = workload.demo(RECIPE)
    with tempfile.TemporaryDirectory() as folder:
        train = (folder, *TRAIN)
        seconds = [measure(*train, "--help")[0] for _ in range(5)]
        figures.add("seconds.help", "--help", seconds, _SECONDS)
        seconds = [measure(*train, "--set=stpes=1", status=1)[0] for _ in range(5)]
        figures.add("seconds.config_error", "A config error", seconds, _SECONDS)

        hyp, ref = Path(folder, "hyp"), data.corpus_folder / "test.en"
        sources, direction = data.lines("test")[0], Direction.into(1)
        write_lines(hyp, (data.pipeline.word_by_word(line, direction) for line in sources))
        ours = ("-m", "unmt_tf.evaluate", "--hyp", hyp, "--ref", ref)
        theirs = ("-m", "sacrebleu", ref, "-i", hyp, "-m", "bleu", "chrf", "ter")
        seconds = [measure(folder, *ours)[0] - measure(folder, *theirs)[0] for _ in range(3)]
        figures.add(
            "seconds.scoring_extra", "Scoring 1,000 lines, beyond sacreBLEU", seconds, _SECONDS
        )

        first, *later = (_seconds_to_first_step(folder, f"run-{number}") for number in range(4))
        figures.add("seconds.first_step", "Prepared data to the end of step 1", first, _SECONDS)
        figures.add("seconds.first_step_again", "  in a later run", later, _SECONDS)


def _seconds_to_first_step(folder: str, run: str) -> float:
    """Starts a training run, and returns the seconds until it logs its first step."""
    start, metrics = time.perf_counter(), Path(folder, run, "metrics.jsonl")
    with _start(folder, *TRAIN, "--run", run, "--set=train.log_every=1") as process:
        while not (metrics.exists() and metrics.stat().st_size):
            if process.poll() is not None:
                raise subprocess.CalledProcessError(process.returncode, process.args)
            time.sleep(0.05)
        process.kill()
    return time.perf_counter() - start


def _generated_lines(language: str, count: int) -> Iterator[str]:
    """Yields parts of demo verses, each with a rare word, so that the vocabulary keeps growing."""
    verses = [
        line.split() for line in stored_lines(workload.demo().corpus_folder / f"train.{language}")
    ]
    rng, letters = np.random.default_rng(0), str.maketrans("0123456789", "aeiklmnost")
    for _ in range(count):
        verse, length = verses[rng.integers(len(verses))], rng.integers(8, 20)
        first = rng.integers(max(1, len(verse) - length))
        rare = f"z{rng.zipf(1.15)}".translate(letters)
        yield " ".join([*verse[first : first + length], rare, "."])


def preparation(figures: Figures) -> None:
    """Measures the time and the memory that preparing a large corpus takes."""
    for lines in (300_000, 3_000_000):
        with tempfile.TemporaryDirectory() as folder:
            for language in ("de", "en"):
                write_lines(Path(folder, language), _generated_lines(language, lines // 2))
            flags = ("--recipe=basic", "--mono=de=de", "--mono=en=en", "--set=data.cache=cache")
            seconds, memory = measure(folder, "-m", "unmt_tf.prepare", *flags)
        figures.add(
            f"preparation_seconds.{lines}", f"Preparing {lines:,} lines", seconds, "{:.0f} s"
        )
        figures.add(f"preparation_gb.{lines}", "  its memory", memory, _GIGABYTES)


def long_use(figures: Figures) -> None:
    """Measures whether memory grows with ten times as many validations, or lines to translate."""
    with tempfile.TemporaryDirectory() as folder:
        for language in ("de", "en"):
            lines = list(_generated_lines(language, 1000))
            write_lines(Path(folder, language), lines[_DEV_LINES:])
            write_lines(Path(folder, f"dev.{language}"), lines[:_DEV_LINES])
        keys = ["data.cache=cache", "train.validate_every=1", "model.layers=1", "search.beam=1"]
        text = ["--mono=de=de", "--mono=en=en", "--dev=de=dev.de", "--dev=en=dev.en"]
        train = [*text, *(f"--set={key}" for key in keys)]
        # A first run prepares the data and compiles the step, so neither counts in the next two.
        measure(folder, *TRAIN, *train, "--set=train.steps=2", "--run=2")
        for count in (20, 200):
            flags = [*train, f"--set=train.steps={count}", f"--run={count}"]
            memory = measure(folder, *TRAIN, *flags)[1]
            figures.add(f"validations_gb.{count}", f"{count} validations", memory, _GIGABYTES)
        for count in (5_000, 50_000):
            write_lines(Path(folder, "input"), _generated_lines("de", count))
            flags = ["--to=en", "--input=input", "--beam=1"]
            seconds, memory = measure(folder, "-m", "unmt_tf.translate", *flags)
            figures.add(
                f"stream_seconds.{count}", f"Translating {count:,} lines", seconds, _SECONDS
            )
            figures.add(f"stream_gb.{count}", "  its memory", memory, _GIGABYTES)


def largest(figures: Figures) -> None:
    """Measures the memory of two steps of the paper's largest model, with each regularizer."""
    for reg in choices("reg"):
        code = f"from benchmarks import ours; ours.two_largest_steps({reg!r})"
        with tempfile.TemporaryDirectory() as folder:
            memory = measure(folder, "-c", f"{_START_TENSORFLOW}; {code}")[1]
        figures.add(f"largest_gb.{reg}", f"Width 1024: memory with {reg}", memory, _GIGABYTES)
