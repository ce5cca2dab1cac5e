"""Gettext catalogues and templates. Each new translation is marked fuzzy, so that it is reviewed.

A template, or a catalogue of the target language, is completed from its msgids. A catalogue of the
source language becomes one of the target language, by translating its translations. That is how
ast.po is made from es.po, although the msgids are English.
"""

import codecs
import functools
import itertools
import logging
from collections.abc import Callable, Iterator, Sequence

import regex

from unmt_tf.translation.documents.base import LanguagePair, MalformedError, Slot, line_number_at
from unmt_tf.translation.documents.po_header import ENGLISH_RULE, Header, PluralRule
from unmt_tf.translation.documents.po_messages import MessageSyntax
from unmt_tf.translation.documents.po_syntax import Entry, quoted, read_entries
from unmt_tf.translation.languages import label_for_code, language_name, language_tag
from unmt_tf.translation.markup.spans import Passage
from unmt_tf.translation.user_warnings import warn

_HEADER_STRINGS = regex.compile(rb'msgid\s*+""\s*+msgstr(?:\s*+"((?:[^"\\\n]|\\.)*+)")++')
_CHARSET = regex.compile(rb"(?i)charset=([\w.:-]+)")
# By convention, these messages are translated by the names of the translators.
_CREDITS = ("translator-credits", "translator_credits")
log = logging.getLogger(__name__)


def declared_encoding(content: bytes) -> str | None:
    """Returns the header's charset. A template has none yet, and ASCII is a part of UTF-8."""
    for header in _HEADER_STRINGS.finditer(content):
        if charset := _CHARSET.search(b"".join(header.captures(1))):
            name = charset[1].decode()
            is_unset = name.lower() in ("charset", "ascii", "us-ascii")
            return None if is_unset or content.startswith(codecs.BOM_UTF8) else name
    return None


def find_slots(source: str, languages: LanguagePair) -> Iterator[Slot]:
    """Yields slots that set the header for the target language, and that fill in the messages."""
    entries = list(read_entries(source))
    header_entry = next((entry for entry in entries if entry.is_header), None)
    header = Header(header_entry.translations[0] if header_entry else "")
    messages = [entry for entry in entries if not (entry.is_header or entry.is_obsolete)]
    own_label = label_for_code(header.language or "", [languages.target, languages.source])
    if header_entry and header.language and not own_label and language_tag(languages.target):
        raise MalformedError(
            line_number_at(source, header_entry.translations_start),
            f"starts a header for the language {header.language}, but this translates from "
            f"{languages.source} into {languages.target}: give a catalogue of one of these, or "
            "the .pot template",
        )
    catalogue = _Catalogue(header, messages, languages, own_label == languages.source)
    catalogue.update_header()

    new_header = f"msgstr {quoted(header.text)}"
    if header_entry is None:
        yield Slot.with_text(0, 0, f'msgid ""\n{new_header}\n\n')
    for entry in entries:
        if entry is header_entry:
            if header.text != entry.translations[0]:
                yield Slot.with_text(entry.translations_start, entry.end, new_header)
        elif entry.is_obsolete:
            if catalogue.changes_language:  # msgmerge would revive it, in the wrong language.
                line_end = source.startswith("\n", entry.end)
                yield Slot.with_text(entry.start, entry.end + line_end, "")
        elif not entry.is_header:
            yield from catalogue.slots_of(entry, source)
    catalogue.report()


