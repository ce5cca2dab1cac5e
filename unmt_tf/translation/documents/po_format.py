"""Gettext catalogues and templates. Each untranslated message is translated and marked fuzzy."""

import functools
import logging
from collections.abc import Iterator

import polib
import regex

from unmt_tf.translation.documents.base import MalformedError, Slot, line_number_at
from unmt_tf.translation.markup.spans import Kind, Passage, Span

_STRING = r'"(?:[^"\\\n]|\\.)*+"[ \t]*+'
_KEYWORD = r"msg(?:ctxt|id_plural|id|str(?:\[[0-9]\])?)"
_INVALID_LINE = regex.compile(rf"(?m)^(?![ \t]*+(?:#|$|(?:{_KEYWORD}[ \t]++)?{_STRING}$))")
_STRINGS = rf"(?:\s*+{_STRING})++"
# polib reformats a whole file when it saves it, so it only reads here. This pattern finds each
# entry in the source, to change it in place. Its last line skips comments that belong to no entry.
_ENTRY = regex.compile(
    r"(?m)^(?:(?:[ \t]*+(?<flags>#,)[^\n]*+|[ \t]*+#(?![|~])[^\n]*+)\n++)*+"
    rf"(?<body>)(?:[ \t]*+#\|[^\n]*+\n++)*+[ \t]*+(?:msgctxt{_STRINGS}\s*+)?"
    rf"msgid{_STRINGS}\s*+(?:msgid_plural{_STRINGS}\s*+)?"
    rf"(?<translations>msgstr(?:\[[0-9]\])?{_STRINGS}(?:\s*+msgstr\[[0-9]\]{_STRINGS})*+)"
    r"|^(?:[ \t]*+#[^\n]*+(?:\n++|\Z))++(?![ \t]*msg)(*SKIP)(*FAIL)"
)
_MSGID = regex.compile(r"(?m)^[ \t]*+msgid\b")
# These are not line ends in a PO file, but polib would split lines at them.
_FALSE_LINE_END = regex.compile("[\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")
# polib knows only the common escapes. In the others, this character replaces the backslash.
_BACKSLASH = "\ufdd3"
_RARE_ESCAPE = regex.compile(r"""\\[\\"nrt](*SKIP)(*FAIL)|\\""")
_MARKED_ESCAPE = regex.compile(rf"({_BACKSLASH}(?:[0-7]{{1,3}}|x[0-9a-fA-F]+|.)(?:\[[0-9;]*m)?)")
_PLURAL_COUNT = regex.compile(r"nplurals\s*=\s*([1-9])\b")
_ENGLISH_PLURAL_FORMS = "nplurals=2; plural=(n != 1);"
log = logging.getLogger(__name__)


def find_slots(source: str, to: str) -> Iterator[Slot]:
    """Yields slots that complete the header for the language `to`, and fill each empty msgstr."""
    catalogue, matches = _parse(source)
    header = _completed_header(catalogue, to)
    plurals = _PLURAL_COUNT.search(header.get("Plural-Forms", ""))
    forms = int(plurals[1]) if plurals else 2
    entries = [entry for entry in catalogue if not entry.obsolete]
    if len(matches) == len(entries):  # The file has no header.
        yield Slot.with_text(0, 0, f'msgid ""\n{_write_header(header)}\n\n')
    elif header != catalogue.metadata:
        yield Slot.with_text(
            matches[0].start("translations"), matches[0].end(), _write_header(header)
        )

    translated = 0
    for entry, match in zip(entries, matches[len(matches) - len(entries) :], strict=True):
        if entry.msgstr or any(entry.msgstr_plural.values()):
            translated += 1
            continue
        if not entry.fuzzy:
            position = match.end("flags") if match["flags"] else match.start("body")
            flag = " fuzzy," if match["flags"] else "#, fuzzy\n"
            yield Slot.with_text(position, position, flag)
        passages = [_passage(text) for text in (entry.msgid, entry.msgid_plural) if text]
        write = functools.partial(_write_plural, forms) if entry.msgid_plural else _write
        yield Slot(match.start("translations"), match.end(), passages, write)
    if translated:
        log.info("%d of %d messages keep the translation that they had", translated, len(entries))


