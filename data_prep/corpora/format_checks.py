"""Recognises files whose text would be read as plain sentences, but is something else.

Such a file would train badly, so it is refused until the user mends it or gives its format.
These checks never choose a format themselves.
"""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from data_prep.cleaning.findings import Finding, Kind, printable_name
from data_prep.common.errors import UserError
from data_prep.common.lines import Encoding, raw_lines
from data_prep.corpora.formats import (
    ENDS_SENTENCE,
    LINES,
    MAX_RECORD_CHARACTERS,
    PLAIN,
    Format,
    read_text,
)

_SAMPLED_LINES = 500  # The checks read only the start of each file.
_SAMPLED_CHARACTERS = 500  # They also read only the start of each line.


class _Symptom(NamedTuple):
    """A sign that a file is not plain text."""

    kind: Kind
    description: str
    remedy: str  # "L=" stands for the language's label.
    pattern: str = ""
    # The file has the symptom if more than this share of its lines match. A lower share would
    # catch more files, and refuse more that are fine.
    share: float = 0.5
    min_lines: int = 5  # A shorter file may match by chance.


# A file is reported for the first symptom that it has. These show that it has another format.
_FORMAT_SYMPTOMS = [
    _Symptom("json", "JSON", "give --mono_format L=jsonl", r'^\s*\{\s*"[^"]*"\s*:', min_lines=1),
    _Symptom("json", "JSON", "convert it to JSON Lines", r'^\s*(\[\s*\{\s*)?"[^"]*": ?["\[{\d]'),
    _Symptom("numbered", "numbered lines", "give --mono_format L=tsv:2", r"^\s*\d[\d.:]*\t[^\t]+$"),
    _Symptom("columns", "columns", "give --mono_format L=tsv:COLUMN", r"\S *\t\s*\S"),
]
# These are faults of the text itself, whatever format holds it.
_TEXT_SYMPTOMS = [
    _Symptom(
        "numbered", "numbered lines", "remove the numbers", r"^\s*\d[\d.:]*[),;|]?[ ,;|]", 0.8
    ),
    _Symptom("subwords", "subword marks (@@)", "remove them with sed 's/@@ //g'", r"\S@@ ", 0.1),
    _Symptom("subwords", "subword marks (▁)", "remove them with spm_decode", r"(^| )▁\S"),
    _Symptom(
        "tokenized", "tokenized text", "run sacremoses detokenize on it", r"\w [.,]( (?!\.)|$)", 0.4
    ),
    _Symptom("markup", "HTML or XML tags", "remove the tags", r"</[a-zA-Z]\w*>", 0.3),
]
_WRAPPED = _Symptom("wrapped", "wrapped paragraphs", "give --mono_format L=wrapped", share=0.3)
_WRAP_WIDTHS = range(20, 133)  # The numbers of characters at which text is usually wrapped.
_FULL_LINE = 0.75  # A line that fills this share of the width may have been wrapped.
_INNER_SENTENCE_END = re.compile(r"[.!?;:।؟][\"'”’»«]? \S|[。！？]\w")
# Wrapped prose has a sentence end inside at least this share of its lines. Text that has one
# sentence a line, but no punctuation, does not.
_MIN_INNER_ENDS = 0.05


def find_wrong_formats(
    files: Sequence[tuple[Path, Format]], language: str, encoding: Encoding
) -> Iterator[Finding]:
    """Yields an error for each symptom that any of `files` has, with the option that fixes it.

    Each file comes with the format that it is read in. `language` is their label.
    """
    names_by_fault: dict[tuple[_Symptom, bool], list[str]] = {}
    for path, file_format in files:
        if symptom := _symptom_of_file(path, file_format, encoding):
            fault = symptom, file_format == PLAIN
            names_by_fault.setdefault(fault, []).append(printable_name(path))
    for (symptom, is_plain), (first, *others) in names_by_fault.items():
        subject = f"{first} and {len(others):,} more files seem" if others else f"{first} seems"
        remedy = symptom.remedy.replace("L=", f"{language}=")
        keep = "give" if is_plain else "save the text as plain lines, and give"
        message = (
            f"{language}: {subject} to hold {symptom.description}, which would train badly: "
            f"{remedy} (or {keep} --mono_format {language}=lines to use the lines as they are)"
        )
        yield Finding(symptom.kind, "error", message, language, 1 + len(others), first)


def refuse_faulty_parallel_text(lines: Iterable[str], language: str) -> None:
    """Raises a `UserError` if one `language` of --parallel has tags, subword marks or the like."""
    if symptom := _first_symptom(_sample(lines), _TEXT_SYMPTOMS):
        raise UserError(
            f"the {language} text of --parallel seems to hold {symptom.description}, which would "
            f"train badly: {symptom.remedy} (or, if your --mono text is like that too, give "
            f"--mono_format {language}=lines)"
        )


def _symptom_of_file(path: Path, file_format: Format, encoding: Encoding) -> _Symptom | None:
    if file_format == LINES:
        return None
    if file_format != PLAIN:
        return _first_symptom(_sample(read_text(path, file_format, encoding)), _TEXT_SYMPTOMS)
    lines = _sample(raw_lines(path, encoding, max_length=MAX_RECORD_CHARACTERS))
    if symptom := _first_symptom(lines, _FORMAT_SYMPTOMS + _TEXT_SYMPTOMS):
        return symptom
    return _WRAPPED if len(lines) >= _WRAPPED.min_lines and _is_wrapped(lines) else None


def _sample(lines: Iterable[str]) -> list[str]:
    """Returns the start of the first non-blank lines, with their tabs intact."""
    starts = (line[:_SAMPLED_CHARACTERS].lstrip("\ufeff").rstrip() for line in lines)
    return list(itertools.islice(filter(None, starts), _SAMPLED_LINES))


def _first_symptom(lines: list[str], symptoms: Sequence[_Symptom]) -> _Symptom | None:
    for symptom in symptoms:
        matches = sum(bool(re.search(symptom.pattern, line)) for line in lines)
        if len(lines) >= symptom.min_lines and matches > symptom.share * len(lines):
            return symptom
    return None


def _is_wrapped(lines: list[str]) -> bool:
    """Returns whether many lines stop in mid-sentence near one width, as wrapped prose does."""
    width = sorted(map(len, lines))[int(0.95 * len(lines))]
    if width not in _WRAP_WIDTHS:
        return False
    broken = sum(
        len(line) >= _FULL_LINE * width and not ENDS_SENTENCE.match(line) for line in lines
    )
    inner_ends = sum(bool(_INNER_SENTENCE_END.search(line)) for line in lines)
    return broken > _WRAPPED.share * len(lines) and inner_ends > _MIN_INNER_ENDS * len(lines)
