"""The one place where bytes become lines of text."""

import bz2
import codecs
import contextlib
import gzip
import io
import itertools
import lzma
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import regex

from data_prep.common.errors import UserError
from data_prep.common.normalization import normalise

MAX_LINE_LENGTH = 1_000_000  # characters
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_ARCHIVES = (".zip", ".tar", ".tgz", ".tbz2", ".txz", ".7z", ".rar", ".zst")
_DOCUMENTS = (".doc", ".docx", ".epub", ".ods", ".odt", ".parquet", ".pdf", ".rtf", ".xls", ".xlsx")
_UNDECODABLE = "\udcff"  # No decoder gives a lone surrogate, so it can mark the faulty line.
_UTF16_AS_BYTES = regex.compile(r"[^\0]?([\0\4][^\0\4]){4}")  # Latin or Cyrillic, with no BOM
_PACKED = regex.compile(r"PK\x03\x04|\x1f.\x08|.7zXZ\x00|BZh\d1AY&SY|.{200,257}ustar[ \x00]")
codecs.register_error("mark", lambda error: (_UNDECODABLE, error.end))


@dataclass(frozen=True)
class Encoding:
    name: str = "utf-8"
    errors: str = "strict"

    def __post_init__(self) -> None:
        try:
            "".encode(self.name)
        except LookupError:
            raise UserError(f"unknown encoding {self.name!r}: try utf-8 or latin-1") from None


UTF8 = Encoding()


def require_file(path: Path) -> None:
    if path.is_dir():
        raise UserError(f"{path} is a folder: give a text file")
    if not path.exists():
        raise UserError(f"{path} does not exist: check the path")


def read_lines(path: Path | None, encoding: Encoding = UTF8) -> Iterator[str]:
    """Streams the normalised lines of a file, or of stdin for None. Only LF ends a line."""
    return map(normalise, raw_lines(path, encoding))


def format_suffix(path: Path) -> str:
    """In lower case, and before any suffix of compression."""
    is_compressed = path.suffix.lower() in _OPENERS
    return Path(path.stem if is_compressed else path.name).suffix.lower()


def raw_lines(path: Path | None, encoding: Encoding) -> Iterator[str]:
    """With their line ends. A file whose name shows that it is not text is refused."""
    if path and format_suffix(path) in _ARCHIVES:
        raise UserError(f"{path} is an archive: unpack it, and give what it holds")
    if path and format_suffix(path) in _DOCUMENTS:
        raise UserError(f"{path} is not plain text: save it as text, and give that")
    lines = decoded_lines(path, encoding)
    for first in itertools.islice(lines, 1):
        _refuse_packed(first, str(path or "standard input"))
        yield first
    yield from lines


def decoded_lines(path: Path | None, encoding: Encoding) -> Iterator[str]:
    name = str(path or "standard input")
    with _open_text(path, encoding) as text:
        try:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH + 1), ""), 1):
                _check(line, number, name, encoding)
                yield line
        except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as error:
            raise UserError(f"{name} cannot be read: {error}") from error


def read_parallel(paths: Sequence[Path], encoding: Encoding = UTF8) -> list[list[str]]:
    """The lines of files that must match line for line."""
    return aligned(paths, [list(read_lines(path, encoding)) for path in paths])


def aligned(paths: Sequence[Path], texts: Sequence[list[str]]) -> list[list[str]]:
    """Those files' normalised lines, if they match. Blank lines at the very end may differ."""
    used = [max((i for i, line in enumerate(text, 1) if line), default=0) for text in texts]
    count = max(used)
    for path, text in zip(paths, texts, strict=True):
        if len(text) < count:
            raise UserError(
                f"{paths[used.index(count)]} has {count} lines but {path} has {len(text)}: "
                "they must match line for line"
            )
    if count == 0:
        raise UserError(f"{paths[0]} holds no text")
    return [text[:count] for text in texts]


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with _opener(path)(path, "wt", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def stored_lines(path: Path) -> Iterator[str]:
    """Streams back what `write_lines` wrote."""
    with _opener(path)(path, "rt", encoding="utf-8", newline="\n") as file:
        yield from (line[:-1] for line in file)


def _opener(path: Path) -> Callable[..., Any]:
    return _OPENERS.get(path.suffix.lower(), open)


@contextlib.contextmanager
def _open_text(path: Path | None, encoding: Encoding) -> Iterator[IO[str]]:
    if path is None:
        binary = open(sys.stdin.fileno(), "rb", closefd=False)  # noqa: SIM115
    else:
        require_file(path)
        binary = _opener(path)(path, "rb")
    errors = "mark" if encoding.errors == "strict" else encoding.errors
    with io.TextIOWrapper(binary, encoding.name, errors, newline="\n") as text:
        yield text


def _refuse_packed(line: str, name: str) -> None:
    if _PACKED.match(line):
        raise UserError(f"{name} is an archive or is compressed, though not so named: unpack it")


def _check(line: str, number: int, name: str, encoding: Encoding) -> None:
    if _UNDECODABLE in line or (number == 1 and _UTF16_AS_BYTES.match(line)):
        _refuse_packed(line, name)
        raise UserError(
            f"{name}, line {number} is not {encoding.name}: name the encoding with --encoding, "
            "or use --encoding_errors replace"
        )
    if number == 1 and "\r" in line and not line.endswith("\n"):
        raise UserError(f"{name} ends its lines with CR alone: convert them to LF")
    if len(line.removesuffix("\n")) > MAX_LINE_LENGTH:
        raise UserError(f"{name}, line {number} is over {MAX_LINE_LENGTH:,} characters: split it")
