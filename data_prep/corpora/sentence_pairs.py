"""Reads sentence pairs from one file: TMX, XLIFF, or a sheet in CSV or TSV."""

from collections.abc import Sequence
from pathlib import Path

from data_prep.common.errors import UserError
from data_prep.common.lines import UTF8, Encoding, format_suffix
from data_prep.corpora.sheets import read_sheet
from data_prep.corpora.translation_units import read_translation_units

XML_SUFFIXES = (".tmx", ".xlf", ".xliff", ".sdlxliff", ".mqxliff", ".mxliff", ".xml")
_WORKBOOKS = (".xls", ".xlsx", ".ods", ".numbers")


def read_sentence_pairs(
    path: Path, languages: Sequence[str], encoding: Encoding = UTF8
) -> list[tuple[str, str]]:
    """Returns the file's pairs from first to last, each in the order of the two `languages`.

    The texts are not normalised, and may hold line breaks. A pair with an empty side is left out,
    so the list is empty for a sheet that nobody has filled in. A file that does not have both
    languages is refused.

    Args:
        path: The file, whose name gives its format. It may be compressed.
        languages: The two labels, which the file may give as regional codes or as names.
        encoding: The encoding of a sheet. TMX and XLIFF files declare their own.
    """
    if format_suffix(path) in _WORKBOOKS:
        raise UserError(f"{path} is a workbook: save it as CSV in UTF-8, and give that file")
    if format_suffix(path) in XML_SUFFIXES:
        return read_translation_units(path, languages)
    return read_sheet(path, languages, encoding).pairs
