"""Reads the text of a monolingual file: plain lines, wrapped paragraphs, JSON Lines or TSV.

A file's format follows from its name or from --mono_format. It is never guessed from the content.
"""

import csv
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import regex

from data_prep.common.errors import UserError
from data_prep.common.lines import (
    MAX_LINE_LENGTH,
    Encoding,
    decoded_lines,
    format_suffix,
    raw_lines,
)
from data_prep.common.normalization import normalise, normalise_corpus_line
from data_prep.tokenization.segments import SENTENCE_END
from data_prep.tokenization.tokens import UNSPACED

JSONL_SUFFIXES = (".jsonl", ".ndjson", ".json")
FORMS = "lines, wrapped, jsonl, jsonl:FIELD or tsv:COLUMN"
# A JSON record may hold a whole book, and an escaped character takes six. The limit only keeps a
# file without line breaks from filling the memory.
MAX_RECORD_CHARACTERS = 100_000_000
_FORMAT_VALUE = regex.compile(r"(?:(\w+)=)?(?|(lines|wrapped|jsonl)|(jsonl|tsv):(.+))")
_COLUMN_NUMBER = regex.compile("([1-9][0-9]{0,5})?")
_TEXT_FIELD = "text"
# Without blank lines a whole book would be one paragraph. A paragraph therefore ends at the first
# sentence end after this many characters, and at the latest after the maximum.
_LONG_PARAGRAPH, _MAX_PARAGRAPH = 5000, 100_000
ENDS_SENTENCE = regex.compile(rf"(?r){SENTENCE_END}[\p{{Quotation_Mark}}\p{{Pe}}_*]{{0,4}}\Z")
# A line break after a hyphen, or inside a script without spaces, is joined without a space.
_BREAK_IN_A_WORD = regex.compile(rf"\p{{L}}-\n\p{{L}}|.?[{UNSPACED}，。、！？]\n[{UNSPACED}]")
_QUOTED_FIELD = regex.compile(r'"((?:[^"]++|"")*+)"')  # As a spreadsheet writes it.
_QUOTED_FIELD_WITH_TAB = regex.compile(r'(?<=^|\t)"(?:[^"\t]|"")*+\t(?:[^"]|"")*+"(?=\t|\s*$)')
_SAMPLED_ROWS = 500  # Only the first rows of a column are checked for such quoting.
_MIN_QUOTED_ROWS = 5  # Fewer rows may all be direct speech.
_SURROGATE = regex.compile(r"\p{Cs}")


class Format(NamedTuple):
    """A format's `name`, and the field or column (`part`) that holds the text, if it has any."""

    name: str
    part: str = ""


# Both are read line by line. PLAIN is the default, so its files are checked for other formats.
# LINES is what the user asks for to turn those checks off.
PLAIN, LINES = Format("plain"), Format("lines")


def parse_formats(values: Sequence[str], languages: Sequence[str]) -> dict[str, Format]:
    """Returns the format that the `values` of --mono_format give to each of the `languages`.

    Each value is `[LANGUAGE=]FORMAT`. One that names a language overrides one that does not. A
    language without a format is not in the result.
    """
    general, specific = {}, {}
    for value in values:
        match = _FORMAT_VALUE.fullmatch(value)
        if not match or match[1] not in (None, *languages):
            prefixes = " or ".join(f"{language}=" for language in languages)
            raise UserError(
                f"--mono_format {value} is not valid: write {FORMS}, alone or after {prefixes}"
            )
        given = Format(match[2], match[3] or "")
        if match[1]:
            specific[match[1]] = given
        else:
            general = dict.fromkeys(languages, given)
    return general | specific


def format_by_name(path: Path) -> Format:
    """Returns the format that the file's suffix stands for. A CSV file is refused."""
    suffix = format_suffix(path)
    if suffix == ".csv":
        raise UserError(
            f"{path} is a table: save it as TSV and give --mono_format tsv:COLUMN, or give "
            "--mono_format lines if it holds only text"
        )
    if suffix in JSONL_SUFFIXES:
        return Format("jsonl")
    return Format("tsv") if suffix == ".tsv" else PLAIN


def read_text(path: Path, file_format: Format, encoding: Encoding) -> Iterator[str]:
    """Returns a stream of the normalised, non-blank lines of text that the file holds."""
    name, part = file_format
    if name == "jsonl":
        records = raw_lines(path, encoding, max_length=MAX_RECORD_CHARACTERS)
        lines = _json_field(records, part or _TEXT_FIELD, path)
    elif name == "tsv":
        rows = raw_lines(path, encoding)
        if _COLUMN_NUMBER.fullmatch(part):
            lines = _refuse_if_quoted(_numbered_column(rows, part, path), path)
        else:
            lines = _named_column(rows, part, path)
    elif name == "wrapped":
        lines = _paragraphs(map(normalise_corpus_line, raw_lines(path, encoding)))
    elif name == "lines":  # The user has said that it is text, whatever its name suggests.
        lines = decoded_lines(path, encoding)
    else:
        lines = raw_lines(path, encoding)
    return filter(None, map(normalise_corpus_line, lines))


