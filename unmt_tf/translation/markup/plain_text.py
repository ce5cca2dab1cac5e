"""Turns each line of plain text into a passage."""

from collections.abc import Iterable, Iterator

import regex

from data_prep.common.errors import UserError
from data_prep.common.normalization import visible
from unmt_tf.translation.markup.invisible import cleaned_line
from unmt_tf.translation.markup.spans import Kind, Passage, Span
from unmt_tf.translation.user_warnings import warn

_SURROGATE = regex.compile(r"\p{Cs}")
_FENCE = regex.compile(r"\ufeff?\s*+(`{3,}+)([^`]*+)").fullmatch


def refuse_surrogates(text: str, place: str) -> None:
    """Refuses text with a lone surrogate, which cannot be encoded. `place` names the text."""
    if match := _SURROGATE.search(text):
        raise UserError(
            f"{place} holds the lone surrogate U+{ord(match[0]):04X}, which is not a character: "
            "decode the text with the right encoding, or with errors='replace'"
        )


def line_passage(line: str) -> Passage:
    """Returns a line as a passage, keeping its tabs and indentation. A blank line has no spans."""
    return [Span(Kind.TEXT, cleaned_line(line))] if visible(line).strip() else []


def text_passages(lines: Iterable[str]) -> Iterator[Passage]:
    """Yields a passage for each line of one text. Code between fences of backticks is kept."""
    if isinstance(lines, str):
        raise TypeError("give a list of lines, not one string")
    fence, opened_at = "", 0
    for number, line in enumerate(lines, 1):
        refuse_surrogates(line, f"line {number}")
        match = _FENCE(line)
        if fence or match:
            code = line.removeprefix("\ufeff").rstrip("\r\n").replace("\n", " ")
            yield [Span(Kind.BREAK, code)]
        else:
            yield line_passage(line)
        if match and not fence:
            fence, opened_at = match[1], number
        elif match and match[1].startswith(fence) and not match[2].strip():
            fence = ""
    if fence:
        warn(f"The code block at line {opened_at} is never closed, so the rest is not translated")
