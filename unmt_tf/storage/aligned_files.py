"""Files that grow together, line for line, so that an interrupted job can resume."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from data_prep.common.errors import UserError
from data_prep.common.files import named_write_errors, read_json, write_json
from unmt_tf.storage.outputs import require_empty

FORMAT = 1
_PROGRESS = "progress.json"
_ELSEWHERE = "name a new folder with --output"


def require_new_or_started(folder: Path) -> None:
    """Refuses a folder that is neither empty nor the folder of an earlier job."""
    record = folder / _PROGRESS
    if not (record.exists() and "job" in read_json(record, FORMAT)):
        require_empty(folder, folder)


class AlignedFiles:
    """Text files in one folder that always have the same number of complete lines.

    `progress.json` records the size of each file after the last complete `append`, in "bytes". In
    "limit" it records the size that an `append` in progress will reach. Whatever lies between the
    two was left by an interrupted job and is cut off. Anything beyond is the user's, and is kept.
    """

    def __init__(
        self, folder: Path, names: Sequence[str], job: Mapping[str, Any], input_lines: int
    ) -> None:
        """Starts the files `names` in `folder`, or resumes them.

        `job` holds everything that decides their content, by the name of its flag, and
        `input_lines` is the length of its input. A folder that another job started is refused, and
        so are files that have been edited.
        """
        self._folder, self._paths = folder, [folder / name for name in names]
        require_new_or_started(folder)
        if (folder / _PROGRESS).exists():
            self._progress = read_json(folder / _PROGRESS, FORMAT)
        else:
            self._progress = {"format": FORMAT, "job": job, "read": 0, "written": 0}
            self._record(bytes=[0] * len(names), limit=[0] * len(names))
        if changed := [key for key in job if self._progress["job"].get(key) != job[key]]:
            raise UserError(f"{folder} was started with another --{changed[0]}: {_ELSEWHERE}")
        self._refuse_edited_files(is_finished=self.read >= input_lines)
        for path, size in zip(self._paths, self._progress["bytes"], strict=True):
            path.touch()
            os.truncate(path, size)

    @property
    def read(self) -> int:
        """The number of input lines that have been processed."""
        return self._progress["read"]

    @property
    def written(self) -> int:
        """The number of lines in each file."""
        return self._progress["written"]

    def append(self, rows: Sequence[Sequence[str]], read: int) -> None:
        """Appends `rows`, each of which has one line for each file.

        `read` is the number of input lines that the rows were made from.
        """
        columns = [
            "".join(f"{row[index]}\n" for row in rows).encode() for index in range(len(self._paths))
        ]
        old_sizes = self._progress["bytes"]
        new_sizes = [size + len(column) for size, column in zip(old_sizes, columns, strict=True)]
        self._record(limit=new_sizes)
        for path, column in zip(self._paths, columns, strict=True):
            with named_write_errors(path), path.open("ab") as file:
                file.write(column)
                file.flush()
                os.fsync(file.fileno())
        self._record(bytes=new_sizes, read=self.read + read, written=self.written + len(rows))

    def _record(self, **changes: int | list[int]) -> None:
        self._progress |= changes
        write_json(self._folder / _PROGRESS, self._progress)

    def _refuse_edited_files(self, is_finished: bool) -> None:
        complete_sizes = self._progress["bytes"]
        # Without a recorded limit, any surplus in an unfinished job's files counts as its own.
        default_limits = complete_sizes if is_finished else [math.inf] * len(self._paths)
        limits = self._progress.get("limit", default_limits)
        for path, complete, limit in zip(self._paths, complete_sizes, limits, strict=True):
            size = path.stat().st_size if path.exists() else 0
            if size < complete:
                raise UserError(f"{path} has lost lines: {_ELSEWHERE}")
            if size > limit:
                raise UserError(
                    f"{path} has text after line {self.written:,} that would be lost: "
                    f"remove that text, or {_ELSEWHERE}"
                )
