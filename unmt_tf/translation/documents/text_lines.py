"""Decides which lines of a text belong together, and divides a translation into lines again."""

import bisect
import itertools
from collections.abc import Iterator, Sequence

import regex

from data_prep.tokenization.tokens import UNSPACED
from unmt_tf.translation.markup.spans import Kind, Passage, Span, text_of

_SENTENCE_END = regex.compile(r"(?r)[\p{Sentence_Terminal}:…][\p{Pe}\p{Quotation_Mark}]*$").match
# A full stop after such a word, as in "Dr.", "z.", "U.S." or "3.", may not end the sentence.
_MAY_BE_ABBREVIATION = regex.compile(r"(?r)\b(?:\p{Lu}\p{Ll}{1,3}|\p{L}|[0-9]{1,2})\.$").match
_LABEL = regex.compile(r"\p{Lu}[\w'’./-]*+(?: [\w'’./()-]++){0,3} ?:(?:\s|$)").match
_STARTS_ITEM = regex.compile(r"[^\w\s\p{Ps}\p{Quotation_Mark}]++\s|\(?[0-9]{1,3}\)\s").match
# Text is rarely wrapped more narrowly or more widely than this. A longer line holds an address.
_MIN_WIDTH, _MAX_WIDTH = 50, 80
# A line that fills less of the width was ended on purpose. People who wrap by hand are not exact.
_MIN_FILL = 0.6
_UNSPACED = f"[{UNSPACED}、。，！？]"
# A line may end at a space, or before a letter of a script that is written without spaces.
_GAP = regex.compile(rf"(?<=\S) (?=\S)|(?<={_UNSPACED})(?={_UNSPACED})(?=\p{{L}})")
_ARE_UNSPACED = regex.compile(_UNSPACED * 2).fullmatch
_LOOKS_LIKE_MARKER = regex.compile(r"[>#:|]|[^\w\s]++(?!\S)|[0-9]++[.)](?!\S)").match
# A division moves by up to this many words to come after a comma or another pause.
_PAUSE_BONUS = 1.5
_IS_PAUSE = regex.compile(r"\p{Terminal_Punctuation}").fullmatch


def ends_sentence(line: str) -> bool:
    """Returns whether the line ends with a mark that closes a sentence, or with a colon."""
    return bool(_SENTENCE_END(line))


def may_end_in_abbreviation(line: str) -> bool:
    """Returns whether the line's last word has the shape of an abbreviation."""
    return bool(_MAY_BE_ABBREVIATION(line))


def starts_with_label(line: str) -> bool:
    """Returns whether the line starts with a few words and a colon, as "Name: Peter" does."""
    return bool(_LABEL(line))


def joiner(before: str, after: str) -> str:
    """Returns what stands between two lines that are joined: a space, if their script has any."""
    return "" if _ARE_UNSPACED(before[-1:] + after[:1]) else " "


def continued_lines(lines: Sequence[str], lengths: Sequence[int]) -> Iterator[bool]:
    """Yields for each line of a paragraph but the last whether the next one continues it.

    Args:
        lines: The lines as a reader sees them, without markup or space around them.
        lengths: The length of each line as it is written.
    """
    width = max(lengths)
    is_narrow_prose = width < _MIN_WIDTH and ends_sentence(lines[-1])
    full_length = _MIN_FILL * min(max(width, _MIN_WIDTH), _MAX_WIDTH)
    has_label = False  # whether the lines that are joined so far start with a label
    continues = False
    for index, (line, following) in enumerate(itertools.pairwise(lines)):
        has_label = (has_label and continues) or starts_with_label(line)
        is_full = lengths[index] + 1 + len(following.partition(" ")[0]) > full_length
        if not any(map(str.isalnum, line)) or not following or _STARTS_ITEM(following):
            continues = False
        elif following[0].islower():
            continues = True
        elif has_label and starts_with_label(following):
            continues = False
        elif ends_sentence(line):
            continues = is_full and may_end_in_abbreviation(line)
        else:
            continues = is_full or (is_narrow_prose and not has_label)
        yield continues


