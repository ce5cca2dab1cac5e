"""Checks and writes every file or folder that a user names as a command's output.

Create an `OutputFile` or an `OutputFolder` before the work starts, so that a refusal comes at once.
Both resolve `..` and symbolic links first, and both check again just before they replace anything.

- An input of the command is never replaced, under any of its names.
- A file is replaced without asking only if it is empty, or if it is exactly what the toolkit last
  wrote there. To tell, the hashes of each output are recorded in the user's cache folder.
- Any other file is *foreign*. It takes `--overwrite` to replace one that the user names, and a
  foreign file inside an output folder is never replaced or deleted.
"""

import contextlib
import errno
import hashlib
import itertools
import logging
import os
import shutil
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TextIO

from data_prep.common.errors import UserError
from data_prep.common.files import (
    named_write_errors,
    read_json,
    sha256,
    sync_to_disk,
    temporary_beside,
    write_json,
)
from data_prep.common.lines import write_bytes, write_lines
from data_prep.common.options import DataOptions

# The files and folders that a command reads, by what a message calls them, such as "the glossary".
Inputs = Mapping[str, Path | None]

_STDOUT, _STDERR = 1, 2  # file descriptors
log = logging.getLogger(__name__)


class OutputFile:
    """A file, a pipe or a terminal that a command writes to. It can be written repeatedly."""

    def __init__(
        self,
        path: Path | None,
        inputs: Inputs | None = None,
        *,
        overwrite: bool = False,
        back_up: bool = False,
    ) -> None:
        """Raises a `UserError` if `path` cannot be written, or if writing it would lose data.

        Args:
            path: The path as the user gave it, or None for standard output.
            inputs: What the command reads. A folder protects all the files in it.
            overwrite: Whether to replace a foreign file.
            back_up: Whether to move a foreign file to a numbered name, instead of refusing.
        """
        self._name, self._inputs = path, inputs or {}
        self._overwrite, self._back_up = overwrite, back_up
        self._stream: TextIO | None = sys.stdout
        if path is None:
            return
        # A shell's pipe, such as /dev/fd/63, has no resolved path.
        self._path = path if _is_pipe_or_terminal(path) else _resolved(path)
        self._stream = _standard_stream_at(self._path)
        if self._stream:
            self._refuse_inputs()
        elif not _is_pipe_or_terminal(self._path):
            self._check()

    def write_text(self, text: str) -> None:
        """Writes `text`, with a line end after its last line."""
        self.write_batches([text.removesuffix("\n").split("\n")])

    def write_batches(self, batches: Iterable[Iterable[str]]) -> None:
        """Writes batches of lines as UTF-8, compressed if the name ends in .gz, .bz2 or .xz.

        Standard output gets each batch as it comes. A file is replaced only after the last batch,
        so it stays as it was if `batches` raises an exception.
        """
        if self._stream:
            for batch in batches:
                self._stream.writelines(f"{line}\n" for line in batch)
                self._stream.flush()
            return
        lines = itertools.chain.from_iterable(batches)
        self._write_with(lambda path: write_lines(path, lines))

    def write_bytes(self, content: bytes) -> None:
        """Writes `content`, compressed if the name ends in .gz, .bz2 or .xz."""
        if self._stream:
            self._stream.flush()
            # An unbuffered stream may take only a part of the bytes at a time.
            remaining = memoryview(content)
            while remaining:
                remaining = remaining[self._stream.buffer.write(remaining) :]
            self._stream.flush()
        else:
            self._write_with(lambda path: write_bytes(path, content))

    def copy_from(self, source: Path) -> None:
        """Writes an exact copy of a file. A new copy is as private as its source, but writable."""

        def copy(path: Path) -> None:
            path.touch(mode=source.stat().st_mode & 0o777 | stat.S_IWUSR)
            shutil.copyfile(source, path)

        self._write_with(copy)

    def _write_with(self, write: Callable[[Path], None]) -> None:
        """Lets `write` fill a temporary file, and then puts that in the output's place."""
        if _is_pipe_or_terminal(self._path):
            write(self._path)
            return
        with named_write_errors(self._path), temporary_beside(self._path) as temporary:
            if self._path.is_file():  # A private file's new content is private from the start.
                temporary.touch(mode=0o600)
            write(temporary)
            sync_to_disk(temporary)
            with _kept_if_refused(temporary, self._path):
                self._check()
            self._replace_with(temporary)

    def _check(self) -> None:
        if self._path.exists() and not self._path.is_file():
            kind = "a folder" if self._path.is_dir() else "not a regular file"
            raise UserError(f"--output {self._name} is {kind}: name a file")
        self._refuse_inputs()
        if not (self._overwrite or self._back_up) and self._is_foreign():
            raise UserError(
                f"{self._name} already exists, and its content would be lost: "
                "name another file with --output, or replace it with --overwrite"
            )
        _require_writable(self._path.parent, self._name)
        _require_writable(self._path, self._name, is_folder=False)

    def _refuse_inputs(self) -> None:
        if not self._path.is_file():
            return
        for role, source in self._inputs.items():
            if source is None:
                continue
            if source.is_dir():  # An earlier output, such as a report, may lie in a run's folder.
                is_input = _holds_file(source, self._path) and not self._is_our_output()
                role = f"a file of {role}"
            else:
                is_input = source.exists() and source.samefile(self._path)
            if is_input:
                raise UserError(
                    f"--output {self._name} is {role}, which would be lost: name another file"
                )

    def _is_our_output(self) -> bool:
        return _recorded_hashes(self._path) == {".": sha256(self._path)}

    def _is_foreign(self) -> bool:
        has_content = self._path.exists() and self._path.stat().st_size > 0
        return has_content and not self._is_our_output()

    def _replace_with(self, temporary: Path) -> None:
        digest = sha256(temporary)
        if self._back_up and self._is_foreign() and sha256(self._path) != digest:
            backup = shutil.copy2(self._path, _unused_name(self._path))
            log.warning("%s may have been edited, so a copy is kept as %s", self._name, backup)
        _copy_permissions(self._path, temporary)
        try:
            os.replace(temporary, self._path)
        except OSError as error:
            if error.errno != errno.EBUSY:
                raise
            shutil.copyfile(temporary, self._path)  # The file is mounted, as in a container.
        _record_hashes(self._path, {".": digest})


