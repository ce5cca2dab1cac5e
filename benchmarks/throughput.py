"""Measures how fast `translate` handles text, and races an export against another translator."""

import dataclasses
import functools
import shlex
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks import workload
from benchmarks.commands import measure
from benchmarks.default_workload import RECIPE
from benchmarks.figures import TIMES, Figures
from data_prep.common.direction import Direction
from data_prep.common.lines import stored_lines, write_lines
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.translation.backend import Ids
from unmt_tf.translation.translator import Translator

_ROUNDS, _LINES = 5, 2000


class Echo:
    """Stands in for a model, and answers with the lexicon's translation of each word."""

    def __init__(self, pipeline: TextPipeline) -> None:
        self._pipeline = pipeline
        self._answer = functools.cache(self._look_up)

    def translate(
        self, sources: Sequence[Ids], direction: Direction, beam: int | None = None
    ) -> list[Ids]:
        return [self._answer(tuple(ids), direction) for ids in sources]

    def alternatives(
        self, sources: Sequence[Ids], direction: Direction, count: int
    ) -> list[list[Ids]]:
        return [[ids] for ids in self.translate(sources, direction)]

    def _look_up(self, ids: Sequence[int], direction: Direction) -> Ids:
        source, target = (self._pipeline.codecs[language] for language in direction)
        answer: Ids = []
        for token in source.decode(ids):
            if isinstance(token, int):
                answer.append(token)
            else:
                answer += target.encode_token(self._pipeline.look_up(token, direction))
        return answer


def text_handling(figures: Figures) -> None:
    """Measures the seconds that a megabyte of demo text takes, with an echo for the model."""
    data = workload.demo(RECIPE)
    lines = list(stored_lines(data.corpus_folder / "train.de"))[:_LINES]
    megabytes, echo = len("\n".join(lines).encode()) / 1e6, Echo(data.pipeline)
    translators = {
        "unchecked": Translator(dataclasses.replace(data.pipeline, meaning=()), echo),
        "checked": Translator(data.pipeline, echo),
    }
    seconds: dict[str, list[float]] = {name: [] for name in translators}
    for _ in range(1 + _ROUNDS):  # The first round fills the echo's cache.
        for name, translator in translators.items():
            start = time.perf_counter()
            translator.translate(lines, "en")
            seconds[name].append((time.perf_counter() - start) / megabytes)
    for name, title in (
        ("unchecked", "Handling a megabyte of text"),
        ("checked", "  and its meaning"),
    ):
        figures.add(f"text_handling.{name}", title, seconds[name][1:], "{:.2f} s")


def rival(figures: Figures, run: Path, text: Path, to: str, command: str) -> None:
    """Races `translate` with the run's int8 export against a command that reads standard input.

    Both times include the start of the program.
    """
    lines = list(stored_lines(text))
    words = sum(len(line.split()) for line in lines)
    seconds: dict[str, list[float]] = {"ours": [], "greedy": [], "rival": []}
    with tempfile.TemporaryDirectory() as folder:
        write_lines(Path(folder, "input.txt"), lines)
        flags = ["--model", run.resolve(), "--output=export", "--quantization=int8"]
        measure(folder, "-m", "unmt_tf.export", *flags)
        ours = "-m", "unmt_tf.translate", "--model=export", f"--to={to}", "--input=input.txt"
        for _ in range(3):
            seconds["ours"].append(measure(folder, *ours).seconds)
            seconds["greedy"].append(measure(folder, *ours, "--beam=1").seconds)
            start = time.perf_counter()
            with open(Path(folder, "input.txt"), "rb") as source:
                subprocess.run(shlex.split(command), stdin=source, capture_output=True, check=True)
            seconds["rival"].append(time.perf_counter() - start)
    figures.add(
        "rival.words", f"Words a second of {command}", np.divide(words, seconds["rival"]), "{:.0f}"
    )
    for name, title in ("ours", "  our int8 export against it"), ("greedy", "  with --beam=1"):
        figures.add(f"rival.{name}", title, np.divide(seconds["rival"], seconds[name]), TIMES)
