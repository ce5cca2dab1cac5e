"""Files that grow line for line, and that a stopped job carries on where all were last whole."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, write_json

FORMAT = 1
_PROGRESS = "progress.json"


class AlignedFiles:
    def __init__(self, folder: Path, names: Sequence[str], job: Mapping[str, Any]) -> None:
        """`job` is all that decides the files' content. A folder of another job is refused."""
        self._record, self._paths = folder / _PROGRESS, [folder / name for name in names]
        if not self._record.exists():
            if any(folder.glob("[!.]*")):
                raise UserError(f"{folder} holds other files: name a new folder with --output")
            start = {"read": 0, "written": 0, "bytes": [0] * len(names)}
            write_json(self._record, {"format": FORMAT, "job": job, **start})
        self._progress = read_json(self._record, FORMAT)
        if others := [key for key in job if self._progress["job"][key] != job[key]]:
            raise UserError(
                f"{folder} was begun with another --{others[0]}: name a new folder with --output"
            )
        for path, size in zip(self._paths, self._progress["bytes"], strict=True):
            if (path.stat().st_size if path.exists() else 0) < size:
                raise UserError(f"{path} has lost lines: name a new folder with --output")
        for path, size in zip(self._paths, self._progress["bytes"], strict=True):
            path.touch()
            os.truncate(path, size)

    @property
    def read(self) -> int:
        """The lines of input that are dealt with."""
        return self._progress["read"]

    @property
    def written(self) -> int:
        return self._progress["written"]

    def append(self, rows: Sequence[Sequence[str]], read: int) -> None:
        """Each row has a line for each file. They come from `read` more lines of input."""
        for index, path in enumerate(self._paths):
            with path.open("ab") as file:
                file.writelines(f"{row[index]}\n".encode() for row in rows)
                file.flush()
                os.fsync(file.fileno())
        self._progress["bytes"] = [path.stat().st_size for path in self._paths]
        self._progress |= {"read": self.read + read, "written": self.written + len(rows)}
        write_json(self._record, self._progress)
