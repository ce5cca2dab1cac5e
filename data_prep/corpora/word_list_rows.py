"""Splits a word list or a sheet into rows and columns: CSV, TSV, or words and spaces."""

import csv
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import regex

from data_prep.common.errors import UserError
from data_prep.common.lines import Encoding, format_suffix, raw_lines
from data_prep.common.normalization import normalise, visible

SPACE, TAB = " ", "\t"
HEADER_ROWS = 10  # A header may follow a title and notes, within this many rows.
_CSV_DELIMITERS = {",": "commas", ";": "semicolons", TAB: "tabs", "|": "vertical bars"}
_DELIMITER_LINE = regex.compile(r'"?sep=(.)"?\s*')  # Excel's way to name the delimiter
_QUOTED = regex.compile(r'"[^"]*"')
# A file that is not named .csv is refused if more of its lines than this have a comma or a
# semicolon. It is not zero, because MUSE's dictionaries have a few commas in their words.
_MAX_SHARE_LIKE_CSV = 0.1


class WordListRow(NamedTuple):
    """A row that is not blank, with the number of its first line and its cells."""

    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        """Returns the cell in that column, which is empty if the row is too short."""
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled_columns(self) -> list[int]:
        """Returns the indices of the cells that are not empty."""
        return [column for column, cell in enumerate(self.cells) if cell]

    def normalised(self) -> "WordListRow":
        """Returns the row with each cell as a reader sees it."""
        return WordListRow(self.line, [normalise(cell) for cell in self.cells])


def read_rows(
    path: Path, encoding: Encoding, is_header: Callable[[Sequence[str]], bool]
) -> tuple[list[WordListRow], str]:
    """Returns the rows of a file with their cells normalised, and the delimiter between those.

    `is_header` tells whether some cells are a header. It settles which delimiter a CSV file has.
    """
    lines = [visible(line) for line in raw_lines(path, encoding)]
    lines, delimiter = split_off_delimiter(path, lines, is_header)
    if delimiter == SPACE:
        rows = [
            WordListRow(number, normalise(line).split()) for number, line in enumerate(lines, 1)
        ]
    else:
        rows = [row.normalised() for row in parse_delimited(path, lines, delimiter)]
    return [row for row in rows if any(row.cells)], delimiter


def split_off_delimiter(
    path: Path, lines: list[str], is_header: Callable[[Sequence[str]], bool]
) -> tuple[list[str], str]:
    """Returns the lines, of which a `sep=` line is emptied, and the delimiter between cells."""
    if lines and (named := _DELIMITER_LINE.fullmatch(lines[0])):
        return ["", *lines[1:]], named[1]
    if format_suffix(path) == ".csv":
        return lines, _csv_delimiter(path, lines, is_header)
    return lines, _text_delimiter(path, lines)


def _csv_delimiter(
    path: Path, lines: Sequence[str], is_header: Callable[[Sequence[str]], bool]
) -> str:
    """Returns the delimiter of a CSV file. Spreadsheets choose it by the user's locale."""
    unquoted = [_QUOTED.sub("_", line).strip() for line in lines]
    candidates = [mark for mark in _CSV_DELIMITERS if any(mark in line for line in unquoted)]
    if len(candidates) < 2:
        return candidates[0] if candidates else ","
    for line in [line for line in lines if line.strip()][:HEADER_ROWS]:
        for mark in candidates:
            if is_header([normalise(cell).strip('"') for cell in line.split(mark)]):
                return mark

    # Punctuation is followed by a space, as in "König;monarch, ruler", and a delimiter is not.
    lines_without_space = {
        mark: sum(mark in line.replace(f"{mark} ", "") for line in unquoted) for mark in candidates
    }
    best, second, *_ = sorted(candidates, key=lines_without_space.__getitem__, reverse=True)
    lines_with_marks = sum(any(mark in line for mark in candidates) for line in unquoted)
    is_usual = 2 * lines_without_space[best] >= lines_with_marks
    if is_usual and lines_without_space[best] > lines_without_space[second]:
        return best
    raise UserError(
        f"{path} could have its columns separated by {_CSV_DELIMITERS[best]} or by "
        f"{_CSV_DELIMITERS[second]}: add a first line with the two languages and that separator"
    )


def _text_delimiter(path: Path, lines: Sequence[str]) -> str:
    """Returns TAB or SPACE for a file that is not named .csv, unless it looks like CSV."""
    if any(TAB in line.strip() for line in lines):
        return TAB
    filled = [line for line in lines if line.strip()]
    like_csv = sum("," in line or ";" in line for line in filled)
    is_tsv = format_suffix(path) == ".tsv"
    # A .tsv file without tabs is a list of phrases, so it may have more commas.
    if like_csv > (0.5 if is_tsv else _MAX_SHARE_LIKE_CSV) * len(filled):
        raise UserError(
            f"{path} has no tabs and may be CSV: name the file .csv, or put a tab between columns"
        )
    return TAB if is_tsv else SPACE


def parse_delimited(path: Path, lines: Sequence[str], delimiter: str) -> list[WordListRow]:
    """Returns every row with its cells as they are written, apart from the quoting of CSV."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, first_line = [], 1
    try:
        for cells in reader:
            rows.append(WordListRow(first_line, cells))
            first_line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {first_line} has a stray quotation mark ({error}): "
            "put the cell in quotation marks, and double each one inside it"
        ) from error
    return rows
