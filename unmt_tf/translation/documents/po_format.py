"""Gettext catalogues and templates. Each message without a translation gets one, marked fuzzy."""

import functools
import logging
from collections.abc import Iterator

import polib
import regex

from unmt_tf.translation.documents.base import Malformed, Slot, line_at
from unmt_tf.translation.markup.spans import Kind, Passage, Span

_STRING = r'"(?:[^"\\\n]|\\.)*+"[ \t]*+'
_KEYWORD = r"msg(?:ctxt|id_plural|id|str(?:\[[0-9]\])?)"
_FAULTY_LINE = regex.compile(rf"(?m)^(?![ \t]*+(?:#|$|(?:{_KEYWORD}[ \t]++)?{_STRING}$))")
_STRINGS = rf"(?:\s*+{_STRING})++"
# polib rewrites all that it saves, and so the entries are changed where they stand.
_ENTRY = regex.compile(
    r"(?m)^(?:(?:[ \t]*+(?<flags>#,)[^\n]*+|[ \t]*+#(?![|~])[^\n]*+)\n++)*+"
    rf"(?<body>)(?:[ \t]*+#\|[^\n]*+\n++)*+[ \t]*+(?:msgctxt{_STRINGS}\s*+)?"
    rf"msgid{_STRINGS}\s*+(?:msgid_plural{_STRINGS}\s*+)?"
    rf"(?<translations>msgstr(?:\[[0-9]\])?{_STRINGS}(?:\s*+msgstr\[[0-9]\]{_STRINGS})*+)"
    r"|^(?:[ \t]*+#[^\n]*+(?:\n++|\Z))++(?![ \t]*msg)(*SKIP)(*FAIL)"
)
_MSGID = regex.compile(r"(?m)^[ \t]*+msgid\b")
_NO_LINE_END = regex.compile("[\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")  # polib would split there.
# polib knows only the common escapes. It gets the others with this in place of their backslash.
_BACKSLASH = "\ufdd3"
_RARE_ESCAPE = regex.compile(r"""\\[\\"nrt](*SKIP)(*FAIL)|\\""")
_KEPT = regex.compile(rf"({_BACKSLASH}(?:[0-7]{{1,3}}|x[0-9a-fA-F]+|.)(?:\[[0-9;]*m)?)")
_PLURALS = regex.compile(r"nplurals\s*=\s*([1-9])\b")
_TWO_FORMS = "nplurals=2; plural=(n != 1);"
log = logging.getLogger(__name__)


def slots(source: str, to: str) -> Iterator[Slot]:
    catalogue, places = _parse(source)
    header = _header(catalogue, to)
    plurals = _PLURALS.search(header.get("Plural-Forms", ""))
    forms = int(plurals[1]) if plurals else 2
    write_header = functools.partial(_write_header, header)
    entries = [entry for entry in catalogue if not entry.obsolete]
    if len(places) == len(entries):
        yield Slot(0, 0, [], lambda: f'msgid ""\n{write_header()}\n\n')
    elif header != catalogue.metadata:
        yield Slot(places[0].start("translations"), places[0].end(), [], write_header)

    translated = 0
    for entry, place in zip(entries, places[len(places) - len(entries) :], strict=True):
        if entry.msgstr or any(entry.msgstr_plural.values()):
            translated += 1
            continue
        if not entry.fuzzy:
            position = place.end("flags") if place["flags"] else place.start("body")
            flag = " fuzzy," if place["flags"] else "#, fuzzy\n"
            yield Slot(position, position, [], functools.partial(str, flag))
        passages = [_passage(text) for text in (entry.msgid, entry.msgid_plural) if text]
        write = functools.partial(_write_plural, forms) if entry.msgid_plural else _write
        yield Slot(place.start("translations"), place.end(), passages, write)
    if translated:
        log.info("%d of %d messages have a translation, which is kept", translated, len(entries))


def _parse(source: str) -> tuple[polib.POFile, list[regex.Match[str]]]:
    """The catalogue, and where its header, if any, and each live entry stand."""
    if found := _FAULTY_LINE.search(source):
        problem = "is no comment, keyword or string of a PO file: is a quotation mark missing?"
        raise Malformed(line_at(source, found.start()), problem)
    readable = _RARE_ESCAPE.sub(_BACKSLASH, _NO_LINE_END.sub(" ", source))
    try:
        catalogue = polib.pofile(f"{readable}\n\n", encoding="utf-8")  # So it is no file's name.
    except OSError as error:
        line = regex.search(r"line ([0-9]+)", str(error))
        raise Malformed(int(line[1]) if line else 1, "is out of place in a PO entry") from error
    places = list(_ENTRY.finditer(source))
    ends = [place.end() for place in places]
    for number, msgid in enumerate(_MSGID.finditer(source)):
        if number == len(places) or not places[number].start() <= msgid.start() < ends[number]:
            raise Malformed(line_at(source, msgid.start()), "begins an entry that has no msgstr")
    entries = [entry for entry in catalogue if not entry.obsolete]
    has_header = bool(places) and regex.search(r'(?m)^\s*msgid\s*""\s*msgstr', places[0][0])
    if len(entries) != len(places) - bool(has_header) or not all(entry.msgid for entry in entries):
        raise Malformed(1, "should begin the header, and no later entry may have an empty msgid")
    return catalogue, places


def _header(catalogue: polib.POFile, to: str) -> dict[str, str]:
    """With what a template leaves open, and what gettext needs to read the result."""
    header = dict(catalogue.metadata)
    if "charset=utf-8" not in header.get("Content-Type", "").lower():
        header["Content-Type"] = "text/plain; charset=UTF-8"
    if not header.get("Language"):
        header["Language"] = to
    has_plurals = any(entry.msgid_plural for entry in catalogue)
    if has_plurals and not _PLURALS.search(header.get("Plural-Forms", "")):
        log.warning("The header names no plural forms, so it gets those of English: check them")
        header["Plural-Forms"] = _TWO_FORMS
    return header


def _passage(message: str) -> Passage:
    return [
        Span(Kind.BREAK if text.startswith(_BACKSLASH) else Kind.TEXT, text)
        for text in _KEPT.split(message)
    ]


def _quoted(text: str) -> str:
    """A string for each line."""
    lines = regex.findall(r"[^\n]*\n|[^\n]+", text)
    strings = [f'"{polib.escape(line)}"'.replace(_BACKSLASH, "\\") for line in lines]
    return "\n".join(strings if len(strings) == 1 else ['""', *strings])


def _write_header(header: dict[str, str]) -> str:
    return "msgstr " + _quoted("".join(f"{key}: {value}\n" for key, value in header.items()))


def _write(translation: Passage, keyword: str = "msgstr") -> str:
    return f"{keyword} {_quoted(''.join(piece.text for piece in translation))}"


def _write_plural(forms: int, singular: Passage, plural: Passage) -> str:
    translations = [singular, *[plural] * (forms - 1)] if forms > 1 else [plural]
    return "\n".join(_write(text, f"msgstr[{form}]") for form, text in enumerate(translations))
