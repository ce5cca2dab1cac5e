"""Reads a list of words or phrases and their translations: a glossary or a dictionary.

The two columns are found by their header, among any other columns. A file with no header has two
columns, source and target. Whatever could be read in two ways is refused with the cause.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from data_prep.common.errors import UserError
from data_prep.common.lines import ONLY_UTF8, Encoding, format_suffix
from data_prep.corpora.language_headings import Closeness, LanguageHeadings
from data_prep.corpora.word_list_rows import HEADER_ROWS, SPACE, TAB, WordListRow, read_rows

# Headings that give a column's role, and not its language.
_SOURCE_HEADINGS = ("source", "source term", "source text", "src", "term", "word")
_TARGET_HEADINGS = ("target", "target term", "target text", "tgt", "translation")
_NOTE_HEADINGS = (
    *("comment", "comments", "note", "notes", "remark", "remarks"),
    *("context", "definition", "description", "explanation"),
)
_NUMBERING_HEADINGS = ("id", "no")  # These are also the codes of Indonesian and Norwegian.


class WordPair(NamedTuple):
    """A term, its translation, and the line of the file that gives them."""

    source: str
    target: str  # This is empty for a term that stands alone.
    line: int


class WordPairs(NamedTuple):
    """The entries of a file, in order. A term with several translations has an entry for each."""

    pairs: list[WordPair]
    columns: tuple[str, str] | None  # the languages of source and target, if a header names them


class Columns(NamedTuple):
    """Where a file has its terms."""

    source: int
    target: int
    header: WordListRow | None = None
    languages: tuple[str, str] | None = None
    other_languages: Sequence[int] = ()


def read_translations(
    path: Path, languages: Sequence[str], encoding: Encoding = ONLY_UTF8
) -> list[tuple[str, str]]:
    """Returns a dictionary's entries, each in the order of the two `languages`.

    The columns are taken to be in that order, unless a header names their languages.
    """
    pairs, columns = read_word_pairs(path, languages, encoding)
    entries = [(pair.source, pair.target) for pair in pairs if pair.target]
    if not entries:
        raise UserError(f"{path} has no translations: write one beside each word")
    is_reversed = columns is not None and columns[0] != languages[0]
    return [(second, first) for first, second in entries] if is_reversed else entries


def read_word_pairs(
    path: Path, languages: Sequence[str], encoding: Encoding = ONLY_UTF8, is_glossary: bool = False
) -> WordPairs:
    """Reads `source target` lines, TSV, or a file named .csv. Phrases need TSV or CSV.

    Args:
        path: The file, which may be compressed.
        languages: The two labels whose columns a header may name.
        encoding: The encoding of this file.
        is_glossary: Whether a term alone on its line has a meaning. If so, a line such as
            "Peter Stein" may be one term, whereas in a dictionary it is always a pair.
    """
    finder = ColumnFinder(path, languages)
    rows, delimiter = read_rows(path, encoding, finder.is_header)
    if not rows:
        raise UserError(f"{path} holds no words")
    if delimiter == TAB and not is_glossary and format_suffix(path) not in (".csv", ".tsv"):
        rows = [_split_at_space(row) for row in rows]
    if delimiter == SPACE:
        _refuse_comments(path, rows)
    columns = finder.find(rows, delimiter)
    if columns.header:
        rows = below_header(path, rows, columns.header, delimiter)
    if delimiter == SPACE:
        _refuse_phrases(path, rows, is_glossary, has_header=columns.header is not None)
    pairs = list(_pairs(path, rows, columns))
    if not pairs:
        raise UserError(f"{path} holds no words")
    _refuse_numbering(path, rows, columns, languages)
    return WordPairs(pairs, columns.languages)


class ColumnFinder:
    """Finds the source and target columns of one file."""

    def __init__(self, path: Path, languages: Sequence[str]) -> None:
        self._path, self._languages = path, languages
        self._headings = LanguageHeadings(languages)

    def is_header(self, cells: Sequence[str]) -> bool:
        """Returns whether the cells name both languages, or a source and a target."""
        roles = [_with_heading(cells, names) for names in (_SOURCE_HEADINGS, _TARGET_HEADINGS)]
        return all(roles) or self._names_both_languages(cells)

    def find(self, rows: Sequence[WordListRow], delimiter: str) -> Columns:
        """Returns the columns that the header names, or else the file's only two."""
        wide_rows = [row for row in rows[:HEADER_ROWS] if len(row.filled_columns) > 1]
        if wide_rows and not self.is_header(wide_rows[0].cells):
            self._headings.learn_language_of(wide_rows[0].cells)
        for row in wide_rows:
            if self._names_both_languages(row.cells):
                columns = self._by_languages(row)
                self._refuse_entries_above(rows, row, columns)
                return columns
        if wide_rows and (by_roles := self._by_roles(wide_rows[0])):
            return by_roles
        if wide_rows:
            self._refuse_incomplete_header(wide_rows[0])
        return Columns(0, 1) if delimiter == SPACE else self._without_header(rows)

    def _candidates(self, cells: Sequence[str], label: str, at_least: Closeness) -> list[int]:
        """Returns the columns whose headings name that language most directly."""
        closeness = [self._headings.closeness(cell, label) for cell in cells]
        best = max([*closeness, at_least])
        return [column for column, value in enumerate(closeness) if value == best]

    def _names_both_languages(self, cells: Sequence[str]) -> bool:
        found = [self._candidates(cells, label, Closeness.MENTIONED) for label in self._languages]
        return all(found) and len({column for columns in found for column in columns}) > 1

    def _by_languages(self, header: WordListRow) -> Columns:
        label_of: dict[int, str] = {}
        for label in self._languages:
            candidates = self._candidates(header.cells, label, Closeness.MENTIONED)
            label_of[self._only_one(header, candidates, label)] = label
        source, target = sorted(label_of)
        return self._with_languages(header, source, target, (label_of[source], label_of[target]))

    def _by_roles(self, header: WordListRow) -> Columns | None:
        """Reads a header such as `source,target` or `Term,English`. Returns None for any other."""
        sources = _with_heading(header.cells, _SOURCE_HEADINGS)
        targets = _with_heading(header.cells, _TARGET_HEADINGS)
        if sources and targets:
            source = self._only_one(header, sources, "the source")
            return Columns(source, self._only_one(header, targets, "the target"), header)
        if len(sources + targets) != 1:
            return None
        for label, other_label in zip(self._languages, reversed(self._languages), strict=True):
            if candidates := self._candidates(header.cells, label, Closeness.VARIANT):
                column = self._only_one(header, candidates, label)
                if sources:
                    return self._with_languages(header, sources[0], column, (other_label, label))
                return self._with_languages(header, column, targets[0], (label, other_label))
        return None

    def _with_languages(
        self, header: WordListRow, source: int, target: int, languages: tuple[str, str]
    ) -> Columns:
        others = [
            column
            for column, heading in enumerate(header.cells)
            if column not in (source, target)
            and heading.casefold() not in _NUMBERING_HEADINGS
            and self._headings.is_language(heading)
        ]
        return Columns(source, target, header, languages, others)

    def _only_one(self, header: WordListRow, columns: Sequence[int], meaning: str) -> int:
        if len(columns) > 1:
            headings = " and ".join(repr(header.cells[column]) for column in columns)
            raise UserError(
                f"{self._path}, line {header.line} has several columns for {meaning} "
                f"({headings}): remove or rename all but one"
            )
        return columns[0]

    def _refuse_entries_above(
        self, rows: Sequence[WordListRow], header: WordListRow, columns: Columns
    ) -> None:
        for row in rows:
            if row.line < header.line and row.cell(columns.source) and row.cell(columns.target):
                raise UserError(
                    f"{self._path}, line {header.line} looks like a header, but line {row.line} "
                    "looks like an entry: put the header first"
                )

    def _refuse_incomplete_header(self, row: WordListRow) -> None:
        """Refuses a first row that seems to be a header, but does not name both columns."""
        missing = [
            label
            for label in self._languages
            if not self._candidates(row.cells, label, Closeness.VARIANT)
        ]
        named_languages = {
            cell.casefold() for cell in row.cells if self._headings.is_language(cell)
        }
        has_role = _with_heading(row.cells, _SOURCE_HEADINGS + _TARGET_HEADINGS + _NOTE_HEADINGS)
        if len(missing) < len(self._languages) or len(named_languages) > 1 or has_role:
            raise UserError(
                f"{self._path}, line {row.line} looks like a header, but has no column for "
                f"{' or '.join(missing or self._languages)}: {header_advice(self._languages)}"
            )

    def _without_header(self, rows: Sequence[WordListRow]) -> Columns:
        """Returns the two columns in use. A spreadsheet may have empty columns around them."""
        source = min(row.filled_columns[0] for row in rows)
        for row in rows:
            if row.filled_columns[-1] > source + 1:
                raise UserError(
                    f"{self._path}, line {row.line} has more than two columns, and no header says "
                    f"which to use: {header_advice(self._languages)}. "
                    "Give each further translation a line of its own"
                )
        return Columns(source, source + 1)


