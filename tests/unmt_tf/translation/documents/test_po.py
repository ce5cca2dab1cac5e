import gettext
import shutil
import subprocess
import unittest

import polib
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import scripted
from tests.support.documents import KINDS, FormatTestCase, side, soup
from unmt_tf.translation.documents import Document
from unmt_tf.translation.documents.base import LanguagePair

PO = r"""# Der Haus
msgid ""
msgstr ""
"Content-Type: text/plain; charset={CHARSET|UTF-8}\n"
"Language: {|en}\n"
"Plural-Forms: nplurals=3; plural=(n+2)%3;\n"

#. Der Haus
#: haus.c:1
#,{| fuzzy,} c-format
msgid "Der König \"%s\" sah %d Männer.\n"
msgstr "{|The king \"%s\" saw %d men.\n}"

{|#, fuzzy
}msgctxt "Haus"
msgid "_Datei\a"
msgstr "{|_File\a}"

msgid "Haus"
msgstr "Mansion"

{|#, fuzzy
}#| msgid "Brot"
msgid "Haus"
" ist"
msgid_plural "Männer waren"
msgstr[0] "{|House is}"
msgstr[1] "{|Men were"
msgstr[2] "Men were}"

#~ msgid "Stein"
#~ msgstr ""
"""

FROM_GERMAN = r"""msgid ""
msgstr ""
"Content-Type: text/plain; charset=UTF-8\n"
"Last-Translator: {Peter Stein|Automatically generated}\n"
"Language-Team: {German|none}\n"
"Language: {de_DE|en}\n"
"Plural-Forms: {nplurals=3; plural=n==1 ? 2 : n==2;|nplurals=2; plural=(n != 1);}\n"

{|#, fuzzy
}msgid "menu.open"
msgstr "{Datei öffnen|File open}"

#,{| fuzzy,} c-format
msgid "one"
msgid_plural "%d many"
msgstr[0] "{%d Männer|Stone}"
msgstr[1] "{%d Brot"
msgstr[2] "Stein|%d men}"

msgid "untranslated"
msgstr ""

#, fuzzy
msgid "unsure"
msgstr "{Haus|}"

msgid "translator-credits"
msgstr "{Peter Stein|}"
{#~ msgid "old"
#~ msgstr "Haus"
|}"""
# Directives that each format flag gives a meaning to.
DIRECTIVES = {
    "c": ["%s", "%d%%", "% d", "%'lu", "%-*.*f", "<%s>", "%<PRIu64>", "--der=%s", "(%c)"],
    "python": ["%(der)s", "%(der haus)5.2f", "%%"],
    "python-brace": ["{der}", "{haus.der}", "{brot:>10}", "{{", "}}"],
    "java": ["{0}", "{1,number,integer}", "''", "'{'"],
    "csharp": ["{0}", "{1,-5:der haus}", "{{"],
    "qt": ["%1", "%L2"],
    "sh": ["$der", "${haus}"],
    "scheme": ["~a", "~s", "~%"],
}
needs_gettext = unittest.skipUnless(shutil.which("msgfmt"), "needs gettext")


def plural(singular, general, flag="c-format"):
    originals = f'msgid "{singular}"\nmsgid_plural "{general}"\n'
    return f'#, {flag}\n{originals}msgstr[0] ""\nmsgstr[1] ""\n'


def header(*fields):
    return 'msgid ""\nmsgstr ""\n' + "".join(f'"{field}\\n"\n' for field in fields)


def copied(source, to):
    """Returns the catalogue for the language `to` in which each text is its own translation."""
    document = Document(source, "po", LanguagePair("en", to))
    return document.written_with(document.passages)


