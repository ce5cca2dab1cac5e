"""A run's figures over time, in lines of JSON and for TensorBoard."""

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


class Journal:
    def __init__(self, run: Path, step: int) -> None:
        """Forgets what followed `step`, since a resumed run goes through it again."""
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
        with (self._run / name).open("a", encoding="utf-8") as file:
            file.write(json.dumps({"step": step, **figures}) + "\n")
        with self._named_failure(), self._board.as_default(step):
            for tag, value in figures.items():
                tf.summary.scalar(tag, value)
            self._board.flush()

    def write_samples(self, step: int, samples: dict[str, list[list[str]]]) -> None:
        """As blocks of code, since TensorBoard reads text as Markdown."""
        with self._named_failure(), self._board.as_default(step):
            for direction, groups in samples.items():
                blocks = (
                    "\n".join(map("    {:>9}  {}".format, _SAMPLE_ROWS, lines)) for lines in groups
                )
                tf.summary.text(f"samples/{direction}", "\n\n".join(blocks))
            self._board.flush()

    @contextlib.contextmanager
    def _named_failure(self) -> Iterator[None]:
        """TensorFlow reports a full disk with the error that also means no memory."""
        try:
            yield
        except tf.errors.OpError as error:
            raise UserError(f"{self._folder} cannot be written: is the disk full?") from error
