"""WebVTT subtitles. Identifiers, times, settings, notes, styles and regions stay as they are."""

import itertools
from collections.abc import Iterator

import regex

from unmt_tf.translation.documents import html_text
from unmt_tf.translation.documents.base import LanguagePair, MalformedError, Slot, line_number_at
from unmt_tf.translation.documents.subtitles import Cue, Syntax, cue_slots, seconds_of
from unmt_tf.translation.languages import language_tag
from unmt_tf.translation.user_warnings import warn

_SIGNATURE = regex.compile(r"\s*+WEBVTT(?![^ \t\n])")
_BLOCK = regex.compile(r"(?:.++\n?)++")
_TIMES = regex.compile(r"(?m)^.*?-->.*+")
_IS_NOT_A_CUE = regex.compile(r"[\s\ufeff]*+(?:(?:WEBVTT|NOTE|STYLE|REGION)(?![^ \t\n])|\Z)").match
_IS_JSON = regex.compile(r'\s*+(?:\[\s*+)?\{\s*+"').match  # A cue of metadata is for a script.
_LANGUAGE = regex.compile(r"(?m)^Language: *\K[\w-]++$")
_SYNTAX = Syntax(
    markup=regex.compile(r"(?<line_end>\n)|<[/\w][^<>\n]*+>"),
    read=lambda text: [part.span for part in html_text.text_parts(text, text)],
    # An arrow in the text would start a new cue.
    write=lambda source, spans: html_text.write_html(source, "", spans).replace("-->", "--&gt;"),
)


def find_slots(source: str, languages: LanguagePair) -> Iterator[Slot]:
    """Yields the slots for the text of the cues, and for the language if the header names it."""
    if not _SIGNATURE.match(source):
        raise MalformedError(1, "is not `WEBVTT`, which a WebVTT file must start with")
    cues: list[Cue] = []
    skipped = []  # the offsets of blocks that a player ignores
    for block in _BLOCK.finditer(source):
        lines = list(_TIMES.finditer(source, *block.span()))
        if not lines and not _IS_NOT_A_CUE(block[0]):
            skipped.append(block.start())
        for times, following in itertools.zip_longest(lines, lines[1:]):
            end = following.start() if following else block.end()
            if not seconds_of(times[0]):
                skipped.append(times.start())
            elif not _IS_JSON(source, times.end(), end):
                cues.append(Cue(times.end(), end, times[0]))
    if skipped:
        places = f" or {len(skipped) - 1} later places" if skipped[1:] else ""
        line = line_number_at(source, skipped[0])
        warn(f"There is no valid cue at line {line}{places}, so that text is not translated")

    header_end = min([_BLOCK.search(source).end(), *(cue.start for cue in cues[:1])])
    declared, language = _LANGUAGE.search(source, 0, header_end), language_tag(languages.target)
    if declared and language:
        yield Slot.with_text(declared.start(), declared.end(), language)
    yield from cue_slots(source, cues, _SYNTAX)