def _non_blank(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yields each line that is not blank, after its line number."""
    for number, line in enumerate(lines, 1):
        if (line := line.removeprefix("\ufeff")).strip():
            yield number, line


def _json_field(lines: Iterable[str], field: str, path: Path) -> Iterator[str]:
    """Yields the lines of text in `field` of each JSON record. A null field is skipped."""
    for number, line in _non_blank(lines):
        try:
            record = json.loads(line, strict=False)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise UserError(
                f"{path}, line {number} is not a JSON object: put one object on each line, or give "
                "--mono_format lines if the file is plain text"
            )
        text = record.get(field)
        if isinstance(text, str):
            # A crawler that cuts a text may leave half a surrogate pair, which is no character.
            yield from _SURROGATE.sub("", text).split("\n")
        elif text is not None or field not in record:
            fields = [name for name, value in record.items() if isinstance(value, str)]
            choices = f", with one of {fields[:10]}" if fields else ""
            raise UserError(
                f"{path}, line {number} has no text in the field {field!r}: remove that record, "
                f"or give --mono_format jsonl:FIELD{choices}"
            )


def _numbered_column(lines: Iterable[str], column: str, path: Path) -> Iterator[str]:
    """Yields one column of a TSV file without a header, in which quotation marks are plain text.

    `column` counts from 1. If it is empty, the file must have only one column.
    """
    index = int(column or 1) - 1
    usual_widths = set()
    for number, line in _non_blank(lines):
        fields = line.split("\t")
        # Direct speech may also open in one column and close in another, but it adds no column.
        if not _has_quoted_tab(line, index):
            usual_widths.add(len(fields))
        elif len(fields) not in usual_widths:
            raise UserError(
                f"{path}, line {number} has a tab inside a quoted field: put column names in the "
                "first row, and give --mono_format tsv:NAME"
            )
        if not column and any(map(str.strip, fields[1:])):
            raise UserError(
                f"{path}, line {number} has {len(fields)} columns: say which is the text, as in "
                f"--mono_format tsv:{len(fields)}"
            )
        if index >= len(fields):
            raise UserError(
                f"{path}, line {number} has no column {column}: check --mono_format, and that "
                "tabs separate the columns"
            )
        yield fields[index]


def _has_quoted_tab(line: str, index: int) -> bool:
    """Returns whether a tab between quotation marks would cut or shift the column at `index`."""
    match = _QUOTED_FIELD_WITH_TAB.search(line) if '"' in line else None
    return match is not None and line.count("\t", 0, match.start()) <= index


def _refuse_if_quoted(fields: Iterator[str], path: Path) -> Iterator[str]:
    """Yields a column's `fields`, unless their quotation marks seem to be a spreadsheet's."""
    sample = list(itertools.islice(fields, _SAMPLED_ROWS))
    matches = [_QUOTED_FIELD.fullmatch(field.strip()) for field in sample if '"' in field]
    has_doubled_quotes = any(match and '""' in match[1] for match in matches)
    is_always_quoted = len(matches) == len(sample) >= _MIN_QUOTED_ROWS
    if all(matches) and (has_doubled_quotes or is_always_quoted):
        raise UserError(
            f"{path} has quoted fields, as spreadsheets write them: put column names in its first "
            "row, and give --mono_format tsv:NAME"
        )
    yield from sample
    yield from fields


def _named_column(lines: Iterable[str], column: str, path: Path) -> Iterator[str]:
    """Yields the column headed `column` of a TSV file, whose fields may be quoted.

    This is how spreadsheets and pandas save a table.
    """
    # The csv module's own limit is too low for a field that holds a document.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    reader = csv.reader((line.lstrip("\ufeff") for line in lines), csv.excel_tab, strict=True)
    rows = (fields for fields in reader if any(map(str.strip, fields)))
    by_number = "give --mono_format tsv:COLUMN with the column's number, from 1"
    try:
        names = [normalise(name).lower() for name in next(rows, [])]
        if column.lower() not in names:
            raise UserError(
                f"the first row of {path} has no column {column!r}: make that row a header with "
                f"tabs between its names, or {by_number}"
            )
        index = names.index(column.lower())
        for fields in rows:
            if index >= len(fields):
                raise UserError(f"{path}, line {reader.line_num} has no column {column!r}")
            yield from fields[index].split("\n")
    except csv.Error as error:
        raise UserError(
            f"{path}, line {reader.line_num} is not a valid spreadsheet row ({error}): {by_number}"
        ) from error


def _paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """Yields each paragraph between blank lines, with its lines joined."""
    paragraph = ""
    for line in lines:
        around_break = f"{paragraph[-2:]}\n{line[:1]}"
        if paragraph and line and not _BREAK_IN_A_WORD.fullmatch(around_break):
            paragraph += " "
        paragraph += line
        may_end = len(paragraph) > _LONG_PARAGRAPH and ENDS_SENTENCE.match(line)
        if not line or may_end or len(paragraph) > _MAX_PARAGRAPH:
            yield paragraph
            paragraph = ""
    yield paragraph
