"""SubRip subtitles. A cue's text runs from its times to the number of the next cue."""

from collections.abc import Iterator

import regex

from unmt_tf.translation.documents.base import LanguagePair, MalformedError, Slot, line_number_at
from unmt_tf.translation.documents.subtitles import Cue, Syntax, cue_slots, seconds_of
from unmt_tf.translation.markup.spans import Kind, Span, text_of
from unmt_tf.translation.user_warnings import warn

# A cue's optional number and its times, even if those are malformed. Where files were joined, a BOM
# may stand before either.
_CUE_HEAD = regex.compile(
    r"(?m)(?:(?:^|\ufeff)[ \t\ufeff]*+-?[0-9]++[ \t]*+\n)?"
    r"^(?<times>[ \t\ufeff]*+-?[0-9]++[:.,][0-9]++(?:[0-9:., ]*+-[ -]*+>|:[0-9]++[.,][0-9]{3}).*+)"
)
# Players accept HTML's tags, and those of the SubStation format such as `{\an8}` and `\N`.
_SYNTAX = Syntax(
    markup=regex.compile(r"(?<line_end>\n|\\[Nnh])|</?[A-Za-z][^<>\n]*+>|\{[^{}\n]*+\}"),
    read=lambda text: [Span(Kind.TEXT, text)],
    write=lambda _, translation: text_of(translation),
)
_EXAMPLE = "00:01:02,000 --> 00:01:04,500"


def find_slots(source: str, languages: LanguagePair) -> Iterator[Slot]:
    """Yields the slots for the text of the cues. Numbers, times and tags stay as they are."""
    heads = list(_CUE_HEAD.finditer(source))
    if not heads:
        if source.strip():
            raise MalformedError(1, f"does not start a cue: SRT has times such as {_EXAMPLE}")
        return iter([])
    if source[: heads[0].start()].strip():
        warn("The text before the first cue is not translated")
    malformed = next((head for head in heads if not seconds_of(head["times"])), None)
    if malformed:
        line = line_number_at(source, malformed.start("times"))
        warn(f"The times at line {line} are kept, but a player needs the form {_EXAMPLE}")
    ends = [*(head.start() for head in heads[1:]), len(source)]
    cues = [Cue(head.end(), end, head["times"]) for head, end in zip(heads, ends, strict=True)]
    return cue_slots(source, cues, _SYNTAX)
