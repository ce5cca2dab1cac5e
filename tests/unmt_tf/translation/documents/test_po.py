import shutil
import subprocess
import unittest

import polib
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import scripted
from tests.support.documents import WORDS, FormatTestCase, side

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

    @unittest.skipUnless(shutil.which("msgfmt"), "needs gettext")
    def test_gettext_accepts_a_translated_template_even_with_its_fuzzy_entries(self):
        plural = 'msgid "%d Haus"\nmsgid_plural "%d Männer in %s"\nmsgstr[0] ""\nmsgstr[1] ""\n'
        entries = [plural.replace("Haus", "Haus %s")]
        entries += [f'msgid "\\n%s {word} %d%% gut %lu: {word}\\n"\nmsgstr ""\n' for word in WORDS]
        template = "".join(f"#, c-format\n{entry}\n" for entry in entries)
        for kind in scripted.KINDS:
            path = self.file("a.po", scripted.unruly(kind).translate_document(template, "en", "po"))
            command = ["msgfmt", "--check", "--use-fuzzy", "-o", self.folder / "a.mo", path]
            result = subprocess.run(command, capture_output=True, text=True)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertLen(polib.pofile(str(path)).fuzzy_entries(), len(entries))