def _with_heading(cells: Sequence[str], headings: Sequence[str]) -> list[int]:
    """Returns the columns whose cell is one of `headings`, in any case."""
    folded = (cell.casefold().replace("_", " ") for cell in cells)
    return [column for column, cell in enumerate(folded) if cell in headings]


def header_advice(languages: Sequence[str]) -> str:
    """Returns the end of an error message that asks for a header."""
    return f"begin the file with a line that names the columns, such as {' and '.join(languages)}"


def _split_at_space(row: WordListRow) -> WordListRow:
    """Reads two words with no tab as a pair, since MUSE's lists mix tabs and spaces."""
    words = row.cells[0].split()
    is_pair = len(row.cells) == 1 and len(words) == 2 and not _is_comment(words)
    return WordListRow(row.line, words) if is_pair else row


def _is_comment(words: Sequence[str]) -> bool:
    """Returns whether a line's words are a mark such as "#" or "//", and then some text."""
    return len(set(words)) > 1 and not words[0].strip("#/")


def _refuse_comments(path: Path, rows: Sequence[WordListRow]) -> None:
    """Refuses a comment among lines without tabs, where its mark would be read as a term."""
    for line, words in rows:
        if _is_comment(words):
            raise UserError(
                f"{path}, line {line} could be a comment or a translation of {words[0]!r}: "
                "remove the line, or put a tab before each translation"
            )


