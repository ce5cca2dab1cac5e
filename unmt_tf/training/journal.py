"""A run's figures over time, in `metrics.jsonl` and for TensorBoard."""

import itertools
import json
import os
from pathlib import Path

import tensorflow as tf


class Journal:
    def __init__(self, run: Path, step: int) -> None:
        """Forgets what followed `step`, since a resumed run goes through it again."""
        self._path = run / "metrics.jsonl"
        self._path.touch()
        lines = self._path.read_bytes().splitlines(keepends=True)
        kept = itertools.takewhile(
            lambda line: line.endswith(b"\n") and json.loads(line)["step"] <= step, lines
        )
        os.truncate(self._path, sum(map(len, kept)))
        self._board = tf.summary.create_file_writer(str(run / "tensorboard"))

    def write(self, step: int, figures: dict[str, float]) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(json.dumps({"step": step, **figures}) + "\n")
        with self._board.as_default(step):
            for name, value in figures.items():
                tf.summary.scalar(name, value)
        self._board.flush()