def _parse(source: str) -> tuple[polib.POFile, list[regex.Match[str]]]:
    """Returns the catalogue, and the `_ENTRY` match of any header and each entry still in use."""
    if found := _INVALID_LINE.search(source):
        problem = "is not a comment, keyword or string of a PO file: check its quotation marks"
        raise MalformedError(line_number_at(source, found.start()), problem)
    readable = _RARE_ESCAPE.sub(_BACKSLASH, _FALSE_LINE_END.sub(" ", source))
    try:
        # polib takes a path or a text. The line ends keep it from taking this text for a path.
        catalogue = polib.pofile(f"{readable}\n\n", encoding="utf-8")
    except OSError as error:
        line = regex.search(r"line ([0-9]+)", str(error))
        raise MalformedError(
            int(line[1]) if line else 1, "is out of place in a PO entry"
        ) from error
    matches = list(_ENTRY.finditer(source))
    ends = [match.end() for match in matches]
    for number, msgid in enumerate(_MSGID.finditer(source)):
        if number == len(matches) or not matches[number].start() <= msgid.start() < ends[number]:
            raise MalformedError(
                line_number_at(source, msgid.start()), "starts an entry with no msgstr"
            )
    entries = [entry for entry in catalogue if not entry.obsolete]
    has_header = bool(matches) and regex.search(r'(?m)^\s*msgid\s*""\s*msgstr', matches[0][0])
    if len(entries) != len(matches) - bool(has_header) or not all(entry.msgid for entry in entries):
        raise MalformedError(
            1, "must start the header: only the first entry may have an empty msgid"
        )
    return catalogue, matches


def _completed_header(catalogue: polib.POFile, to: str) -> dict[str, str]:
    """Returns the header's fields, with the charset, language and plural forms filled in."""
    header = dict(catalogue.metadata)
    if "charset=utf-8" not in header.get("Content-Type", "").lower():
        header["Content-Type"] = "text/plain; charset=UTF-8"
    if not header.get("Language"):
        header["Language"] = to
    has_plurals = any(entry.msgid_plural for entry in catalogue)
    if has_plurals and not _PLURAL_COUNT.search(header.get("Plural-Forms", "")):
        log.warning("The PO header has no Plural-Forms, so it gets those of English: check them")
        header["Plural-Forms"] = _ENGLISH_PLURAL_FORMS
    return header


def _passage(message: str) -> Passage:
    """Returns a message as a passage, in which each rare escape is a BREAK span."""
    return [
        Span(Kind.BREAK if text.startswith(_BACKSLASH) else Kind.TEXT, text)
        for text in _MARKED_ESCAPE.split(message)
    ]


def _quoted(text: str) -> str:
    """Returns the text in PO syntax, with one quoted string for each of its lines."""
    lines = regex.findall(r"[^\n]*\n|[^\n]+", text)
    strings = [f'"{polib.escape(line)}"'.replace(_BACKSLASH, "\\") for line in lines]
    return "\n".join(strings if len(strings) == 1 else ['""', *strings])


def _write_header(header: dict[str, str]) -> str:
    return "msgstr " + _quoted("".join(f"{key}: {value}\n" for key, value in header.items()))


def _write(translation: Passage, keyword: str = "msgstr") -> str:
    return f"{keyword} {_quoted(''.join(span.text for span in translation))}"


def _write_plural(forms: int, singular: Passage, plural: Passage) -> str:
    """Returns a msgstr for each form: the singular first, unless there is only one form."""
    translations = [singular, *[plural] * (forms - 1)] if forms > 1 else [plural]
    return "\n".join(_write(text, f"msgstr[{form}]") for form, text in enumerate(translations))
