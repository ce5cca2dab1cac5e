"""Signs that a file read as plain lines is something else. They warn, and change no reading."""

import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from data_prep.cleaning.findings import Finding, Kind, shown_name
from data_prep.common.lines import Encoding, raw_lines
from data_prep.corpora.formats import ENDS_SENTENCE

_SAMPLED_LINES, _SAMPLED_CHARACTERS = 500, 500  # of a file, and of a line
_FEWEST_LINES = 5


class _Look(NamedTuple):
    kind: Kind
    pattern: str
    share: float  # of the lines, above which the file has that look
    description: str
    remedy: str  # L stands for the language


# The first that fits is named.
_LOOKS = [
    _Look("json", r'^\s*\{\s*"', 0.5, "JSON", "give --mono_format L=jsonl"),
    _Look(
        "numbered", r"^\s*\d[\d.:]*\t[^\t]+$", 0.5, "numbered lines", "give --mono_format L=tsv:2"
    ),
    _Look("columns", r"\S *\t\s*\S", 0.5, "columns", "give --mono_format L=tsv:COLUMN"),
    _Look("numbered", r"^\s*\d[\d.:]*[),;|]?[ ,;|]", 0.8, "numbered lines", "remove the numbers"),
    _Look("subwords", r"\S@@ ", 0.1, "subword marks (@@)", "undo them: sed 's/@@ //g'"),
    _Look("subwords", r"(^| )▁\S", 0.5, "subword marks (▁)", "undo them: spm_decode"),
    _Look(
        "tokenized", r"\w [.,]( (?!\.)|$)", 0.4, "tokenized text", "undo it: sacremoses detokenize"
    ),
    _Look("markup", r"</[a-zA-Z]\w*>", 0.3, "HTML or XML tags", "give the text without them"),
]
_WRAPPED = _Look("wrapped", "", 0.3, "wrapped paragraphs", "give --mono_format L=wrapped")
_WIDTHS = range(20, 133)  # at which text is wrapped
_FULL_LINE = 0.75  # of the width
_INNER_SENTENCE_END = re.compile(r"[.!?;:।؟][\"'”’»«]? \S|[。！？]\w")
_MIN_INNER_ENDS = 0.05  # share of the lines; text with no punctuation gives no sign


def find_looks(files: Sequence[Path], language: str, encoding: Encoding) -> Iterator[Finding]:
    names: dict[_Look, list[str]] = {}
    for path in files:
        if look := _look_of(_sample(path, encoding)):
            names.setdefault(look, []).append(shown_name(path))
    for look, (first, *others) in names.items():
        subject = f"{first} and {len(others):,} more files seem" if others else f"{first} seems"
        remedy = look.remedy.replace("L=", f"{language}=")
        message = (
            f"{language}: {subject} to hold {look.description}, which will train badly: {remedy} "
            f"(--mono_format {language}=lines takes the lines as they are)"
        )
        yield Finding(look.kind, "warning", message, language, 1 + len(others), first)


def _sample(path: Path, encoding: Encoding) -> list[str]:
    lines = (line[:_SAMPLED_CHARACTERS].rstrip() for line in raw_lines(path, encoding))
    return [line.lstrip("\ufeff") for line in itertools.islice(filter(None, lines), _SAMPLED_LINES)]


def _look_of(lines: list[str]) -> _Look | None:
    if len(lines) < _FEWEST_LINES:
        return None
    for look in _LOOKS:
        if sum(map(bool, map(re.compile(look.pattern).search, lines))) > look.share * len(lines):
            return look
    return _WRAPPED if _is_wrapped(lines) else None


def _is_wrapped(lines: list[str]) -> bool:
    """Many lines break off near one width, and sentences end inside lines."""
    width = sorted(map(len, lines))[int(0.95 * len(lines))]
    if width not in _WIDTHS:
        return False
    broken = sum(
        len(line) >= _FULL_LINE * width and not ENDS_SENTENCE.match(line) for line in lines
    )
    inner_ends = sum(map(bool, map(_INNER_SENTENCE_END.search, lines)))
    return broken > _WRAPPED.share * len(lines) and inner_ends > _MIN_INNER_ENDS * len(lines)
