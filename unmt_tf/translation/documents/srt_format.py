"""SubRip subtitles. Each cue is translated alone, and a sentence keeps its number of lines."""

import functools
import itertools
from collections.abc import Iterator

import regex
import srt

from unmt_tf.translation.documents.base import (
    MalformedError,
    Slot,
    line_number_at,
    sentence_continues,
    wrap_lines,
)
from unmt_tf.translation.markup.spans import Kind, Passage, Span, has_letters, text_of

_ARROW = regex.compile(r"[0-9] *-[ -] *>[^\n]*")
_TAG = regex.compile(r"<[^<>]{0,200}>|\{[^{}]{0,200}\}")
# This finds a malformed line of times, which the parser would read as text of the previous cue.
_INVALID_TIMES = regex.compile(r"(?m)^(?:[0-9:,. ]{1,30}-+ ?>|[0-9]+:[0-9]+:[0-9]+[,.][0-9]{3})")
_LONG_RUN = regex.compile(r"\s{500}|[0-9]{500}")  # Such runs take the parser quadratic time.


def find_slots(source: str, to: str) -> Iterator[Slot]:
    """Yields the slots for the text of each cue. Numbers and times get none."""
    if found := _LONG_RUN.search(source, 0, len(source.rstrip())):
        raise MalformedError(
            line_number_at(source, found.start()), "has 500 spaces or digits in a row"
        )
    position = 0
    try:
        for cue in srt.parse(source.rstrip()):
            times = _ARROW.search(source, position)
            assert times
            start = source.index(cue.content, times.end())
            position = start + len(cue.content)
            if found := _INVALID_TIMES.search(source, start, position):
                raise _invalid_cue_error(source, found.start())
            yield from _sentence_slots(cue.content, start)
    except srt.SRTParseError as error:
        raise _invalid_cue_error(source, error.expected_start) from error
    except (OverflowError, srt.TimestampParseError) as error:
        raise _invalid_cue_error(source, position) from error


def _invalid_cue_error(source: str, offset: int) -> MalformedError:
    example = "00:01:02,000 --> 00:01:04,500"
    problem = f"does not start a valid cue: write its times like {example}"
    return MalformedError(line_number_at(source, offset), problem)


def _sentence_slots(content: str, start: int) -> Iterator[Slot]:
    """Yields a slot for each group of a cue's lines that a sentence runs across.

    `content` is the cue's text, and `start` is its offset in the document.
    """
    lines = content.split("\n")
    groups = [[lines[0]]]
    for before, line in itertools.pairwise(lines):
        previous, words = _TAG.sub("", before).strip(), _TAG.sub("", line).strip()
        is_new_speaker = words.startswith(("-", "–", "—"))
        if previous and words and not is_new_speaker and sentence_continues(previous, words):
            groups[-1].append(line)
        else:
            groups.append([line])
    for group in groups:
        written = "\n".join(group)
        passage = [Span(Kind.TEXT, " ".join(line.strip() for line in group))]
        if has_letters(passage):
            write = functools.partial(_write, len(group))
            yield Slot(start, start + len(written), [passage], write)
        start += len(written) + 1


def _write(line_count: int, translation: Passage) -> str:
    """Returns the translation, divided into as many lines as its source had."""
    width = (len(text_of(translation)) + 1) / line_count
    return text_of(wrap_lines(translation, width))