class _Catalogue:
    """Decides what each message of one file is translated from, and into which plural forms."""

    def __init__(
        self,
        header: Header,
        messages: Sequence[Entry],
        languages: LanguagePair,
        changes_language: bool,
    ) -> None:
        """`changes_language` says that the file's translations are in the source language."""
        self._header, self._languages, self.changes_language = header, languages, changes_language
        self._names_language = header.language is not None
        self._translated = sum(any(entry.translations) for entry in messages)
        self._total, self._without_source = len(messages), 0
        # The msgids of a catalogue with translations are English, as gettext assumes.
        is_english = label_for_code("en", [languages.source]) is not None
        self._reads_msgids = not (changes_language and self._translated) or is_english

        stated = PluralRule.parse(header.get("Plural-Forms"))
        self._source_rule = stated or PluralRule.of_language(languages.source) or ENGLISH_RULE
        is_template = not (self._names_language or self._translated)
        describes_msgids = is_template and stated and stated.numbers == ENGLISH_RULE.numbers
        kept_rule = None if changes_language or describes_msgids else stated
        has_plurals = any(len(entry.originals) > 1 for entry in messages)
        self._rule = kept_rule or self._target_rule(has_plurals)
        self._writes_rule = not kept_rule and (has_plurals or bool(header.get("Plural-Forms")))

    def update_header(self) -> None:
        """Changes the header to that of the translated catalogue."""
        header, target = self._header, self._languages.target
        if "charset=utf-8" not in header.get("Content-Type").lower():
            header.set("Content-Type", "text/plain; charset=UTF-8")
        if self.changes_language:  # These are the values that `msginit --no-translator` writes.
            header.set("Last-Translator", "Automatically generated")
            header.set("Language-Team", "none")
            header.remove(r"X-(?![\w-]*Source)[\w-]*(?:Language|Country)[\w-]*")
        elif self._translated == self._total > 0:
            return  # Nothing is added, so the file may well be in another language.
        if self.changes_language or not (self._names_language and header.get("Language")):
            header.set("Language", (language_tag(target) or target).replace("-", "_"))
        if self._writes_rule:
            header.set("Plural-Forms", self._rule.text)

    def _target_rule(self, is_needed: bool) -> PluralRule:
        rule = PluralRule.of_language(self._languages.target)
        if rule is None and is_needed:
            warn(
                f"The plural rule of {self._languages.target} is not known, so the header has "
                "that of English: check its Plural-Forms"
            )
        return rule or ENGLISH_RULE

    def slots_of(self, entry: Entry, source: str) -> Iterator[Slot]:
        """Yields the slot that translates or empties an entry, unless the entry is to be kept."""
        if any(entry.translations) and not self.changes_language:
            return
        syntax = MessageSyntax(entry.flags)
        texts = self._texts_to_translate(entry, syntax)
        start = entry.body_start if entry.flags_start is None else entry.flags_start
        assert start is not None
        flag = "#, fuzzy\n" if entry.flags_start is None else " fuzzy,"
        writer = _EntryWriter(
            syntax,
            texts,
            forms=len(self._rule.numbers) if len(entry.originals) > 1 else None,
            flag="" if "fuzzy" in entry.flags else flag,
            originals=source[start : entry.translations_start],
            line=functools.partial(line_number_at, source, entry.translations_start),
        )
        yield Slot(start, entry.end, list(map(syntax.passage, writer.distinct_texts)), writer.write)

    def _texts_to_translate(self, entry: Entry, syntax: MessageSyntax) -> list[str]:
        """Returns the source text for each msgstr of the new entry, or nothing if it has none."""
        if entry.originals[0] in _CREDITS:
            return []
        is_plural = len(entry.originals) > 1
        is_complete = len(entry.translations) == len(self._source_rule.numbers) or not is_plural
        if is_complete and all(entry.translations) and "fuzzy" not in entry.flags:
            forms, rule = entry.translations, self._source_rule
        elif self._reads_msgids:
            forms, rule = entry.originals, ENGLISH_RULE
        else:
            self._without_source += 1
            return []
        if not is_plural:
            return forms
        return [_plural_source(forms, rule, numbers, syntax) for numbers in self._rule.numbers]

    def report(self) -> None:
        """Tells the user how many messages were left as they were, or empty."""
        if self._without_source:
            warn(
                f"{self._without_source} of {self._total} messages are left empty, as their "
                f"translation into {language_name(self._languages.source)} is missing or fuzzy"
            )
        if self.changes_language or not self._translated:
            return
        if not self._names_language:
            source, target = self._languages
            warn(
                "The header names no language, so the existing translations are taken to be in "
                f"{language_name(target)}. If they are in {language_name(source)}, add "
                f"'Language: {source}' to translate them"
            )
        if self._translated == self._total:
            warn("Every message already has a translation, which is kept")
        else:
            log.info("%d of %d messages keep their translation", self._translated, self._total)


def _plural_source(
    forms: Sequence[str], rule: PluralRule, numbers: set[int], syntax: MessageSyntax
) -> str:
    """Returns the one of a message's source `forms` to translate for a target form's `numbers`.

    A form that leaves out the number, such as "One file", cannot serve the Russian form that also
    goes with 21. The general form is used instead.
    """
    form = rule.form_for(numbers)
    best, general = forms[form], forms[rule.general_form]
    serves_all = len(numbers) <= 2 and numbers <= rule.numbers[form]
    if serves_all and syntax.may_omit_number(best, general):
        return best
    return best if syntax.has_same_placeholders(best, general) else general


class _EntryWriter:
    """Writes an entry from its flags to its last msgstr."""

    def __init__(
        self,
        syntax: MessageSyntax,
        texts: Sequence[str],
        forms: int | None,
        flag: str,
        originals: str,
        line: Callable[[], int],
    ) -> None:
        """Stores the parts of the entry.

        Args:
            syntax: The entry's format directives.
            texts: The source text of each msgstr. Without any, the entry is written untranslated.
            forms: The number of plural forms, or None for a message without a plural.
            flag: What to insert to mark the entry as fuzzy.
            originals: The file's text from that place up to the first msgstr.
            line: Returns the entry's line number, which only a warning needs.
        """
        self.distinct_texts = list(dict.fromkeys(texts))
        self._syntax, self._texts, self._line = syntax, texts, line
        self._flag, self._originals = flag, originals
        self._keywords = [f"msgstr[{form}]" for form in range(forms)] if forms else ["msgstr"]

    def write(self, *translations: Passage) -> str:
        """Returns the entry's new text, given the translation of each of `distinct_texts`."""
        written = {
            text: self._syntax.written(translation, text)
            for text, translation in zip(self.distinct_texts, translations, strict=True)
        }
        if None in written.values():
            warn(f"Line {self._line()} is left empty, as its translation changed a placeholder")
            written = {}
        strings = [written[text] or "" for text in self._texts] if written else []
        pairs = itertools.zip_longest(self._keywords, strings, fillvalue="")
        lines = [f"{keyword} {quoted(string)}" for keyword, string in pairs]
        return (self._flag if written else "") + self._originals + "\n".join(lines)
