"""Measures how fast `translate` handles text, and races an export against another translator."""

import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.commands import ROOT, measure
from benchmarks.figures import TIMES, Figures
from data_prep.common.lines import stored_lines, write_lines

_ROUNDS = 3


class System(NamedTuple):
    """A folder with the project's code, and a run that this code opens."""

    code: Path
    run: Path


def _export(folder: str, system: System, name: str) -> None:
    flags = ["--format=ctranslate2", "--quantization=int8"]
    flags += [f"--model={system.run.resolve()}", f"--output={name}"]
    measure(folder, "-m", "unmt_tf.export", *flags, PYTHONPATH=str(system.code))


def handling_seconds(systems: list[System], lines: list[str], to: str) -> list[np.ndarray]:
    """Returns, for each system and round, the CPU seconds that `translate` takes for a megabyte.

    An echo of its answers takes the model's place, and the time to start is left out.
    """
    seconds: list[list[float]] = [[] for _ in systems]
    with tempfile.TemporaryDirectory() as folder:
        write_lines(Path(folder, "text"), lines)
        write_lines(Path(folder, "line"), lines[:1])

        def replay(number: int, text: str) -> float:
            script = "-P", ROOT / "benchmarks/replay.py", f"answers-{number}.json"
            flags = f"--model=export-{number}", f"--to={to}", f"--input={text}"
            code = str(systems[number].code)
            return measure(folder, *script, *flags, PYTHONPATH=code).cpu_seconds

        for number, system in enumerate(systems):
            _export(folder, system, f"export-{number}")
            replay(number, "text")
        for _ in range(_ROUNDS):
            for number, times in enumerate(seconds):
                times.append(replay(number, "text") - replay(number, "line"))
        megabytes = Path(folder, "text").stat().st_size / 1e6
    return [np.array(times) / megabytes for times in seconds]


def rival(figures: Figures, run: Path, text: Path, to: str, command: str) -> None:
    """Races `translate` with the run's int8 export against a command that reads standard input.

    Both times include the start of the program.
    """
    lines = list(stored_lines(text))
    words = sum(len(line.split()) for line in lines)
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as folder:
        write_lines(Path(folder, "input.txt"), lines)
        _export(folder, System(ROOT, run), "export")
        flags = "--model=export", f"--to={to}", "--input=input.txt"
        for _ in range(_ROUNDS):
            ours.append(measure(folder, "-m", "unmt_tf.translate", *flags).seconds)
            start = time.perf_counter()
            with open(Path(folder, "input.txt"), "rb") as source:
                subprocess.run(shlex.split(command), stdin=source, capture_output=True, check=True)
            theirs.append(time.perf_counter() - start)
    figures.add("rival.ours", "Words a second of the int8 export", np.divide(words, ours), "{:.0f}")
    figures.add("rival.theirs", f"  of {command}", np.divide(words, theirs), "{:.0f}")
    figures.add("rival.ratio", "  ours against it", np.divide(theirs, ours), TIMES)