class OutputFolder:
    """A folder that a command fills. It must be new, empty, or an earlier output folder."""

    def __init__(self, path: Path, *, overwrite: bool = False) -> None:
        """Raises a `UserError` if `path` cannot be written, or if writing it would lose data.

        `overwrite` allows replacing files of the earlier output that have been edited since.
        """
        self._name, self._overwrite = path, overwrite
        self._path = checked_folder(path)
        if not self._earlier_files():
            require_empty(self._path, path)
        self._refuse_edited_files()

    @contextlib.contextmanager
    def written(self) -> Iterator[Path]:
        """Yields an empty temporary folder, whose files become the output if the block succeeds.

        An existing folder stays in place, with its mode and any foreign files in it.
        """
        # Files cannot be renamed across a mount point, so they are written inside it.
        anchor = self._path / "output" if self._path.is_dir() else self._path
        with named_write_errors(self._path), temporary_beside(anchor) as temporary:
            temporary.mkdir()
            yield temporary
            sync_to_disk(temporary)
            files = filter(Path.is_file, temporary.rglob("*"))
            hashes = {file.relative_to(temporary).as_posix(): sha256(file) for file in files}
            if self._path.exists():
                with _kept_if_refused(temporary, anchor):
                    self._refuse_edited_files()
                    self._refuse_collisions(hashes)
                self._move_in(temporary, hashes)
            else:
                temporary.rename(self._path)
                _record_hashes(self._path, hashes)

    def _earlier_files(self) -> dict[Path, str]:
        """Returns the files that remain of an earlier output, with the hashes they had then."""
        recorded = _recorded_hashes(self._path)
        files = {self._path / name: digest for name, digest in recorded.items()}
        return {file: digest for file, digest in files.items() if _is_plain_file(file)}

    def _refuse_edited_files(self) -> None:
        """Refuses edited files without --overwrite, and a folder that holds nothing else of ours.

        In the second case the earlier output is gone, and the user's files only share its names.
        """
        earlier = self._earlier_files()
        edited = [file for file, digest in earlier.items() if sha256(file) != digest]
        if edited and len(edited) == len(earlier):
            require_empty(self._path, self._name)
        if edited and not self._overwrite:
            raise UserError(
                f"{edited[0]} has been edited, and the changes would be lost: "
                "name another folder with --output, or replace it with --overwrite"
            )

    def _refuse_collisions(self, names: Iterable[str]) -> None:
        """Refuses if a foreign file or link is where a new file, or a folder above it, must go."""
        earlier = self._earlier_files()
        for name in names:
            file = self._path / name
            taken = [file] if os.path.lexists(file) and file not in earlier else []
            folders = [self._path / parent for parent in Path(name).parents]
            taken += [folder for folder in folders if folder.is_symlink() or folder.is_file()]
            if taken:
                raise UserError(f"{taken[-1]} is in the way, and unmt_tf did not write it")

    def _move_in(self, temporary: Path, hashes: dict[str, str]) -> None:
        """Replaces the earlier output's files with those in `temporary`.

        All old files go first, so that an interruption never leaves a mixture of two outputs.
        """
        earlier = self._earlier_files()
        for file in earlier:
            _copy_permissions(file, temporary / file.relative_to(self._path))
            file.unlink()
        _record_hashes(self._path, hashes)
        for source in sorted(temporary.rglob("*")):  # A folder comes before its files.
            target = self._path / source.relative_to(temporary)
            if source.is_dir():
                target.mkdir(exist_ok=True)
            else:
                source.rename(target)
        old_folders = {folder for file in earlier for folder in file.parents}
        for folder in sorted(old_folders, reverse=True):
            is_obsolete = not (temporary / os.path.relpath(folder, self._path)).exists()
            if self._path in folder.parents and is_obsolete and not any(folder.iterdir()):
                folder.rmdir()


