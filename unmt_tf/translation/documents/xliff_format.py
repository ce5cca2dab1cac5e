"""XLIFF 1.2 and 2.0. Each source without a translation gets a target that is marked for review.

Sources, existing translations and everything else are copied from the file.
"""

import functools
from collections.abc import Iterator

import regex

from unmt_tf.translation.documents import xml_tree
from unmt_tf.translation.documents.base import (
    LanguagePair,
    MalformedError,
    Slot,
    line_number_at,
)
from unmt_tf.translation.documents.xml_tree import Element, escaped, with_attributes
from unmt_tf.translation.languages import label_for_code, language_tag
from unmt_tf.translation.markup.spans import Kind, Passage, Span, merged_text
from unmt_tf.translation.user_warnings import warn

# XLIFF 1 has the state on the target. XLIFF 2 has it on the segment, where "translated" is the
# state before "reviewed".
_TARGET_STATE = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
_SEGMENT_STATE = {"state": "translated", "subState": "unmt:needs-review"}
_UNTRANSLATED_STATES = ("new", "needs-translation", "initial")
_FINISHED_STATES = ("final", "signed-off", "reviewed")
# Inline elements that enclose text, and those that stand for one half of a pair of codes.
_CONTAINERS = ("g", "pc", "mrk")
_STARTS, _ENDS = ("bx", "bpt", "sc", "sm"), ("ex", "ept", "ec", "em")
_LINE_BREAKS = ("lb", "pb", "xlf:lb", "xlf:pb")
_INDENTED_LINE_END = regex.compile(r"(?<![ \t])[ \t]*+\n[ \t]++")

declared_encoding = xml_tree.declared_encoding


def find_slots(source: str, languages: LanguagePair) -> Iterator[Slot]:
    """Yields slots that name the target language and add the missing targets."""
    root = xml_tree.parse_xml(source)
    version = root.attributes.get("version") or root.namespace.rpartition(":")[2]
    if root.name != "xliff" or not version.startswith(("1.", "2.")):
        raise _malformed(root, "does not start an <xliff> element of version 1.2 or 2.0")
    if encoding := xml_tree.other_encoding_at(source):
        yield Slot.with_text(*encoding, "UTF-8")
    finder = _TargetFinder(languages, is_version_1=version.startswith("1."))
    yield from finder.slots_in(root, translates=True, keeps_space=False)
    if finder.kept and not finder.added:
        warn("Every unit already has a translation, which is kept")


