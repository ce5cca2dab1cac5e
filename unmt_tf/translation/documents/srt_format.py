"""SubRip subtitles. Each cue is translated alone, and a sentence keeps its number of lines."""

import functools
import itertools
from collections.abc import Iterator

import regex
import srt

from unmt_tf.translation.documents.base import Malformed, Slot, is_one_sentence, line_at, wrapped
from unmt_tf.translation.markup.spans import Kind, Passage, Span, has_letters, text_of

_ARROW = regex.compile(r"[0-9] *-[ -] *>[^\n]*")
_TAG = regex.compile(r"<[^<>]{0,200}>|\{[^{}]{0,200}\}")
# The parser reads a cue with a faulty time line as more text of the cue before.
_FAULTY_CUE = regex.compile(r"(?m)^(?:[0-9:,. ]{1,30}-+ ?>|[0-9]+:[0-9]+:[0-9]+[,.][0-9]{3})")
_TOO_LONG = regex.compile(r"\s{500}|[0-9]{500}")  # The parser's time grows with their square.


def slots(source: str, to: str) -> Iterator[Slot]:
    if found := _TOO_LONG.search(source, 0, len(source.rstrip())):
        raise Malformed(line_at(source, found.start()), "begins 500 spaces or digits in a row")
    position = 0
    try:
        for cue in srt.parse(source.rstrip()):
            times = _ARROW.search(source, position)
            assert times
            start = source.index(cue.content, times.end())
            position = start + len(cue.content)
            if found := _FAULTY_CUE.search(source, start, position):
                raise _no_cue(source, found.start())
            yield from _sentence_slots(cue.content, start)
    except srt.SRTParseError as error:
        raise _no_cue(source, error.expected_start) from error
    except (OverflowError, srt.TimestampParseError) as error:
        raise _no_cue(source, position) from error


def _no_cue(source: str, offset: int) -> Malformed:
    example = "00:01:02,000 --> 00:01:04,500"
    return Malformed(line_at(source, offset), f"begins no cue: its times must read like {example}")


def _sentence_slots(content: str, start: int) -> Iterator[Slot]:
    lines = content.split("\n")
    groups = [[lines[0]]]
    for before, line in itertools.pairwise(lines):
        previous, words = _TAG.sub("", before).strip(), _TAG.sub("", line).strip()
        is_new_speaker = words.startswith(("-", "–", "—"))
        if previous and words and not is_new_speaker and is_one_sentence(previous, words):
            groups[-1].append(line)
        else:
            groups.append([line])
    for group in groups:
        written = "\n".join(group)
        passage = [Span(Kind.TEXT, " ".join(line.strip() for line in group))]
        if has_letters(passage):
            yield Slot(
                start, start + len(written), [passage], functools.partial(_write, len(group))
            )
        start += len(written) + 1


def _write(lines: int, translation: Passage) -> str:
    return text_of(wrapped(translation, (len(text_of(translation)) + 1) / lines))
