"""How a file holds its text. That goes by its name or by `--mono_format`, never by a guess."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import regex

from data_prep.common.errors import UserError
from data_prep.common.lines import Encoding, decoded_lines, format_suffix, raw_lines
from data_prep.common.normalization import normalise
from data_prep.tokenization.segments import SENTENCE_END
from data_prep.tokenization.tokens import UNSPACED

JSONL_SUFFIXES = (".jsonl", ".ndjson", ".json")
FORMS = "lines, wrapped, jsonl, jsonl:FIELD or tsv:COLUMN"
_FORM = regex.compile(r"(?:(\w+)=)?(?|(lines|wrapped|jsonl)|(jsonl|tsv):(.+))")
_COLUMN_NUMBER = regex.compile("([1-9][0-9]{0,5})?")
_TEXT_FIELD = "text"
# Characters. Without blank lines, a whole book would be one paragraph.
_LONG_PARAGRAPH, _LONGEST_PARAGRAPH = 5000, 100_000
ENDS_SENTENCE = regex.compile(rf"(?r){SENTENCE_END}[\p{{Quotation_Mark}}\p{{Pe}}_*]{{0,4}}\Z")
_BREAK_IN_A_WORD = regex.compile(rf"\p{{L}}-\n\p{{L}}|.?[{UNSPACED}，。、！？]\n[{UNSPACED}]")
_SURROGATE = regex.compile(r"\p{Cs}")


class Format(NamedTuple):
    name: str  # "plain" is as "lines", but only by default, so its look is checked
    part: str = ""  # the field or the column


PLAIN, LINES = Format("plain"), Format("lines")


def given_formats(values: Sequence[str], languages: Sequence[str]) -> dict[str, Format]:
    """By language. Each value is `[LANGUAGE=]FORMAT`, and one with a language wins."""
    general, specific = {}, {}
    for value in values:
        match = _FORM.fullmatch(value)
        if not match or match[1] not in (None, *languages):
            prefixes = " or ".join(f"{language}=" for language in languages)
            raise UserError(f"--mono_format {value}: write {FORMS}, alone or after {prefixes}")
        given = Format(match[2], match[3] or "")
        if match[1]:
            specific[match[1]] = given
        else:
            general = dict.fromkeys(languages, given)
    return general | specific


def format_by_name(path: Path) -> Format:
    suffix = format_suffix(path)
    if suffix == ".csv":
        raise UserError(
            f"{path} is a table: save it as TSV and give --mono_format tsv:COLUMN, or give "
            "--mono_format lines if it holds only text"
        )
    if suffix in JSONL_SUFFIXES:
        return Format("jsonl")
    return Format("tsv") if suffix == ".tsv" else PLAIN


def read_text(path: Path, form: Format, encoding: Encoding) -> Iterator[str]:
    """Streams the normalised lines of the file's text, less the blank ones."""
    lines = decoded_lines(path, encoding) if form == LINES else raw_lines(path, encoding)
    if form.name == "jsonl":
        lines = _fields(lines, form.part or _TEXT_FIELD, path)
    elif form.name == "tsv":
        read_cells = _cells if _COLUMN_NUMBER.fullmatch(form.part) else _named_cells
        lines = read_cells(lines, form.part, path)
    elif form.name == "wrapped":
        lines = _paragraphs(map(normalise, lines))
    return filter(None, map(normalise, lines))


def _numbered(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Those that are not blank."""
    for number, line in enumerate(lines, 1):
        if (line := line.removeprefix("\ufeff")).strip():
            yield number, line


def _fields(lines: Iterable[str], field: str, path: Path) -> Iterator[str]:
    for number, line in _numbered(lines):
        try:
            record = json.loads(line, strict=False)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise UserError(
                f"{path}, line {number} is not a JSON object: give one a line, or "
                "--mono_format lines for plain text"
            )
        text = record.get(field)
        if isinstance(text, str):
            # A crawler that cuts a text may leave half a surrogate pair, which is no character.
            yield from _SURROGATE.sub("", text).split("\n")
        elif text is not None or field not in record:
            fields = [name for name, value in record.items() if isinstance(value, str)]
            raise UserError(
                f"{path}, line {number} has no text in the field {field!r}: give "
                f"--mono_format jsonl:FIELD, with one of {fields[:10]}"
            )


def _cells(lines: Iterable[str], column: str, path: Path) -> Iterator[str]:
    """`column` counts from 1. Without it there must be only one. Quotation marks are text."""
    index = int(column or 1) - 1
    for number, line in _numbered(lines):
        cells = line.split("\t")
        if not column and any(map(str.strip, cells[1:])):
            raise UserError(
                f"{path}, line {number} has {len(cells)} columns: name that of the text, as in "
                f"--mono_format tsv:{len(cells)}"
            )
        if index >= len(cells):
            raise UserError(f"{path}, line {number} has no column {column}: check --mono_format")
        yield cells[index]


def _named_cells(lines: Iterable[str], column: str, path: Path) -> Iterator[str]:
    """Of a table with a header, as spreadsheets and pandas save it: a cell may be quoted."""
    reader = csv.reader((line.lstrip("\ufeff") for line in lines), csv.excel_tab, strict=True)
    rows = (cells for cells in reader if any(map(str.strip, cells)))
    by_number = "give --mono_format tsv:COLUMN with the column's number, from 1"
    try:
        names = [normalise(name).lower() for name in next(rows, [])]
        if column.lower() not in names:
            raise UserError(f"the first row of {path} has no column {column!r}: {by_number}")
        index = names.index(column.lower())
        for cells in rows:
            if index >= len(cells):
                raise UserError(f"{path}, line {reader.line_num} has no column {column!r}")
            yield from cells[index].split("\n")
    except csv.Error as error:
        raise UserError(
            f"{path}, line {reader.line_num} is no spreadsheet's row ({error}): {by_number}"
        ) from error


def _paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """Joins the lines between two blank ones."""
    paragraph = ""
    for line in lines:
        if paragraph and line and not _BREAK_IN_A_WORD.fullmatch(f"{paragraph[-2:]}\n{line[0]}"):
            paragraph += " "
        paragraph += line
        may_end = len(paragraph) > _LONG_PARAGRAPH and ENDS_SENTENCE.match(line)
        if not line or may_end or len(paragraph) > _LONGEST_PARAGRAPH:
            yield paragraph
            paragraph = ""
    yield paragraph
