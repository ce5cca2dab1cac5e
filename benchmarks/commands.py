"""Whole commands, each in a process of its own: waiting times and memory."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import workload
from benchmarks.figures import Figures
from data_prep.common.direction import Direction
from data_prep.common.lines import stored_lines, write_lines
from unmt_tf.config.files import choices
from unmt_tf.config.request import DEFAULT_RECIPE
from unmt_tf.model.compile_cache import FOLDER_VARIABLE

_ROOT = Path(__file__).parents[1]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(_ROOT), "CUDA_VISIBLE_DEVICES": ""}
_DEV_LINES = 8
_SECONDS, _GIGABYTES = "{:.2f} s", "{:.2f} GB"
_AS_A_COMMAND = "from unmt_tf.model.startup import start_tensorflow; start_tensorflow()"


def _start(folder: str, *arguments: object) -> subprocess.Popen:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    command = [sys.executable, *map(str, arguments)]
    environment = ENVIRONMENT | {FOLDER_VARIABLE: os.path.join(folder, "compiled")}
    return subprocess.Popen(command, cwd=folder, env=environment, **quiet)


def measure(folder: str, *arguments: object, status: int = 0) -> tuple[float, float]:
    """Seconds, and peak resident memory in GB as Linux reports it."""
    start, process = time.perf_counter(), _start(folder, *arguments)
    _, code, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(code)
    if process.returncode != status:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def startup(figures: Figures) -> None:
    data = workload.demo(DEFAULT_RECIPE)
    with tempfile.TemporaryDirectory() as folder:
        train = (folder, "-m", "unmt_tf.train")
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
    start, metrics = time.perf_counter(), Path(folder, run, "metrics.jsonl")
    with _start(folder, "-m", "unmt_tf.train", "--run", run, "--set=train.log_every=1") as process:
        while not (metrics.exists() and metrics.stat().st_size):
            if process.poll() is not None:
                raise subprocess.CalledProcessError(process.returncode, process.args)
            time.sleep(0.05)
        process.kill()
    return time.perf_counter() - start


def _invented_lines(language: str, count: int) -> Iterator[str]:
    """Segments of demo verses, each with a rare word, so that the vocabulary keeps growing."""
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
    for lines in (300_000, 3_000_000):
        with tempfile.TemporaryDirectory() as folder:
            for language in ("de", "en"):
                write_lines(Path(folder, language), _invented_lines(language, lines // 2))
            flags = ("--recipe=basic", "--mono=de=de", "--mono=en=en", "--set=data.cache=cache")
            seconds, memory = measure(folder, "-m", "unmt_tf.prepare", *flags)
        figures.add(
            f"preparation_seconds.{lines}", f"Preparing {lines:,} lines", seconds, "{:.0f} s"
        )
        figures.add(f"preparation_gb.{lines}", "  its memory", memory, _GIGABYTES)


def long_use(figures: Figures) -> None:
    """Ten times as many validations, and then ten times as many lines to translate."""
    with tempfile.TemporaryDirectory() as folder:
        for language in ("de", "en"):
            lines = list(_invented_lines(language, 1000))
            write_lines(Path(folder, language), lines[_DEV_LINES:])
            write_lines(Path(folder, f"dev.{language}"), lines[:_DEV_LINES])
        keys = ["data.cache=cache", "train.validate_every=1", "model.layers=1", "search.beam=1"]
        text = ["--mono=de=de", "--mono=en=en", "--dev=de=dev.de", "--dev=en=dev.en"]
        train = [*text, *(f"--set={key}" for key in keys)]
        # Both runs then find the data prepared and the step compiled, which take memory too.
        measure(folder, "-m", "unmt_tf.train", *train, "--set=train.steps=2", "--run=2")
        for count in (20, 200):
            flags = [*train, f"--set=train.steps={count}", f"--run={count}"]
            memory = measure(folder, "-m", "unmt_tf.train", *flags)[1]
            figures.add(f"validations_gb.{count}", f"{count} validations", memory, _GIGABYTES)
        for count in (5_000, 50_000):
            write_lines(Path(folder, "input"), _invented_lines("de", count))
            flags = ["--to=en", "--input=input", "--beam=1"]
            seconds, memory = measure(folder, "-m", "unmt_tf.translate", *flags)
            figures.add(
                f"stream_seconds.{count}", f"Translating {count:,} lines", seconds, _SECONDS
            )
            figures.add(f"stream_gb.{count}", "  its memory", memory, _GIGABYTES)


def largest(figures: Figures) -> None:
    """Two steps of the paper's largest model with each regularizer."""
    for reg in choices("reg"):
        code = f"from benchmarks import ours; ours.two_largest_steps({reg!r})"
        with tempfile.TemporaryDirectory() as folder:
            memory = measure(folder, "-c", f"{_AS_A_COMMAND}; {code}")[1]
        figures.add(f"largest_gb.{reg}", f"Width 1024: memory with {reg}", memory, _GIGABYTES)
