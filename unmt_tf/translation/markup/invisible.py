"""Separates the invisible characters that have a purpose from those that are left by pasting."""

import regex

from data_prep.common.normalization import visible

DIRECTION_MARKS = "\u061c\u200e\u200f"
DIRECTION_OPENERS = "\u202a\u202b\u202d\u202e\u2066-\u2068"  # embeddings, overrides and isolates
DIRECTION_CLOSERS = "\u202c\u2069"
DIRECTIONS = DIRECTION_MARKS + DIRECTION_OPENERS + DIRECTION_CLOSERS
# This follows an escape character: a colour, the character set that `tput` resets, or a hyperlink.
TERMINAL_CODE = r"(?:\[[0-9;:?]{0,40}[A-Za-z]|\(B|\][^\x00-\x1f]{0,2000}+(?:\x07|\x1b\\))"

_PURPOSEFUL = regex.compile(rf"([{DIRECTIONS}]++|\x1b{TERMINAL_CODE})")
# A special space has a purpose beside a number, a symbol or an initial, before punctuation, after
# an opening mark, and in indentation. This matches the others.
_STRAY_SPACE = regex.compile(
    r"(?<=(?:[\p{L}\p{M}]{2}\.|[\p{L}\p{M}])[,;:!?\"“”\p{Pe}]{0,3} ?)[^\S \t]{1,2}"
    r"(?= ?[\p{L}\p{Ps}\"“„])|[\r\n]"
)
_FINAL_SPACES = regex.compile(r"(?r)\p{Zs}*+")


def cleaned(text: str) -> str:
    """Returns the text as `visible` does, but with its direction marks and terminal codes."""
    if text.isprintable():  # It has neither.
        return visible(text)
    parts = _PURPOSEFUL.split(text)
    parts[::2] = map(visible, parts[::2])
    return "".join(parts)


def cleaned_line(line: str) -> str:
    """Returns a `cleaned` line of plain text, with ordinary spaces between ordinary words."""
    text = cleaned(line)
    if text.isprintable():  # Of all spaces, only the ordinary one is printable.
        return text.rstrip(" ")
    text = _STRAY_SPACE.sub(" ", text)
    return text[: _FINAL_SPACES.match(text).start()]