def checked_folder(path: Path) -> Path:
    """Returns the resolved path of an output folder, or refuses one that cannot be written."""
    folder = _resolved(path)
    if folder.exists() and not folder.is_dir():
        raise UserError(f"--output {path} is a file: name a new or empty folder")
    _require_writable(folder, path)
    return folder


def require_empty(folder: Path, name: Path) -> None:
    """Refuses a folder that holds files. `name` is its path as the user gave it.

    Hidden files do not count, and neither does the `lost+found` of a freshly formatted disk.
    """
    if any(entry.name != "lost+found" for entry in folder.glob("[!.]*")):
        raise UserError(f"{name} holds other files: name a new or empty folder with --output")


def _resolved(path: Path) -> Path:
    """Returns the absolute path without `..` and symbolic links. It need not exist."""
    resolved = Path(os.path.realpath(path))
    if resolved.is_symlink():
        raise UserError(f"--output {path} is a symbolic link that leads back to itself")
    return resolved


def _is_pipe_or_terminal(path: Path) -> bool:
    return path.is_fifo() or path.is_char_device() or path.is_socket()


def _is_plain_file(path: Path) -> bool:
    """Returns whether `path` is a file that is reached through no symbolic link."""
    return path.is_file() and path.resolve() == path


def _standard_stream_at(path: Path) -> TextIO | None:
    """Returns standard output or standard error if it is open on `path`, as on /dev/stdout.

    Opening that path again would discard what a shell's `>>` means to append to.
    """
    for descriptor, stream in ((_STDOUT, sys.stdout), (_STDERR, sys.stderr)):
        with contextlib.suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return stream
    return None


def _holds_file(folder: Path, file: Path) -> bool:
    """Returns whether `file` lies in `folder`, or is linked from there."""
    return any(entry.is_file() and entry.samefile(file) for entry in folder.rglob("*"))


def _require_writable(path: Path, name: Path | None, is_folder: bool = True) -> None:
    """Refuses unless `path`, or else the nearest existing folder above it, can be written."""
    existing = next(place for place in (path, *path.parents) if place.exists())
    if is_folder and not existing.is_dir():
        raise UserError(f"{name} cannot be written, because {existing} is not a folder")
    if not os.access(existing, os.W_OK):
        raise UserError(
            f"{name} cannot be written, because {existing} is read-only: "
            "choose a place that you may write to"
        )


def _copy_permissions(old: Path, new: Path) -> None:
    """Gives `new` the mode of `old`, and its group and owner as far as this process may."""
    if not (old.exists() and new.exists()):
        return
    status = old.stat()
    with contextlib.suppress(OSError):
        os.chown(new, -1, status.st_gid)
        os.chown(new, status.st_uid, -1)
    shutil.copymode(old, new)


@contextlib.contextmanager
def _kept_if_refused(result: Path, beside: Path) -> Iterator[None]:
    """Saves a finished `result` under another name if the block refuses to put it in its place."""
    try:
        yield
    except UserError as error:
        kept = result.rename(_unused_name(beside))
        raise UserError(f"{error}; the new output is kept as {kept}") from error


def _unused_name(path: Path) -> Path:
    """Returns the first of `name.1.ext`, `name.2.ext` and so on that does not exist."""
    numbered = (path.with_stem(f"{path.stem}.{number}") for number in itertools.count(1))
    return next(candidate for candidate in numbered if not os.path.lexists(candidate))


def _record_path(output: Path) -> Path:
    key = hashlib.sha256(os.fsencode(output)).hexdigest()
    return DataOptions().cache_folder / "outputs" / f"{key}.json"


def _recorded_hashes(output: Path) -> dict[str, str]:
    """Returns the hash of each file that was last written at `output`, by its path from there."""
    try:
        return read_json(_record_path(output))
    except (OSError, UserError):
        return {}


def _record_hashes(output: Path, hashes: dict[str, str]) -> None:
    """Records what was written. If the cache is read-only, the output will count as foreign."""
    with contextlib.suppress(OSError, UserError):
        write_json(_record_path(output), hashes)
