"""Normalises text to what a reader sees.

The rules mean the same to `regex` and to RE2, so the SavedModel runs them inside its graph.
"""

import itertools
import re
import unicodedata

import regex

JOINERS = "\u200c\u200d"
_INVISIBLE = (
    "\xad\u034f\u061c\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\u3164\ufdd0-\ufdef\ufeff"
    "\uffa0\ufff9-\ufffc"
)
_SELECTORS = "\u180e\ufe00-\ufe0f\U000e0000-\U000e01ef"  # These choose a glyph's variant.
# After these characters, a joiner or a selector has no visible effect.
_PLAIN = " \\p{Latin}\\p{Cyrillic}\\p{Greek}\u0300-\u036f"

Rules = list[tuple[str, str]]  # patterns and their replacements, which are applied in order

_NEEDLESS_JOINERS: Rules = [
    (f"(^|[{_PLAIN}])[{JOINERS}{_SELECTORS}]+", r"\1"),
    (rf"([\p{{P}}0-9])[{JOINERS}]+", r"\1"),
]
# These are applied before NFC, because an invisible character can part an accent from its letter.
NORMALISE_RULES: Rules = [
    (f"[{_INVISIBLE}]", ""),
    (r"[\p{Z}\p{Cc}]", " "),
    *_NEEDLESS_JOINERS,
    ("  +", " "),
    ("^ | $", ""),
]


def compile_rules(rules: Rules) -> list[tuple[regex.Pattern[str], str]]:
    """Compiles the rules' patterns so that they match as they do in RE2."""
    # RE2's word boundary knows only ASCII.
    return [(regex.compile(old.replace(r"\b", "(?![0-9A-Za-z_])")), new) for old, new in rules]


_NORMALISE = compile_rules(NORMALISE_RULES)
_VISIBLE = compile_rules(
    [
        (f"[{_INVISIBLE}]", ""),
        (r"[\p{Zl}\p{Zp}]|(?![\t\n\r])\p{Cc}", " "),
        (rf"(\s)[{JOINERS}{_SELECTORS}]+", r"\1"),
        *_NEEDLESS_JOINERS,
    ]
)
_LONG_LINE = 500  # With fewer characters, NFC is quick whatever the line holds.
_MANY_MARKS = regex.compile(r"\p{M}{30,}")
_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\(B)")  # as in ECMA-48
_HAS_INVISIBLE = re.compile(f"[{_INVISIBLE}{JOINERS}{_SELECTORS}]").search


def normalise(line: str) -> str:
    """Returns the line in NFC, with single spaces and no control or invisible characters."""
    line = line.strip(" \r\n")
    if not line.isprintable() or "  " in line or _HAS_INVISIBLE(line):  # Most lines skip this.
        for pattern, replacement in _NORMALISE:
            line = pattern.sub(replacement, line)
    return _composed(line)


def normalise_corpus_line(line: str) -> str:
    """Returns `normalise(line)` without terminal codes, such as the colours that grep adds.

    `normalise` alone removes only a code's first character, and leaves text such as "[31m".
    """
    return normalise(_TERMINAL_CODE.sub("", line) if "\x1b" in line else line)


def visible(text: str) -> str:
    """Returns the text in NFC without invisible characters, keeping spaces, tabs and line ends."""
    if not text.isprintable() or _HAS_INVISIBLE(text):
        for pattern, replacement in _VISIBLE:
            text = pattern.sub(replacement, text)
    return _composed(text)


def _composed(text: str) -> str:
    """Returns the text in NFC.

    Python orders combining marks by insertion sort, which takes quadratic time, so long runs of
    them are sorted here first.
    """
    if len(text) > _LONG_LINE:
        text = _MANY_MARKS.sub(lambda marks: _in_canonical_order(marks[0]), text)
    return unicodedata.normalize("NFC", text)


def _in_canonical_order(marks: str) -> str:
    """Returns combining marks decomposed, and sorted as Unicode normalisation sorts them."""
    decomposed = "".join(unicodedata.normalize("NFD", mark) for mark in marks)
    runs = itertools.groupby(decomposed, lambda mark: unicodedata.combining(mark) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)
