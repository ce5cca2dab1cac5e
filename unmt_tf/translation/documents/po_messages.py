"""Turns the text of a PO message into a passage and back, keeping its format directives intact.

A flag such as `c-format` says that a program fills in the message. A translation with other
directives would crash that program, and `msgfmt --check` refuses it.
"""

import functools
from collections.abc import Collection, Iterator

import regex

from unmt_tf.translation.markup.glossary import NO_GLOSSARY
from unmt_tf.translation.markup.span_finder import find_spans
from unmt_tf.translation.markup.spans import Kind, Passage, Span, merged_text

# Each pattern also matches a special character on its own, so that a stray one is noticed.
_PRINTF = (
    r"%(?:[0-9]++\$|\((?:[^()]|\([^()]*+\))*+\)|[0-9]++:)?[-+ #0'I,]*+(?:[0-9]++|\*(?:[0-9]++\$)?)?"
    r"(?:\.(?:[0-9]++|\*(?:[0-9]++\$)?)?)?(?:<\w++>|(?:hh|ll|[hlLqjzZt])?[A-Za-z@%])|%[<>]?"
)
_NUMBERED = r"%L?(?:[0-9]++|n)"
_BRACES = r"\{\{|\}\}|\{(?:[^{}]|\{[^{}]*+\})*+\}|[{}]"
_TILDE = r"~(?:[-+0-9,vV#:@]|'.)*+.?"
# A flag for any other language, such as c, python, php or javascript, means the printf family.
_SYNTAX_BY_LANGUAGE = {
    **dict.fromkeys(["python-brace", "perl-brace", "csharp", "c++", "rust"], _BRACES),
    **dict.fromkeys(["qt", "qt-plural", "kde", "kde-kuit", "smalltalk", "ycp"], _NUMBERED),
    **dict.fromkeys(["lisp", "scheme"], _TILDE),
    "java": rf"'[{{}}][^']*+'|{_BRACES}",
    "boost": rf"%[0-9]++%|%\|[^|]*+\||{_PRINTF}",
    "ruby": rf"%\{{\w++\}}|%<\w++>[-+ #0-9.]*+[A-Za-z]|{_PRINTF}",
    "sh": r"\$(?:\{[^{}]*+\}|[A-Za-z0-9_]*+)",
}
_FORMAT_FLAG = regex.compile(r"(?!no-|impossible-)(?:possible-)?(.+)-format").fullmatch
# Space at either end, colour codes, control characters, and bytes that are not text.
_LAYOUT = regex.compile(
    r"(\A\s++|(?<!\s)\s++\Z|[\x00-\x08\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f\udc80-\udcff]++)"
)
_ANY_PLACEHOLDER = regex.compile(rf"%%(*SKIP)(*FAIL)|(?!% )(?:{_PRINTF})|{_NUMBERED}|{_BRACES}")
_IS_NAMED = regex.compile(r"%\(|\$[A-Za-z{]|\{[^:!}]").match


class MessageSyntax:
    """The format directives that an entry's flags give a meaning to."""

    def __init__(self, flags: Collection[str]) -> None:
        languages = sorted(found[1] for found in map(_FORMAT_FLAG, flags) if found)
        patterns = dict.fromkeys(_SYNTAX_BY_LANGUAGE.get(name, _PRINTF) for name in languages)
        self._directive = regex.compile("|".join(patterns) or "(*FAIL)")
        self._languages = languages
        self._doubles_apostrophes = "java" in languages  # There, a single one starts a quotation.

    def passage(self, message: str) -> Passage:
        """Returns the message as a passage."""
        spans: list[Span] = []
        for index, part in enumerate(_LAYOUT.split(message)):
            spans += [Span(Kind.BREAK, part)] if index % 2 else self._spans(part)
        return [span for span in merged_text(spans) if span.text]

    def _spans(self, text: str) -> Iterator[Span]:
        """Yields the text, with a protected span for each directive that does not look like code.

        Other directives stay in the text, where they are found with the path or option around them.
        """
        position = 0
        for found in self._directive.finditer(text):
            if not _is_protected_anyway(found[0]):
                yield self._prose(text[position : found.start()])
                yield Span(Kind.PROTECTED, found[0], is_markup=True)
                position = found.end()
        yield self._prose(text[position:])

    def _prose(self, text: str) -> Span:
        return Span(Kind.TEXT, text.replace("''", "'") if self._doubles_apostrophes else text)

    def written(self, translation: Passage, message: str) -> str | None:
        """Returns the text of `message`'s translation, or None if its directives have changed."""
        apostrophe = "''" if self._doubles_apostrophes else "'"
        text = "".join(
            span.text if span.is_markup else span.text.replace("'", apostrophe)
            for span in translation
        )
        return text if self._directive.findall(text) == self._directive.findall(message) else None

    def has_same_placeholders(self, first: str, second: str) -> bool:
        """Returns whether two plural forms of a message show the same values."""
        return sorted(self._placeholders(first)) == sorted(self._placeholders(second))

    def may_omit_number(self, short: str, full: str) -> bool:
        """Returns whether the program can fill in `short` with the values that `full` takes."""
        used, given = self._placeholders(short), self._placeholders(full)
        if not self._languages:
            return True
        if all(map(_IS_NAMED, given)):
            return set(used) <= set(given)
        return used == given[: len(used)] and "python" not in self._languages

    def _placeholders(self, message: str) -> list[str]:
        found = (self._directive if self._languages else _ANY_PLACEHOLDER).findall(message)
        return [directive for directive in found if directive != "%%"]


@functools.lru_cache(1000)
def _is_protected_anyway(directive: str) -> bool:
    """Returns whether the directive is one that plain text would keep whole, such as `%s`."""
    spans = find_spans([Span(Kind.TEXT, directive)], NO_GLOSSARY, False)
    is_plain = "'" not in directive and " " not in directive
    return is_plain and [span.kind for span in spans if span.text] == [Kind.PROTECTED]
