"""Reading a list of words or phrases and their translations: a glossary or a dictionary."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from data_prep.common.errors import UserError
from data_prep.common.lines import UTF8, Encoding, raw_lines
from data_prep.common.normalization import normalise, visible

_CSV_SHARE = 0.1  # of the lines, that have a comma or a semicolon
_HEADINGS = [
    ("source", "target"),
    ("source", "translation"),
    ("source term", "target term"),
    ("src", "tgt"),
    ("term", "translation"),
    ("word", "translation"),
]


class WordPair(NamedTuple):
    source: str
    target: str  # empty for a term that stands alone
    line: int


class WordPairs(NamedTuple):
    pairs: list[WordPair]  # A source with several translations has one for each, in order.
    columns: tuple[str, str] | None  # their languages, if a header names them


def read_word_pairs(path: Path, languages: Sequence[str], encoding: Encoding = UTF8) -> WordPairs:
    """Reads `source target` lines, TSV, or a file named `.csv`, in which phrases may have spaces.

    The first row is a header if it holds the two `languages`, or such words as `source, target`.
    Further columns hold further translations, unless there is a header.
    """
    rows = [(line, cells) for line, cells in _rows(path, encoding) if any(cells)]
    margin = min((next(i for i, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    rows = [(line, cells[margin:]) for line, cells in rows]  # A sheet may begin with empty columns.
    labels = {language.lower(): language for language in languages}
    columns = None
    for index, (_, cells) in enumerate(rows):
        names = tuple(cell.lower() for cell in cells[:2])
        if set(names) == set(labels):
            columns = labels[names[0]], labels[names[1]]
        if columns or names in _HEADINGS:
            rows = [(line, cells[:2]) for line, cells in rows[index + 1 :]]
            break
        if any(cells[1:]):  # Only a title, in one cell, may stand above a header.
            break
    pairs = []
    for line, (source, *targets) in rows:
        if not source:
            raise UserError(f"{path}, line {line} has nothing in its first column: fill it in")
        pairs += [WordPair(source, target, line) for target in list(filter(None, targets)) or [""]]
    if not pairs:
        raise UserError(f"{path} holds no words")
    return WordPairs(pairs, columns)


def _rows(path: Path, encoding: Encoding) -> Iterator[tuple[int, list[str]]]:
    """The normalised cells of each row, with its line number."""
    lines = [visible(line) for line in raw_lines(path, encoding)]
    suffixes = [suffix.lower() for suffix in path.suffixes]
    delimiter = None
    if lines and lines[0].rstrip("\r\n")[:-1] == "sep=":  # Excel's way to name it
        delimiter, lines[0] = lines[0][len("sep=")], ""
    elif ".csv" in suffixes:  # Spreadsheets use semicolons where numbers have a decimal comma.
        delimiter = max(",;\t", key=lambda mark: sum(mark in line for line in lines))
    elif any("\t" in line.strip() for line in lines):
        delimiter = "\t"
    elif ".tsv" in suffixes:  # It has one column, or is no TSV.
        if 2 * sum("," in line or ";" in line for line in lines) > len(lines):
            raise UserError(f"{path} has no tab, and may be CSV: name the file .csv")
        delimiter = "\t"
    if delimiter is None:
        # MUSE's lists have a few commas in their words.
        has_marks = [("," in line or ";" in line) for line in lines if line.strip()]
        may_be_csv = sum(has_marks) > _CSV_SHARE * len(has_marks)
        for number, line in enumerate(lines, 1):
            yield number, _two_words(normalise(line), f"{path}, line {number}", may_be_csv)
        return
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            yield start, list(map(normalise, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {start} has a stray quotation mark ({error})") from error


def _two_words(line: str, place: str, may_be_csv: bool) -> list[str]:
    words = line.split()
    if may_be_csv and ("," in line or ";" in line):
        raise UserError(f"{place} may be CSV: name the file .csv, or put a tab between the columns")
    if len(words) > 2:
        raise UserError(f"{place} has {len(words)} words: put a tab before the translation")
    return words
