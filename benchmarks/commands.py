"""Measures the waiting time and the memory of whole commands, each in a process of its own."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from benchmarks import workload
from benchmarks.default_workload import RECIPE
from benchmarks.figures import Figures
from data_prep.common.direction import Direction
from data_prep.common.lines import stored_lines, write_lines
from unmt_tf.config.files import choices
from unmt_tf.model.compile_cache import FOLDER_VARIABLE

ROOT = Path(__file__).parents[1]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT), "CUDA_VISIBLE_DEVICES": ""}
TRAIN = ("-m", "unmt_tf.train", f"--recipe={RECIPE}")  # Python's arguments for a training run
_DEV_LINES = 8
_MESSAGES = "stderr.txt"  # in the folder of a command
_SAMPLING_SECONDS = 0.25
_BLOCK = 100_000  # lines whose random choices are drawn at once
_SECONDS, _GIGABYTES = "{:.2f} s", "{:.2f} GB"
_START_TENSORFLOW = "from unmt_tf.model.startup import start_tensorflow; start_tensorflow()"


class Usage(NamedTuple):
    """What one command took, with all of the processes that it started."""

    seconds: float
    gigabytes: float  # at the peak
    cpu_seconds: float


def _start(folder: str, *arguments: object, **variables: str) -> subprocess.Popen:
    """Starts Python with the arguments in `folder`, which also holds its compile cache."""
    command = [sys.executable, *map(str, arguments)]
    environment = ENVIRONMENT | {FOLDER_VARIABLE: os.path.join(folder, "compiled")} | variables
    with open(Path(folder, _MESSAGES), "wb") as messages:
        return subprocess.Popen(
            command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=messages
        )


def measure(folder: str, *arguments: object, status: int = 0, **variables: str) -> Usage:
    """Runs Python with the arguments and further environment `variables` in `folder`.

    Raises an error unless it exits with `status`.
    """
    start, process = time.perf_counter(), _start(folder, *arguments, **variables)
    sampled = 0  # The kernel records only the peak of the largest single process.
    with ThreadPoolExecutor(1) as pool:
        ending = pool.submit(os.wait4, process.pid, 0)
        while wait([ending], _SAMPLING_SECONDS).not_done:
            sampled = max(sampled, _resident_bytes(process.pid))
    _, code, usage = ending.result()
    process.returncode = os.waitstatus_to_exitcode(code)
    if process.returncode != status:
        error = subprocess.CalledProcessError(process.returncode, process.args)
        error.add_note(Path(folder, _MESSAGES).read_text("utf-8")[-2000:])
        raise error
    peak = max(sampled, usage.ru_maxrss * 1024)
    return Usage(time.perf_counter() - start, peak / 1e9, usage.ru_utime + usage.ru_stime)


def _resident_bytes(pid: int) -> int:
    """Returns the memory of a process and its descendants, or 0 if one has just ended."""
    try:
        parent = psutil.Process(pid)
        return sum(one.memory_info().rss for one in [parent, *parent.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0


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


def generated_lines(real_lines: Iterable[str], count: int) -> Iterator[str]:
    """Yields parts of real lines, each with a rare word, so that the vocabulary keeps growing."""
    lines = [line.split() for line in real_lines]
    rng, letters = np.random.default_rng(0), str.maketrans("0123456789", "aeiklmnost")
    for start in range(0, count, _BLOCK):
        size = min(_BLOCK, count - start)
        draws = rng.integers(len(lines), size=size), rng.integers(8, 20, size), rng.random(size)
        for number, length, place, rare in zip(
            *(array.tolist() for array in (*draws, rng.zipf(1.15, size))), strict=True
        ):
            first = int(place * max(1, len(lines[number]) - length))
            rare_word = f"z{rare}".translate(letters)
            yield " ".join([*lines[number][first : first + length], f"{rare_word}."])


def _generated_lines(language: str, count: int) -> Iterator[str]:
    return generated_lines(stored_lines(workload.demo().corpus_folder / f"train.{language}"), count)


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
            seconds, memory, _ = measure(folder, "-m", "unmt_tf.translate", *flags)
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