class _TargetFinder:
    """Walks through one file, and counts the translations that are `kept` and `added`."""

    def __init__(self, languages: LanguagePair, is_version_1: bool) -> None:
        self._languages, self._is_version_1 = languages, is_version_1
        self._locked_ranges: set[str] = set()  # the ids of open <sm translate="no"/> markers
        self.kept = self.added = 0

    def slots_in(self, element: Element, translates: bool, keeps_space: bool) -> Iterator[Slot]:
        """Yields the slots in an element, which inherits `translate` and `xml:space` as given."""
        translates = _translates(element, translates)
        keeps_space = _keeps_space(element, keeps_space)
        if self._is_version_1 and element.name == "file":
            yield from self._language_slots(element, "source-language", "target-language")
        elif not self._is_version_1 and element.name == "xliff":
            yield from self._language_slots(element, "srcLang", "trgLang")
        elif element.name == "unit":
            self._locked_ranges.clear()
        if element.name in ("trans-unit", "segment", "ignorable"):
            yield from self._target_slots(element, translates, keeps_space)
            return
        for child in element.children:
            if child.namespace == element.namespace:
                yield from self.slots_in(child, translates, keeps_space)

    def _language_slots(self, element: Element, source: str, target: str) -> Iterator[Slot]:
        """Checks the two attributes that name the languages, and adds the second if missing."""
        self._check_language(element, source, self._languages.source)
        self._check_language(element, target, self._languages.target)
        if not element.attributes.get(target):
            label = self._languages.target
            code = language_tag(label) or "-".join(["x", *regex.findall("[A-Za-z0-9]{1,8}", label)])
            tag = with_attributes(element.start_tag, {target: code})
            yield Slot.with_text(element.start, element.content_start, tag)

    def _check_language(self, element: Element, attribute: str, label: str) -> None:
        """Refuses an attribute that names another language than `label`, if that is a language."""
        code = element.attributes.get(attribute)
        if code and language_tag(label) and label_for_code(code, [label]) is None:
            source, target = self._languages
            problem = f'has {attribute}="{code}", but this translates from {source} into {target}'
            raise _malformed(element, f"{problem}: check the target language and the model")

    def _target_slots(self, unit: Element, translates: bool, keeps_space: bool) -> Iterator[Slot]:
        """Yields the slots for a <trans-unit> or a <segment>, if it needs a translation."""
        original, target = unit.child("source"), unit.child("target")
        if original is None:
            raise _malformed(unit, f"starts a <{unit.name}> with no <source>")
        segmented = unit.child("seg-source") or original  # A target must have the same segments.
        spans = list(self._spans(segmented, translates, _keeps_space(segmented, keeps_space)))
        has_text = any(span.kind is Kind.TEXT for span in spans)
        if unit.name == "ignorable" or not spans or not (translates or has_text):
            return
        if target:
            self._check_language(target, "lang", self._languages.target)
        if target and not self._is_vacant(target, unit, segmented):
            self.kept += 1
            return
        self.added += 1
        if not self._is_version_1:
            tag = with_attributes(unit.start_tag, _SEGMENT_STATE)
            yield Slot.with_text(unit.start, unit.content_start, tag)
        start_tag = self._start_tag(original, target)
        end_tag = f"</{(target or original).prefix}target>"
        if target:
            start, end = target.start, target.end
        else:
            start = end = segmented.end
            start_tag = _indentation_of(segmented) + start_tag
        write = functools.partial(_write_target, start_tag, end_tag)
        yield Slot(start, end, [merged_text(spans)], write)

    def _is_vacant(self, target: Element, unit: Element, original: Element) -> bool:
        """Returns whether a target is empty, or is a copy of the source that awaits translation."""
        state = (target if self._is_version_1 else unit).attributes.get("state")
        if state in _FINISHED_STATES or unit.attributes.get("approved") == "yes":
            return False
        is_copy = _inner_xml(target) == _inner_xml(original)
        return _is_empty(target) or (is_copy and state in _UNTRANSLATED_STATES)

    def _start_tag(self, original: Element, target: Element | None) -> str:
        """Returns the target's start tag. A new one has the source's attributes, as `xml:space`."""
        if target:
            tag = target.start_tag
        else:
            prefix = original.prefix
            renamed = original.start_tag.replace(f"<{prefix}source", f"<{prefix}target", 1)
            tag = with_attributes(renamed, {"xml:lang": None})
        tag = with_attributes(tag, _TARGET_STATE) if self._is_version_1 else tag
        return regex.sub(r"\s*/>$", ">", tag)

    def _spans(self, element: Element, translates: bool, keeps_space: bool) -> Iterator[Span]:
        """Yields the spans of the text and the inline elements in `element`."""
        for child in element.content:
            if isinstance(child, str):
                text = child if keeps_space else _INDENTED_LINE_END.sub(" ", child)
                is_locked = self._locked_ranges or not translates
                yield Span(Kind.PROTECTED, child) if is_locked else Span(Kind.TEXT, text)
            elif child.name in _CONTAINERS and child.content:
                is_fixed = _is_fixed(child) or child.attributes.get("mtype") == "seg"
                opening, closing = (Kind.BREAK,) * 2 if is_fixed else (Kind.OPEN, Kind.CLOSE)
                is_link = child.attributes.get("ctype", child.attributes.get("type")) == "link"
                name = "link" if is_link else f"{child.name} at {child.start}"
                yield Span(opening, child.start_tag, name, is_markup=True)
                yield from self._spans(child, _translates(child, translates), keeps_space)
                yield Span(closing, child.end_tag, name, is_markup=True)
            else:
                yield self._code_span(child)

    def _code_span(self, code: Element) -> Span:
        """Returns the span for an inline element that has no text to translate."""
        attributes = code.attributes
        key = attributes.get("startRef") or attributes.get("rid") or attributes.get("id", "")
        if code.name == "sm" and attributes.get("translate") == "no":
            self._locked_ranges.add(key)
        elif code.name == "em":
            self._locked_ranges.discard(key)
        is_line_break = attributes.get("ctype", attributes.get("subType")) in _LINE_BREAKS
        if is_line_break or code.name == "it" or (code.name != "ph" and _is_fixed(code)):
            kind = Kind.BREAK
        elif code.name in _STARTS + _ENDS:
            kind = Kind.OPEN if code.name in _STARTS else Kind.CLOSE
        else:
            kind = Kind.PROTECTED
        name = f"code {key}" if kind in (Kind.OPEN, Kind.CLOSE) else ""
        return Span(kind, code.xml, name, is_markup=True)


def _translates(element: Element, inherited: bool) -> bool:
    if element.attributes.get("mtype") == "protected":
        return False
    return {"yes": True, "no": False}.get(element.attributes.get("translate", ""), inherited)


def _keeps_space(element: Element, inherited: bool) -> bool:
    return {"preserve": True, "default": False}.get(element.attributes.get("space", ""), inherited)


def _is_fixed(code: Element) -> bool:
    """Returns whether the file forbids moving an inline code past its neighbours."""
    return code.attributes.get("canReorder") in ("no", "firstNo")


def _is_empty(target: Element) -> bool:
    """Returns whether a target holds nothing but space and empty segment markers."""
    markers_are_empty = (child.name == "mrk" and _is_empty(child) for child in target.children)
    return not target.text.strip() and all(markers_are_empty)


def _inner_xml(element: Element) -> str:
    return element.source[element.content_start : element.content_end]


def _indentation_of(element: Element) -> str:
    """Returns the line end and indentation before an element, if it starts a line."""
    start = element.start
    while element.source[start - 1] in " \t":
        start -= 1
    return element.source[start - 1 : element.start] if element.source[start - 1] == "\n" else ""


def _write_target(start_tag: str, end_tag: str, translation: Passage) -> str:
    content = (span.text if span.is_markup else escaped(span.text) for span in translation)
    return start_tag + "".join(content) + end_tag


def _malformed(element: Element, problem: str) -> MalformedError:
    return MalformedError(line_number_at(element.source, element.start), problem)
