"""Keeps the accelerator of a menu label: the marker in "&Open", "_File", "~Edit" or "Wa&ter"."""

from collections.abc import Callable
from typing import NamedTuple

import regex

from unmt_tf.translation.markup.spans import Kind, Passage, Span, text_of

_MARKED_WORD = regex.compile(r"([\p{L}\p{M}'’-]*+)([&_~])(\p{L}[\p{L}\p{M}'’-]*+)")
_FULL_STOP = regex.compile(r"(?<!\.)\.(?:\s|$)")
_FIRST_LETTER = regex.compile(r"\p{L}")
_MAX_LABEL_SPANS = 20


class Accelerator(NamedTuple):
    """A marker, and the letter whose key it names."""

    marker: str
    letter: str

    def put_into(self, translation: Passage) -> list[Span]:
        """Returns the translation with the marker before the same letter, or else the first."""
        spans = list(translation)
        same = regex.escape(self.letter)
        for pattern in (rf"(?i)\b{same}", f"(?i){same}", r"\p{L}", r"\S"):
            for index, span in enumerate(spans):
                is_prose = span.kind in (Kind.TEXT, Kind.TERM)
                if is_prose and (found := regex.search(pattern, span.text)):
                    text = span.text[: found.start()] + self.marker + span.text[found.start() :]
                    spans[index] = span._replace(text=text)
                    return spans
        return spans


def without_accelerator(
    run: Passage, is_known: Callable[[str], bool]
) -> tuple[Passage, Accelerator | None]:
    """Returns a text run with its marked word as prose, and the accelerator that it had, if any.

    The finder has protected the marked word. It stays protected if the run has several such words,
    or if it is more likely a name, such as "AT&T" or "file_name". `is_known` tests a word.
    """
    marked = [
        (index, word)
        for index, span in enumerate(run)
        if span.kind is Kind.PROTECTED and not span.is_markup
        if (word := _MARKED_WORD.fullmatch(span.text)) and _is_accelerator(word, run, is_known)
    ]
    if len(marked) != 1:
        return run, None
    [(index, word)] = marked
    before, marker, after = word.groups()
    spans = [*run[:index], Span(Kind.TEXT, before + after), *run[index + 1 :]]
    return spans, Accelerator(marker, after[0])


def _is_accelerator(word: regex.Match[str], run: Passage, is_known: Callable[[str], bool]) -> bool:
    before, marker, after = word.groups()
    if marker != "&" and not _is_label(run):  # In a sentence, "_name" and "~name" are from code.
        return False
    if not before:
        return after.istitle() or is_known(after)
    is_two_words = all(len(part) > 1 and is_known(part) for part in (before, after))
    parts = (before + after).split("-")
    is_cased_as_word = all(part.islower() or part.istitle() for part in parts)
    if marker == "&":  # No name has "&" before a lower-case letter, so the word may be unknown.
        return is_cased_as_word
    return is_cased_as_word and all(map(is_known, parts)) and not is_two_words


def _is_label(run: Passage) -> bool:
    """Returns whether the run is short, begins with a capital and has no full stop."""
    if len(run) > _MAX_LABEL_SPANS:
        return False
    text = text_of(span for span in run if span.kind in (Kind.TEXT, Kind.PROTECTED, Kind.TERM))
    first = _FIRST_LETTER.search(text)
    return bool(first) and not first[0].islower() and not _FULL_STOP.search(text)
