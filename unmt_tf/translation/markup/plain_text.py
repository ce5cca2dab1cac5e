"""Lines of plain text as passages, one for each."""

import logging
from collections.abc import Iterable, Iterator

import regex

from data_prep.common.errors import UserError
from data_prep.common.normalization import visible
from unmt_tf.translation.markup.spans import Kind, Passage, Span

_SURROGATE = regex.compile(r"\p{Cs}")
_UNUSUAL_SPACE = regex.compile(r"[^\S \t]")
_FENCE = regex.compile(r"\ufeff?\s*+(`{3,}+)([^`]*+)").fullmatch
log = logging.getLogger(__name__)


def refuse_surrogates(text: str, place: str) -> None:
    if found := _SURROGATE.search(text):
        raise UserError(
            f"{place} holds the lone surrogate U+{ord(found[0]):04X}, which is no character: "
            "decode the text in its own encoding, or with errors replaced"
        )


def line_passage(line: str) -> Passage:
    """Tabs and indentation stay. A blank line becomes an empty one."""
    text = _UNUSUAL_SPACE.sub(" ", visible(line)).rstrip(" ")
    return [Span(Kind.TEXT, text)] if text.strip() else []


def text_passages(lines: Iterable[str]) -> Iterator[Passage]:
    """The lines of one text, in which a block between two lines of backticks is code."""
    if isinstance(lines, str):
        raise TypeError("give a list of lines, not one string")
    fence, opened_at = "", 0
    for number, line in enumerate(lines, 1):
        refuse_surrogates(line, f"line {number}")
        found = _FENCE(line)
        if fence or found:
            code = line.removeprefix("\ufeff").rstrip("\r\n").replace("\n", " ")
            yield [Span(Kind.BREAK, code)]
        else:
            yield line_passage(line)
        if found and not fence:
            fence, opened_at = found[1], number
        elif found and found[1].startswith(fence) and not found[2].strip():
            fence = ""
    if fence:
        log.warning("The code block of line %d never ends, so the rest is untranslated", opened_at)
