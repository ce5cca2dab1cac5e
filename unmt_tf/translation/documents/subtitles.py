"""Translates the cues of a subtitle file, for SRT and WebVTT.

A cue's text is cut into fragments at its line ends, and at tags that are not a pair within a line.
The fragments of one sentence are translated together, even across cues, and each gets a share of
the translation. Everything between two fragments stays where it is.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import regex

from unmt_tf.translation.documents import text_lines
from unmt_tf.translation.documents.base import Slot
from unmt_tf.translation.markup.spans import (
    Kind,
    Passage,
    Span,
    has_letters,
    merged_text,
    paired,
    text_of,
)

# A sentence runs on into the next cue only within these limits. Larger ones would join more
# sentences with pauses in them, but also more titles and lines of songs.
_MAX_PAUSE_SECONDS = 2
_MAX_CUES = 6
_TIME = r"(-?)(?:([0-9]{1,9})[:.,])?([0-9]{1,2})[:.,]([0-9]{1,2})"
_TIMES = regex.compile(rf"[\s\ufeff]*+{_TIME}[.,:][0-9]++ *-[ -] *> *{_TIME}[.,:][0-9]++")
_TAG_NAME = regex.compile(r"</?([A-Za-z]+)|\{\\?/?([ibus])[01]?\}")
_IS_END_TAG = regex.compile(r"</|\{/|\{\\[ibus]0").match
# Spaces, a speaker's dash, notes and the dots that lead from one cue to the next stay in place.
_BEFORE_WORDS = regex.compile(r"(?:[\s♪♫…\ufeff]|[-–—](?![0-9])|>>|&gt;&gt;|\.\.\.)*+")
_AFTER_WORDS = regex.compile(r"(?r)[\s♪♫]*+")
_FINAL_DOTS = regex.compile(r"(?r) ?(?:…|\.\.\.)")
_NEW_VOICE = regex.compile(r"[-–—♪♫]|>>|&gt;&gt;")
_IS_DESCRIPTION = regex.compile(r"[\[(].*[\])]").fullmatch  # such as "[door closes]"
_VOICE = regex.compile(r"<v[ .][^<>]*+>")
_WORD = regex.compile(r"\w+")


class Cue(NamedTuple):
    """The offsets of a cue's text, and the line with its times."""

    start: int
    end: int
    times: str


class Syntax(NamedTuple):
    """How a format writes the text of a cue.

    Attributes:
        markup: Finds tags, and in the group "line_end" whatever ends a line.
        read: Turns the source between tags into spans.
        write: Takes a sentence's source and some spans of its translation, and spells those out.
    """

    markup: regex.Pattern[str]
    read: Callable[[str], list[Span]]
    write: Callable[[str, Passage], str]


class _Fragment(NamedTuple):
    """Words on one line of a cue, with the pairs of tags among them."""

    cue: int  # the cue's index
    start: int
    end: int
    text: str  # without tags


def seconds_of(times: str) -> tuple[int, int] | None:
    """Returns the whole seconds at which a cue starts and ends, or None if they are malformed."""
    found = _TIMES.match(times)
    if not found:
        return None
    start, end = (
        (-1 if sign else 1) * (int(hours or 0) * 3600 + int(minutes) * 60 + int(seconds))
        for sign, hours, minutes, seconds in (found.groups()[:4], found.groups()[4:])
    )
    return start, end


def cue_slots(source: str, cues: Sequence[Cue], syntax: Syntax) -> Iterator[Slot]:
    """Yields a slot for each sentence, or for several that meet within a line."""
    return _Subtitles(source, cues, syntax).slots()


