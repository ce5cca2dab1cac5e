"""Reads and writes lines of text. This is the one place where users' bytes are decoded.

The encoding is never guessed. A file that plainly has another encoding than the given one is
refused, because decoding it would silently give wrong characters.
"""

import bz2
import codecs
import contextlib
import gzip
import io
import lzma
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from data_prep.common.errors import UserError
from data_prep.common.normalization import normalise

MAX_LINE_LENGTH = 1_000_000  # characters
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ARCHIVES = (".zip", ".tar", ".tgz", ".tbz2", ".txz", ".7z", ".rar", ".zst")
_DOCUMENTS = (".doc", ".docx", ".epub", ".ods", ".odt", ".parquet", ".pdf", ".rtf", ".xls", ".xlsx")

_CHECKED_BYTES = 8192  # The start of a file is checked for signs that it is not the expected text.
# The signatures of zip, gzip, xz, bzip2 and tar.
_ARCHIVE_START = re.compile(rb"(?s)PK\x03\x04|\x1f\x8b\x08|\xfd7zXZ\0|BZh\d1AY&SY|.{257}ustar[ \0]")
# How a file in a wide encoding starts: with a byte order mark, or with Latin or Cyrillic letters.
_WIDE_ENCODING_STARTS = {
    "utf-32": re.compile(rb"\xff\xfe\0\0|\0\0\xfe\xff"),
    "utf-16": re.compile(rb"\xff\xfe|\xfe\xff"),
    "utf-16-le": re.compile(rb"([^\0\4][\0\4]){4}"),
    "utf-16-be": re.compile(rb"([\0\4][^\0\4]){4}"),
}

# Undecodable bytes become a lone surrogate, which no decoder produces. An exception from the
# decoder would not tell the line number, whereas this marker is found in the faulty line.
_UNDECODABLE = "\udcff"
codecs.register_error("mark", lambda error: (_UNDECODABLE, error.end))


@dataclass(frozen=True)
class Encoding:
    """How to decode a file.

    Attributes:
        name: The name of a Python codec.
        errors: "strict" refuses undecodable bytes, and "replace" turns them into U+FFFD.
        flag: The flag that sets `name`, which error messages recommend. None if there is none.
    """

    name: str = "utf-8"
    errors: str = "strict"
    flag: str | None = field(default="--encoding", compare=False, repr=False)

    def __post_init__(self) -> None:
        try:
            "".encode(self.name)
        except LookupError:
            raise UserError(f"unknown encoding {self.name!r}: try utf-8 or latin-1") from None


UTF8 = Encoding()
ONLY_UTF8 = Encoding(flag=None)  # for a file whose encoding the user cannot choose


def read_lines(path: Path | None, encoding: Encoding = UTF8) -> Iterator[str]:
    """Yields the normalised lines of a file, or of standard input if `path` is None.

    Only LF ends a line. Files named .gz, .bz2 or .xz are decompressed.
    """
    return map(normalise, raw_lines(path, encoding))


def raw_lines(
    path: Path | None, encoding: Encoding, max_length: int = MAX_LINE_LENGTH
) -> Iterator[str]:
    """Yields the lines of a text file unchanged, with their line ends.

    A file whose name shows that it is an archive or an office document is refused, and so is
    a line of more than `max_length` characters.
    """
    if path and format_suffix(path) in _ARCHIVES:
        raise UserError(f"{path} is an archive: unpack it, and give the text files inside")
    if path and format_suffix(path) in _DOCUMENTS:
        raise UserError(f"{path} is not plain text: save it as text, and give that file")
    yield from decoded_lines(path, encoding, max_length)


def decoded_lines(
    path: Path | None, encoding: Encoding, max_length: int = MAX_LINE_LENGTH
) -> Iterator[str]:
    """Yields the lines of a file with their line ends, whatever format its name suggests."""
    name = str(path or "standard input")
    errors = "mark" if encoding.errors == "strict" else encoding.errors
    with open_binary(path) as binary:
        try:
            start = binary.peek(_CHECKED_BYTES)
            _check_start(start, name, encoding)
            if path:
                _refuse_utf8_read_as_legacy(start, name, encoding)
            with io.TextIOWrapper(binary, encoding.name, errors, newline="\n") as text:
                lines = iter(lambda: text.readline(max_length + 1), "")
                for number, line in enumerate(lines, 1):
                    _check_line(line, number, name, encoding, max_length)
                    yield line
        except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as error:
            raise UserError(f"{name} cannot be read: {error}") from error


def read_bytes(path: Path | None, max_bytes: int) -> bytes:
    """Returns the decompressed content of a file, or of standard input if `path` is None.

    It stops after `max_bytes` + 1 bytes, so that the caller can refuse a file that is too large.
    """
    with open_binary(path) as binary:
        try:
            return binary.read(max_bytes + 1)
        except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
            raise UserError(f"{path or 'standard input'} cannot be read: {error}") from error


def decoded_text(content: bytes, name: str, encoding: Encoding, is_declared: bool = False) -> str:
    """Returns the text of a whole document, or refuses it for the reasons that `raw_lines` does.

    `name` is what a message calls it, and `is_declared` says that it names `encoding` itself.
    """
    start = content[:_CHECKED_BYTES]
    _check_start(start, name, encoding)
    _refuse_utf8_read_as_legacy(start, name, encoding, is_declared)
    try:
        return content.decode(encoding.name, encoding.errors)
    except UnicodeError as error:
        readable = content[: getattr(error, "start", 0)].decode(encoding.name, "replace")
        raise _undecodable(name, readable.count("\n") + 1, encoding) from error


