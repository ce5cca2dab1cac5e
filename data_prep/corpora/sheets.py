"""Reads and writes sheets of sentence pairs: CSV or TSV whose header names the languages.

A spreadsheet runs a cell such as `=A1` as a formula, and rewrites one such as `007` or `1 May`. So
such a cell is written with an apostrophe before it, which reading removes again.
"""

import csv
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import regex

from data_prep.common.errors import UserError
from data_prep.common.lines import UTF8, Encoding, raw_lines
from data_prep.common.normalization import normalise
from data_prep.corpora.word_list_rows import (
    HEADER_ROWS,
    SPACE,
    TAB,
    WordListRow,
    parse_delimited,
    split_off_delimiter,
)
from data_prep.corpora.word_pairs import ColumnFinder, below_header, header_advice

DRAFT = "draft"  # the heading of the machine's translations, which are never read
_BOM = "\ufeff"  # Without it, Excel does not take a file for UTF-8.
_IS_DRAFT = regex.compile(rf"(?i)(?<![a-z]){DRAFT}").search

_FORMULA = r'"*+[-=+@－＝＋＠]'
_NOT_WORDS = r"[^\p{L}']*+"
# A number, a date or a time has digits, and at most two words such as "May" and "pm".
_NUMBER = rf"(?=\D*+\d){_NOT_WORDS}(?:(?:\b\p{{L}}++|[eET](?=[-+\d])|[ap]m){_NOT_WORDS}){{0,2}}\Z"
_TRUTH_VALUE = r"(?i:true|false|wahr|falsch|vrai|faux|verdadero|falso)\s*+\Z"
_UNSAFE_START = regex.compile(rf"'*+(?:\s|{_FORMULA}|{_NUMBER}|{_TRUTH_VALUE})").match
# A spreadsheet that expects another delimiter starts a cell at that one, and at a line break.
_UNSAFE_PLACE = regex.compile(rf"(?<=[,;\t\r\n])(?='*+{_FORMULA})")
_INNER_GUARD = regex.compile(f"{_UNSAFE_PLACE.pattern}'")


class SheetLayout(NamedTuple):
    """How a sheet is written, so that rows can be added in the same way.

    Attributes:
        columns: The column of each language.
        width: The number of columns.
        delimiter: What separates the cells.
        line_end: What ends a row.
        has_quoting: False for TSV in which quotation marks are ordinary characters.
    """

    columns: tuple[int, int]
    width: int
    delimiter: str = ","
    line_end: str = "\r\n"
    has_quoting: bool = True

    def rows_for(self, pairs: Iterable[tuple[str, str]]) -> str:
        """Returns a row for each pair, in which any further columns are empty."""
        texts_by_column = (dict(zip(self.columns, pair, strict=True)) for pair in pairs)
        return self.written(
            [texts.get(column, "") for column in range(self.width)] for texts in texts_by_column
        )

    def written(self, rows: Iterable[Sequence[str]]) -> str:
        """Returns the text of the rows, with every cell guarded."""
        guarded = (map(_guarded, row) for row in rows)
        if not self.has_quoting:
            return "".join(self.delimiter.join(row) + self.line_end for row in guarded)
        text = io.StringIO()
        # LibreOffice cuts an unquoted cell at any of comma, semicolon and tab.
        csv.writer(
            text, delimiter=self.delimiter, lineterminator=self.line_end, quoting=csv.QUOTE_ALL
        ).writerows(guarded)
        return text.getvalue()


class Sheet(NamedTuple):
    """The filled rows of a sheet, each in the order of the languages, and the sheet's layout."""

    pairs: list[tuple[str, str]]
    layout: SheetLayout


def write_sheet(
    source_label: str, target_label: str, drafts: Iterable[tuple[str, str]], delimiter: str = ","
) -> bytes:
    """Returns a CSV file for a translator to fill in, which `read_sentence_pairs` reads back.

    Its columns are the source language, the target language, which is left empty, and `draft`.

    Args:
        source_label: The language of the sentences.
        target_label: The language of the drafts.
        drafts: Each sentence, and the machine's translation of it.
        delimiter: A comma, a tab for TSV, or the semicolon that Excel expects in many countries.
    """
    rows = ([sentence, "", draft] for sentence, draft in drafts)
    return new_sheet([source_label, target_label, DRAFT], rows, delimiter)


def new_sheet(header: Sequence[str], rows: Iterable[Sequence[str]], delimiter: str) -> bytes:
    """Returns the content of a file with that header and those rows."""
    layout = SheetLayout((0, 1), len(header), delimiter)
    return (_BOM + layout.written([header, *rows])).encode()


def read_sheet(path: Path, languages: Sequence[str], encoding: Encoding = UTF8) -> Sheet:
    """Reads a sheet whose header names the two `languages`, among any other columns."""
    finder = ColumnFinder(path, languages)
    lines = list(raw_lines(path, encoding))
    line_end = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    lines = [line.removeprefix(_BOM).replace("\r\n", "\n") for line in lines]
    lines, delimiter = split_off_delimiter(path, lines, finder.is_header)
    no_header = UserError(
        f"{path} does not say which column is {languages[0]} and which is {languages[1]}: "
        f"{header_advice(languages)}, separated by tabs or, in a .csv file, by commas"
    )
    if delimiter == SPACE:
        raise no_header
    rows, has_quoting = _parse(path, lines, delimiter)
    rows = [row for row in rows if any(map(str.strip, row.cells))]
    top = [_without_drafts(row.normalised()) for row in rows[:HEADER_ROWS]]
    top = [row for row in top if row.filled_columns]
    found = finder.find(top, delimiter) if top else None
    if not (found and found.header and found.languages):
        raise no_header

    column_of = dict(zip(found.languages, (found.source, found.target), strict=True))
    columns = column_of[languages[0]], column_of[languages[1]]
    header = next(row for row in rows if row.line == found.header.line)
    pairs = [
        (_unguarded(row.cell(columns[0])), _unguarded(row.cell(columns[1])))
        for row in below_header(path, rows, header, delimiter)
    ]
    layout = SheetLayout(columns, len(header.cells), delimiter, line_end, has_quoting)
    return Sheet([pair for pair in pairs if all(map(normalise, pair))], layout)


def _parse(path: Path, lines: Sequence[str], delimiter: str) -> tuple[list[WordListRow], bool]:
    """Returns the rows, and whether the file quotes its cells as a spreadsheet does.

    Programs write TSV without quoting, so that a cell may begin with a quotation mark of its own.
    """
    try:
        return parse_delimited(path, lines, delimiter), True
    except UserError:
        tabs_per_line = {line.count(TAB) for line in lines if line.strip()}
        if delimiter != TAB or len(tabs_per_line) > 1:
            raise
    cells = (line.removesuffix("\n").split(TAB) for line in lines)
    return [WordListRow(number, row) for number, row in enumerate(cells, 1)], False


def _without_drafts(row: WordListRow) -> WordListRow:
    """Empties a heading such as "draft (en)", so that it is not taken for a language's column."""
    return WordListRow(row.line, ["" if _IS_DRAFT(cell) else cell for cell in row.cells])


def _guarded(text: str) -> str:
    cell = _UNSAFE_PLACE.sub("'", text)
    return f"'{cell}" if _UNSAFE_START(cell) else cell


def _unguarded(cell: str) -> str:
    if "'" not in cell:  # This shortcut is only for speed.
        return cell
    return _INNER_GUARD.sub("", cell.removeprefix("'") if _UNSAFE_START(cell) else cell)