def wrapped(translation: Passage, width: int) -> list[Span]:
    """Returns the translation with line ends between words, so that lines have at most `width`.

    Only prose is divided. No line starts with a number or a symbol that could pass for a bullet.
    """
    text = text_of(translation)
    line_starts = [0, *(found.end() for found in regex.finditer("\n", text))]
    gaps = [gap for gap in _gaps(translation) if not _LOOKS_LIKE_MARKER(text, gap.stop)]
    chosen: list[range] = []
    for gap, following in itertools.pairwise([*gaps, range(len(text), len(text))]):
        line = bisect.bisect(line_starts, gap.start)
        start = max(line_starts[line - 1], chosen[-1].stop if chosen else 0)
        line_end = line_starts[line] - 1 if line < len(line_starts) else len(text)
        if min(following.start, line_end) - start > width:
            chosen.append(gap)
    first, *rest = _divided(translation, chosen)
    line_end_span = Span(Kind.BREAK, "\n", is_markup=True)
    return [*first, *(span for line in rest for span in (line_end_span, *line))]


def word_count(text: str) -> int:
    """Returns the number of words. In a script without spaces, each letter counts as one."""
    return len(_GAP.findall(text)) + 1


def shared_out(translation: Passage, weights: Sequence[int]) -> list[list[Span]]:
    """Divides the translation into shares, whose numbers of words follow the weights.

    No pair of tags is divided. If there are too few words, the last shares are empty.
    """
    text = text_of(translation)
    all_gaps, outside_pairs = _gaps(translation), set(_gaps(translation, in_pairs=False))
    # These are the places where it may be divided, each as the number of words before it.
    places = [number for number, gap in enumerate(all_gaps, 1) if gap in outside_pairs]
    total, count = sum(weights), min(len(weights) - 1, len(places))
    chosen: list[range] = []
    first = 0
    for number, weight in enumerate(itertools.accumulate(weights[:count])):
        ideal = (len(all_gaps) + 1) * weight / total
        stop = len(places) - (count - number - 1)  # Each later division needs a place too.
        following = bisect.bisect(places, ideal, first, stop)
        costs = {}
        for index in range(max(first, following - 3), min(stop, following + 3)):
            follows_pause = bool(_IS_PAUSE(text[all_gaps[places[index] - 1].start - 1]))
            costs[index] = abs(places[index] - ideal) - _PAUSE_BONUS * follows_pause
        best = min(costs, key=costs.__getitem__)
        chosen.append(all_gaps[places[best] - 1])
        first = best + 1
    return _divided(translation, chosen) + [[] for _ in weights[count + 1 :]]


def _gaps(translation: Passage, in_pairs: bool = True) -> list[range]:
    """Returns the offsets of each gap between words, in pairs of tags only if `in_pairs`."""
    text = text_of(translation)
    gaps: list[range] = []
    start = depth = 0
    for span in translation:
        end = start + len(span.text)
        if span.is_markup:
            depth += (span.kind is Kind.OPEN) - (span.kind is Kind.CLOSE)
        if span.kind in (Kind.TEXT, Kind.TERM) and (in_pairs or not depth):
            found = _GAP.finditer(text, start, end + 1)
            gaps += [range(*gap.span()) for gap in found if gap.start() < end]
        start = end
    return gaps


def _divided(translation: Passage, gaps: Sequence[range]) -> list[list[Span]]:
    """Returns the spans before, between and after the gaps."""
    shares: list[list[Span]] = [[]]
    start = 0
    for span in translation:
        position, end = start, start + len(span.text)
        while len(shares) <= len(gaps) and (gap := gaps[len(shares) - 1]).start < end:
            shares[-1].append(span._replace(text=span.text[position - start : gap.start - start]))
            shares.append([])
            position = gap.stop
        shares[-1].append(span._replace(text=span.text[position - start :]))
        start = end
    return shares
