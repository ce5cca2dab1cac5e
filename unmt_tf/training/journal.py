"""Writes a run's losses and scores over time, as lines of JSON and for TensorBoard."""

import contextlib
import itertools
import json
import os
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf

from data_prep.common.errors import UserError
from unmt_tf.storage.runs import METRICS, SPEED

_SAMPLE_ROWS = ("source", "output", "reference")


def _code_block(lines: list[str]) -> str:
    labelled = zip(_SAMPLE_ROWS, lines, strict=False)  # There may be no reference.
    return "\n".join(f"    {label:>9}  {line}" for label, line in labelled)


class Journal:
    """Appends to the metrics files and the TensorBoard log in a run folder."""

    def __init__(self, run: Path, step: int) -> None:
        """Opens the files, and drops their records after `step`, which the run will repeat."""
        self._run = run
        for path in (run / METRICS, run / SPEED):
            path.touch()
            kept = itertools.takewhile(
                lambda line: line.endswith(b"\n") and json.loads(line)["step"] <= step,
                path.read_bytes().splitlines(keepends=True),
            )
            os.truncate(path, sum(map(len, kept)))
        self._folder = run / "tensorboard"
        with self._named_failure():
            self._board = tf.summary.create_file_writer(str(self._folder))

    def write(self, step: int, figures: dict[str, float], name: str = METRICS) -> None:
        """Appends one record of named values to the file `name`, and to TensorBoard."""
        with (self._run / name).open("a", encoding="utf-8") as file:
            file.write(json.dumps({"step": step, **figures}) + "\n")
        with self._named_failure(), self._board.as_default(step):
            for tag, value in figures.items():
                tf.summary.scalar(tag, value)
            self._board.flush()

    def write_samples(self, step: int, samples: dict[str, list[list[str]]]) -> None:
        """Shows sample translations in TensorBoard.

        `samples` holds, for each direction, groups of a source, its output and any reference. They
        are indented as code, since TensorBoard reads text as Markdown.
        """
        with self._named_failure(), self._board.as_default(step):
            for direction, groups in samples.items():
                tf.summary.text(f"samples/{direction}", "\n\n".join(map(_code_block, groups)))
            self._board.flush()

    @contextlib.contextmanager
    def _named_failure(self) -> Iterator[None]:
        """Names a failed write, which TensorFlow's own error would report as a lack of memory."""
        try:
            yield
        except tf.errors.OpError as error:
            raise UserError(f"{self._folder} cannot be written: is the disk full?") from error