class _Subtitles:
    """The cues of one file."""

    def __init__(self, source: str, cues: Sequence[Cue], syntax: Syntax) -> None:
        self._source, self._cues, self._syntax = source, cues, syntax
        self._words = set(_WORD.findall(syntax.markup.sub(" ", source)))

    def slots(self) -> Iterator[Slot]:
        """Yields the slots in order."""
        for sentence in self._sentences():
            # Dots that lead on to the next fragment do not end the sentence.
            fragments = [*map(self._without_final_dots, sentence[:-1]), sentence[-1]]
            passage = self._spans(fragments[0])
            for before, fragment in itertools.pairwise(fragments):
                passage.append(Span(Kind.TEXT, text_lines.joiner(before.text, fragment.text)))
                passage += self._spans(fragment)
            if has_letters(passage):
                write = functools.partial(self._write, fragments)
                yield Slot(fragments[0].start, fragments[-1].end, [merged_text(passage)], write)

    def _pieces(self, start: int, end: int) -> Iterator[Span]:
        """Yields the tags and the text of a range, all as they are written."""
        for found in self._syntax.markup.finditer(self._source, start, end):
            yield Span(Kind.TEXT, self._source[start : found.start()])
            named = None if found["line_end"] else _TAG_NAME.match(found[0])
            name = (named[1] or named[2]).lower() if named else ""
            if name in ("", "v", "rt"):
                yield Span(Kind.BREAK, found[0], is_markup=True)
            else:
                yield Span(Kind.CLOSE if _IS_END_TAG(found[0]) else Kind.OPEN, found[0], name, True)
            start = found.end()
        yield Span(Kind.TEXT, self._source[start:end])

    def _spans(self, fragment: _Fragment) -> list[Span]:
        return [
            span
            for piece in self._pieces(fragment.start, fragment.end)
            for span in ([piece] if piece.is_markup else self._syntax.read(piece.text))
        ]

    def _fragments(self) -> Iterator[_Fragment]:
        """Yields the fragments of all cues."""
        for index, cue in enumerate(self._cues):
            start = cue.start
            lines = itertools.groupby(self._pieces(cue.start, cue.end), _is_break)
            pieces = (piece for _, line in lines for piece in paired(list(line)))
            for is_break, group in itertools.groupby(pieces, _is_break):
                run = list(group)
                if not is_break:
                    yield from self._trimmed(index, start, run)
                start += len(text_of(run))

    def _trimmed(self, cue: int, start: int, run: list[Span]) -> Iterator[_Fragment]:
        """Yields the fragment in a run of pieces, without a pair of tags or any marks around it."""
        end = start + len(text_of(run))
        start = _BEFORE_WORDS.match(self._source, start, end).end()
        end = _AFTER_WORDS.match(self._source, start, end).start()
        pieces = [piece for piece in paired(list(self._pieces(start, end))) if piece.text]
        steps = [(piece.kind is Kind.OPEN) - (piece.kind is Kind.CLOSE) for piece in pieces]
        if len(pieces) > 1 and all(itertools.accumulate(steps[:-1])):
            yield from self._trimmed(cue, start + len(pieces[0].text), pieces[1:-1])
        elif text := text_of(piece for piece in pieces if not piece.is_markup).strip():
            yield _Fragment(cue, start, end, text)

    def _without_final_dots(self, fragment: _Fragment) -> _Fragment:
        dots = _FINAL_DOTS.match(self._source, fragment.start + 1, fragment.end)
        return fragment._replace(end=dots.start()) if dots else fragment

    def _sentences(self) -> Iterator[list[_Fragment]]:
        """Yields the fragments in groups that are translated together."""
        group: list[_Fragment] = []
        for fragment in self._fragments():
            if group and not self._continues(group, fragment):
                yield from _split_if_unfinished(group)
                group = []
            group.append(fragment)
        yield from _split_if_unfinished(group)

    def _continues(self, group: Sequence[_Fragment], following: _Fragment) -> bool:
        """Returns whether the sentence in `group` may run on into the next fragment."""
        last = group[-1]
        between = self._source[last.end : following.start]
        if following.cue != last.cue:
            is_next = following.cue == last.cue + 1 and following.cue < group[0].cue + _MAX_CUES
            if not is_next or not self._may_continue_into(following):
                return False
            between = _VOICE.sub(
                "", self._source[self._cues[following.cue].start : following.start]
            )
        marks = self._syntax.markup.sub(lambda tag: " " if tag["line_end"] else "", between)
        if not regex.search(r"\s", marks) or _NEW_VOICE.search(marks) or _VOICE.search(between):
            return False
        if any(_IS_DESCRIPTION(fragment.text) for fragment in (last, following)):
            return False
        if following.text[0].islower():
            return not text_lines.ends_sentence(last.text) or last.text.endswith(("…", "...", ":"))
        if _FINAL_DOTS.match(last.text):
            return bool(_FINAL_DOTS.search(marks))
        is_new_entry = text_lines.starts_with_label(following.text)
        return not text_lines.ends_sentence(last.text) and not is_new_entry

    def _may_continue_into(self, first: _Fragment) -> bool:
        """Returns whether the cue that starts with this fragment can continue the cue before it."""
        cues = self._cues[first.cue - 1 : first.cue + 1]
        before, after = (seconds_of(cue.times) for cue in cues)
        if not before or not after or not before[0] <= after[0] <= before[1] + _MAX_PAUSE_SECONDS:
            return False
        earlier, later = (self._source[cue.start : cue.end].strip() for cue in cues)
        if _VOICE.findall(earlier)[-1:] != _VOICE.findall(later)[:1]:
            return False
        lines = earlier.rpartition("\n")[2], later.partition("\n")[0]
        last_line, first_line = (self._syntax.markup.sub("", line).strip() for line in lines)
        # A word that is in lower case elsewhere has a capital only to start a sentence.
        word = _WORD.match(first.text)
        starts_sentence = word and word[0][0].isupper() and word[0].lower() in self._words
        return last_line != first_line and not starts_sentence  # Rolling captions repeat a line.

    def _write(self, fragments: Sequence[_Fragment], translation: Passage) -> str:
        """Returns the text from the first fragment to the last, with a share in place of each."""
        cues = [list(group) for _, group in itertools.groupby(fragments, lambda part: part.cue)]
        lengths = [[text_lines.word_count(fragment.text) for fragment in cue] for cue in cues]
        cue_shares = text_lines.shared_out(translation, list(map(sum, lengths)))
        shares = [
            share
            # A player would drop a cue with no text.
            for cue_share, weights in zip(cue_shares, lengths, strict=True)
            for share in text_lines.shared_out(cue_share or [Span(Kind.TEXT, "…")], weights)
        ]
        sentence = "".join(self._source[fragment.start : fragment.end] for fragment in fragments)
        written, position = [], fragments[0].start
        for fragment, share in zip(fragments, shares, strict=True):
            between = self._source[position : fragment.start]
            # An empty line would end the cue.
            written.append(between if share else between.replace("\n", ""))
            written.append(self._syntax.write(sentence, share))
            position = fragment.end
        return "".join(written)


def _is_break(span: Span) -> bool:
    return span.kind is Kind.BREAK


def _split_if_unfinished(group: Sequence[_Fragment]) -> Iterator[list[_Fragment]]:
    """Yields the group, which is cut before each cue with a capital if it has no closing mark.

    Titles and the lines of a song have no closing marks, and do not belong together.
    """
    is_finished = bool(group) and text_lines.ends_sentence(group[-1].text)
    start = 0
    for index, (before, after) in enumerate(itertools.pairwise(group), 1):
        runs_on = is_finished or after.text[0].islower() or before.text.endswith(",")
        if before.cue != after.cue and not runs_on:
            yield list(group[start:index])
            start = index
    if group:
        yield list(group[start:])