class PoTest(FormatTestCase):
    format = "po"

    def test_only_the_words_change_with_any_line_ends(self):
        self.assertOnlyWordsChange(PO, bom="")

    @settings(max_examples=30)
    @given(st.data())
    def test_a_damaged_document_is_translated_or_refused(self, data):
        self.assertSurvivesDamage(side(PO, 0), data)

    @FormatTestCase.cases(
        open_string=('msgid "a"\nmsgstr "b\n', "line 2"),
        no_msgstr=('msgid "a"\nmsgstr ""\n\nmsgid "b"\n', "line 4"),
        no_msgid=('\nmsgstr "a"\n', "line 2"),
    )
    def test_a_malformed_document_is_refused_with_the_place(self, case):
        self.assertMalformed(*case)

    def test_a_catalogue_of_the_source_language_is_translated_from_its_translations(self):
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            self.assertOnlyWordsChange(FROM_GERMAN, bom="")
        self.assertIn("2 of 5 messages are left empty", logs.output[0])

    @FormatTestCase.cases(
        code="Language: fr", name="Language: French", team="Language-Team: French team <fr@li.org>"
    )
    def test_a_catalogue_of_a_third_language_is_refused(self, field):
        self.assertMalformed(f'{header(field)}msgid "Haus"\nmsgstr ""', "language fr")

    @FormatTestCase.cases(
        no_spaces='msgid"Haus"msgstr""',
        strings_on_one_line='  msgid "Ha" "us" msgstr "" ""',
        escapes=r'msgid "\110a\x75s" msgstr ""',
        header_last='msgid "Haus"\nmsgstr ""\n' + header("Language: en_GB"),
        empty_msgid_with_context='msgctxt "a"\nmsgid ""\nmsgstr ""\nmsgid "Haus"\nmsgstr ""',
    )
    def test_all_that_gettext_reads_is_read(self, source):
        found = scripted.faithful().translate_document(source, "en", "po")
        self.assertIn('msgstr "House"', found)
        self.assertEqual(found.count("Language: en"), 1)

    def test_bytes_are_read_in_the_headers_charset(self):
        source = header("Content-Type: text/plain; charset=ISO-8859-1") + 'msgid "König" msgstr ""'
        found = scripted.faithful().translate_document(source.encode("latin-1"), "en", "po")
        self.assertRegex(found.decode(), '(?s)charset=UTF-8.*"König" msgstr "King"')

    def test_a_translation_that_would_crash_the_program_is_left_out(self):
        source = '#, c-format\nmsgid "Haus %d"\nmsgstr ""\n'
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            found = scripted.faithful().translate_document(
                source, "en", "po", glossary={"Haus": "%s"}
            )
        self.assertEndsWith(found, source)
        self.assertIn("Line 3", logs.output[0])

    def test_a_plural_rule_that_is_not_known_gets_a_warning(self):
        with self.assertLogs("unmt_tf", "WARNING"):
            self.assertIn("plural=(n != 1)", copied(plural("a", "b"), "qaa"))


@needs_gettext
class GettextTest(FormatTestCase):
    def compiled(self, catalogue):
        """Returns the catalogue as a program sees it, if `msgfmt --check` accepts all of it."""
        output = self.folder / "a.mo"
        command = ["msgfmt", "--check", "--use-fuzzy", "-o", output, self.file("a.po", catalogue)]
        result = subprocess.run(command, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stderr + catalogue)
        with output.open("rb") as file:
            return gettext.GNUTranslations(file)

    @FormatTestCase.cases(
        french=("fr", 3, [0, 1], []),
        russian=("ru", 3, [1, 21, 101], []),
        arabic=("ar", 6, [1], [1]),
        japanese=("ja", 1, [], []),
        lower_sorbian=("dsb", 4, [1, 101], []),
        portuguese=("pt_BR", 3, [0, 1], []),
    )
    def test_a_template_gets_the_languages_plural_forms(self, case):
        language, forms, singular, without_number = case
        messages = plural("%d file", "%d files") + plural("One dog", "%d dogs")
        messages += plural("A cat in %s", "%d cats in %s") + plural(
            "Ox", "%d oxen", "python-format"
        )
        for rule in ("nplurals=INTEGER; plural=EXPRESSION;", "nplurals=2; plural=n != 1;"):
            catalogue = self.compiled(copied(header(f"Plural-Forms: {rule}") + messages, language))
            self.assertStartsWith(catalogue.info()["plural-forms"], f"nplurals={forms};")
            for msgid, expected in [("%d file", singular), ("One dog", without_number)]:
                numbers = [0, 1, 2, 5, 11, 21, 101]
                found = [n for n in numbers if catalogue.ngettext(msgid, "", n) == msgid]
                self.assertEqual(found, expected)

    @settings(max_examples=25)
    @given(KINDS, st.data())
    def test_gettext_accepts_every_message_whatever_the_model_writes(self, kind, data):
        template = ""
        for language, directives in DIRECTIVES.items():
            text = data.draw(soup(*directives, "\\n", '\\"', "\\033[1m", "\\t"))
            template += (
                f'#, {language}-format\nmsgctxt "{language}"\nmsgid "\\nEr {text}"\nmsgstr ""\n'
            )
        found = scripted.unruly(kind).translate_document(template, "en", "po")
        self.compiled(found)
        self.assertLen(polib.pofile(found).fuzzy_entries(), len(DIRECTIVES), found)