def below_header(
    path: Path, rows: Sequence[WordListRow], header: WordListRow, delimiter: str
) -> list[WordListRow]:
    """Returns the rows of entries. Files that were joined may repeat their header."""
    entries = [row for row in rows if row.line > header.line and row.cells != header.cells]
    for row in entries:
        if sorted(row.cells) == sorted(header.cells):
            raise UserError(
                f"{path}, line {row.line} is a second header in another order: "
                "give all rows the same order of columns"
            )
        if delimiter not in (TAB, SPACE) and row.filled_columns[-1] >= len(header.cells):
            raise UserError(
                f"{path}, line {row.line} has more columns than the header: name each column, "
                f"and put quotation marks around a cell that holds {delimiter!r}"
            )
    return entries


def _refuse_phrases(
    path: Path, rows: Sequence[WordListRow], is_glossary: bool, has_header: bool
) -> None:
    """Refuses lines without a tab in which it is unclear where the translation begins.

    A name ends in a word with a capital or a digit, as "van Gogh" does. Below a header, which says
    that the lines are pairs, two words are only taken for a name if both have one.
    """
    for line, words in rows:
        if len(words) > 2:
            raise UserError(
                f"{path}, line {line} has {len(words)} words: put a tab before each translation, "
                "or name the file .tsv if it only lists terms to keep"
            )
        may_be_name = all(map(_may_be_part_of_name, words if has_header else words[1:]))
        if is_glossary and len(set(words)) == 2 and may_be_name:
            raise UserError(
                f"{path}, line {line} could be the name {' '.join(words)!r} or a word and its "
                "translation: put a tab before each translation, "
                "or name the file .tsv if it only lists terms to keep"
            )


def _may_be_part_of_name(word: str) -> bool:
    return any(character.isupper() or character.isdigit() for character in word)


def _pairs(path: Path, rows: Sequence[WordListRow], columns: Columns) -> Iterator[WordPair]:
    for row in rows:
        source, target = row.cell(columns.source), row.cell(columns.target)
        if source and target:
            yield WordPair(source, target, row.line)
        elif any(row.cell(column) for column in columns.other_languages):
            continue  # The term is translated into a third language, so it is not one to keep.
        elif source or (target and columns.languages):
            yield WordPair(source or target, "", row.line)
        elif target:
            raise UserError(
                f"{path}, line {row.line} has nothing in column {columns.source + 1} beside "
                f"{target!r}: fill it in, or repeat the term to keep it as it is"
            )


def _refuse_numbering(
    path: Path, rows: Sequence[WordListRow], columns: Columns, languages: Sequence[str]
) -> None:
    """Refuses a column of row numbers or counts, unless its heading plainly names a language."""
    for column in (columns.source, columns.target):
        if columns.header and columns.header.cell(column).casefold() not in _NUMBERING_HEADINGS:
            continue
        cells = [row.cell(column) for row in rows if row.cell(column)]
        if len(cells) > 1 and all(map(str.isdigit, cells)):
            raise UserError(
                f"{path} has only numbers in column {column + 1}, where words are expected: "
                f"{header_advice(languages)}"
            )