def write_bytes(path: Path, content: bytes) -> None:
    """Writes a file, compressed if the name ends in .gz, .bz2 or .xz."""
    with _opener(path)(path, "wb") as file:
        file.write(content)


def read_parallel(paths: Sequence[Path], encoding: Encoding = UTF8) -> list[list[str]]:
    """Returns the normalised lines of each file. The files must match line for line."""
    return aligned(paths, [list(read_lines(path, encoding)) for path in paths])


def aligned(paths: Sequence[Path], texts: Sequence[list[str]]) -> list[list[str]]:
    """Returns `texts` without their final blank lines, or refuses them if their lengths differ.

    Args:
        paths: The file of each text, for error messages.
        texts: The lines of each file, without line ends.
    """
    last_filled = [max((i for i, line in enumerate(text, 1) if line), default=0) for text in texts]
    count = max(last_filled)
    longest = paths[last_filled.index(count)]
    for path, text in zip(paths, texts, strict=True):
        if len(text) < count:
            raise UserError(
                f"{longest} has {count} lines but {path} has {len(text)}: "
                "they must match line for line"
            )
    if count == 0:
        raise UserError(f"{paths[0]} holds no text")
    return [text[:count] for text in texts]


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Writes lines in UTF-8, compressed if the name ends in .gz, .bz2 or .xz."""
    with _opener(path)(path, "wt", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def stored_lines(path: Path) -> Iterator[str]:
    """Yields the lines that `write_lines` wrote, without checking or normalising them."""
    with _opener(path)(path, "rt", encoding="utf-8", newline="\n") as file:
        yield from (line[:-1] for line in file)


def require_file(path: Path) -> None:
    """Refuses a path that is a folder or does not exist."""
    if path.is_dir():
        raise UserError(f"{path} is a folder: give a text file")
    if not path.exists():
        raise UserError(f"{path} does not exist: check the path")


def format_suffix(path: Path) -> str:
    """Returns the suffix that names the file's format, such as ".csv" for "terms.CSV.gz"."""
    is_compressed = path.suffix.lower() in _OPENERS
    return Path(path.stem if is_compressed else path.name).suffix.lower()


def _opener(path: Path) -> Callable[..., Any]:
    return _OPENERS.get(path.suffix.lower(), open)


@contextlib.contextmanager
def open_binary(path: Path | None) -> Iterator[io.BufferedReader]:
    if path is None:
        with open(sys.stdin.fileno(), "rb", closefd=False) as standard_input:
            yield standard_input
        return
    require_file(path)
    with _opener(path)(path, "rb") as file:
        yield file


def _check_start(start: bytes, name: str, encoding: Encoding) -> None:
    """Refuses an archive, and UTF-16 or UTF-32 that would be read in another encoding."""
    if _ARCHIVE_START.match(start):
        raise UserError(f"{name} is an archive or is compressed, despite its name: unpack it")
    if codecs.lookup(encoding.name).name.startswith(("utf-16", "utf-32")):
        return
    for actual, pattern in _WIDE_ENCODING_STARTS.items():
        if pattern.match(start):
            other_fix = f", or give {encoding.flag} {actual}" if encoding.flag else ""
            raise UserError(
                f"{name}, line 1 is {actual}, not {encoding.name}: save it as UTF-8{other_fix}"
            )


def _refuse_utf8_read_as_legacy(
    start: bytes, name: str, encoding: Encoding, is_declared: bool = False
) -> None:
    """Refuses UTF-8 under an encoding such as cp1252, which would turn "ö" into "Ã¶"."""
    if codecs.lookup(encoding.name).name.startswith("utf"):
        return
    try:
        as_utf8 = codecs.getincrementaldecoder("utf-8")().decode(start)
    except UnicodeDecodeError:
        return
    if is_declared and not as_utf8.isascii():
        other_fix = f", or give {encoding.flag} utf-8" if encoding.flag else ""
        raise UserError(f"{name} is UTF-8, but declares {encoding.name}: correct that{other_fix}")
    if not as_utf8.isascii():
        raise UserError(
            f"{name} is UTF-8, not {encoding.name}: leave out {encoding.flag}, "
            "and save any other file that needs it as UTF-8"
        )


def _undecodable(name: str, number: int, encoding: Encoding) -> UserError:
    """Returns the error for a line with bytes that are not in the encoding."""
    fix = "save it as UTF-8"
    if encoding.flag:
        fix += f", or name its encoding with {encoding.flag}, such as cp1252"
    if encoding.flag == UTF8.flag:
        fix += "; to pass over a few damaged bytes, use --encoding_errors replace"
    return UserError(f"{name}, line {number} is not {encoding.name}: {fix}")


def _check_line(line: str, number: int, name: str, encoding: Encoding, max_length: int) -> None:
    """Refuses undecodable bytes, CR-only line ends and overlong lines."""
    if _UNDECODABLE in line:
        raise _undecodable(name, number, encoding)
    if number == 1 and "\r" in line and not line.endswith("\n"):
        raise UserError(f"{name} ends its lines with CR alone: convert them to LF")
    if len(line.removesuffix("\n")) > max_length:
        raise UserError(f"{name}, line {number} is over {max_length:,} characters: split it")
