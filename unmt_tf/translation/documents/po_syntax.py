"""Reads the entries of a gettext PO file with their places in it, and writes PO strings.

The libraries for PO files reformat a whole file when they save it, and refuse some valid ones.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import regex

from unmt_tf.translation.documents.base import MalformedError, line_number_at

_STRING = regex.compile(r'"((?:[^"\\\n]|\\.)*+)"')
_TOKEN = regex.compile(
    r"\s*+(?:(?<comment>#[^\n]*+)"
    r"|(?<keyword>domain|msgctxt|msgid_plural|msgid|msgstr(?:\s*+\[\s*+[0-9]{1,2}\s*+\])?)"
    rf"(?<strings>(?:\s*+{_STRING.pattern})++)"
    r"|(?<invalid>\S))"
)
# The keywords that may follow each keyword within an entry. `msgstr[N]` counts as "msgstr[]".
_SUCCESSORS = {
    "": ("msgctxt", "msgid"),
    "msgctxt": ("msgid",),
    "msgid": ("msgstr", "msgid_plural"),
    "msgid_plural": ("msgstr[]",),
    "msgstr[]": ("msgstr[]",),
    "msgstr": (),
}
_CHARACTERS = dict(zip('abfnrtv"\\', '\a\b\f\n\r\t\v"\\', strict=True))
_LETTERS = {character: letter for letter, character in _CHARACTERS.items()}
_ESCAPE = regex.compile(r"(?:\\(?<bytes>[0-7]{1,3}|x[0-9a-fA-F]++))++|\\(?<letter>.)")
_NEEDS_ESCAPE = regex.compile(r'["\\\x00-\x1f\x7f\udc80-\udcff]')


@dataclass
class Entry:
    """A message with its translations. All positions are offsets in the file.

    Attributes:
        start: Where its first comment or keyword is.
        flags: The words of its `#,` comments, such as "fuzzy" and "c-format".
        flags_start: The position after the last `#,`, if it has such a comment.
        body_start: Where its first `#|` comment or keyword is. A new `#,` comment belongs there.
        originals: Its msgid, followed by its msgid_plural if it has one.
        translations: Its msgstr, or one for each plural form. An obsolete entry has none.
        translations_start: Where its first msgstr is.
        end: The position after its last string.
    """

    start: int
    flags: set[str] = field(default_factory=set)
    flags_start: int | None = None
    body_start: int | None = None
    has_context: bool = False
    originals: list[str] = field(default_factory=list)
    translations: list[str] = field(default_factory=list)
    translations_start: int = 0
    end: int = 0

    @property
    def is_header(self) -> bool:
        """Whether this is the entry whose translation describes the catalogue."""
        return self.originals == [""] and not self.has_context

    @property
    def is_obsolete(self) -> bool:
        """Whether this is a line that starts with `#~`, together with the comments before it."""
        return not self.originals


def read_entries(source: str) -> Iterator[Entry]:
    """Yields the entries of a PO file in order, or raises a `MalformedError`."""
    entry, previous = None, ""
    for token in _TOKEN.finditer(source.rstrip()):
        start = token.end() - len(token[0].lstrip())
        if token["invalid"]:
            problem = "is not a comment, keyword or string of a PO file: check its quotation marks"
            raise MalformedError(line_number_at(source, start), problem)
        keyword = regex.sub(r"\s*\[[^\]]*\]", "[]", token["keyword"] or "")
        if entry and entry.translations and keyword not in _SUCCESSORS[previous]:
            yield entry
            entry, previous = None, ""
        if keyword == "domain" and not previous:
            continue
        entry = entry or Entry(start)
        if keyword in _SUCCESSORS[previous]:
            _add_keyword(entry, keyword, _unquoted(token["strings"]), start)
            entry.end, previous = token.end(), keyword
        elif keyword or previous:
            raise _out_of_place(source, entry, previous, start)
        elif token["comment"].startswith("#~"):
            yield Entry(entry.start, end=token.end())
            entry = None
        else:
            _add_comment(entry, token["comment"], start)
    if entry and entry.translations:
        yield entry
    elif entry and previous:
        raise _out_of_place(source, entry, previous, len(source))


def quoted(text: str) -> str:
    """Returns the text in PO syntax, with one quoted string for each of its lines."""

    def escape(found: regex.Match[str]) -> str:
        return "\\" + _LETTERS.get(found[0], f"{ord(found[0]) & 0xFF:03o}")

    lines = regex.findall(r"[^\n]*\n|[^\n]+", text)
    strings = [f'"{_NEEDS_ESCAPE.sub(escape, line)}"' for line in lines]
    return "\n".join(strings if len(strings) == 1 else ['""', *strings])


def _unquoted(strings: str) -> str:
    """Returns the text that quoted strings spell. A byte that is not UTF-8 becomes a surrogate."""

    def unescape(found: regex.Match[str]) -> str:
        if found["letter"]:
            return _CHARACTERS.get(found["letter"], found[0])
        codes = (int(x[1:], 16) if x[0] == "x" else int(x, 8) for x in found.captures("bytes"))
        return bytes(code & 0xFF for code in codes).decode(errors="surrogateescape")

    return "".join(_ESCAPE.sub(unescape, string) for string in _STRING.findall(strings))


def _add_comment(entry: Entry, comment: str, start: int) -> None:
    if comment.startswith("#,"):
        entry.flags.update(comment[2:].replace(",", " ").split())
        entry.flags_start = start + len("#,")
    elif comment.startswith("#|") and entry.body_start is None:
        entry.body_start = start


def _add_keyword(entry: Entry, keyword: str, text: str, start: int) -> None:
    if entry.body_start is None:
        entry.body_start = start
    if keyword == "msgctxt":
        entry.has_context = True
    elif keyword.startswith("msgid"):
        entry.originals.append(text)
    else:
        if not entry.translations:
            entry.translations_start = start
        entry.translations.append(text)


def _out_of_place(source: str, entry: Entry, previous: str, position: int) -> MalformedError:
    """Returns the error for a token at `position` that cannot follow the keyword `previous`."""
    if not previous:
        return MalformedError(line_number_at(source, position), "has no msgid before it")
    expected = _SUCCESSORS[previous][0].replace("[]", "[0]")
    line = line_number_at(source, entry.body_start or 0)
    return MalformedError(line, f"starts an entry with no {expected} after its {previous}")
