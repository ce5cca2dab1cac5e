from pathlib import Path

from data_prep.common.lines import Encoding
from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.translation.documents import FORMATS, Document
from unmt_tf.translation.documents.base import LanguagePair
from unmt_tf.translation.documents.file_names import format_of


class FormatsTest(TestCase):
    def test_an_unknown_format_is_refused(self):
        with self.assertRefused("choose from text", "docx"):
            scripted.faithful().translate_document("a", "en", "rtf")

    def test_the_format_follows_the_name(self):
        names = ["a.HTM", "README.md.gz", "a.de.srt", "a.pot", "a.de", "a.xlf", "a.vtt", "a.docx"]
        expected = ["html", "markdown", "srt", "po", "text", "xliff", "vtt", "docx"]
        self.assertEqual([format_of(Path(name)) for name in names], expected)

    def test_a_known_format_that_is_not_supported_is_never_taken_as_text(self):
        for name in ["a.json", "a.XML", "a.odt", "a.pdf", "a.yaml.gz", "a.csv", "a.js", "a.ts"]:
            with self.assertRefused(name, "--format"):
                format_of(Path(name), ["de", "en"])
        self.assertEqual(format_of(Path("news.ts"), ["ts", "en"]), "text")

    def test_an_empty_file_stays_empty_with_a_warning(self):
        for format in FORMATS:
            with self.assertLogs("unmt_tf", "WARNING") as logs:
                self.assertEqual(scripted.faithful().translate_document(b"", "en", format), b"")
            self.assertIn("No text to translate", logs.output[0])

    @TestCase.cases(
        neither=("Le roi est parti", "neither German nor English"),
        the_target=("The king went into the house", "looks like English"),
    )
    def test_text_in_another_language_gets_a_warning(self, case):
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            scripted.faithful().translate([case[0]], "en")
            scripted.faithful().translate_document(f"<p>{case[0]}</p>", "en", "html")
        self.assertEqual([case[1] in message for message in logs.output], [True, True])

    def test_mixed_line_ends_stay(self):
        source = "<p>Haus</p>\r\n<p>Brot</p>\n<hr>\r\n\r\n<p>Stein</p>\r<hr>"
        expected = "<p>House</p>\r\n<p>Bread</p>\n<hr>\r\n\r\n<p>Stone</p>\r<hr>"
        self.assertEqual(scripted.faithful().translate_document(source, "en", "html"), expected)

    @TestCase.cases(
        text=("text", "Haus\rBrot\r"),
        wrapped=("wrapped", "Er sah der Haus und der\rBrot und der Stein nicht.\r\rHaus\r"),
        srt=("srt", "1\r00:00:01,000 --> 00:00:02,000\rEr sah\rder Haus.\r\r"),
    )
    def test_a_file_whose_lines_all_end_in_cr_is_read_and_written_so(self, case):
        format, source = case
        translate = scripted.faithful().translate_document
        expected = translate(source.replace("\r", "\n"), "en", format).replace("\n", "\r")
        self.assertEqual(translate(source, "en", format), expected)

    def test_a_wrong_declaration_is_refused_unless_the_user_names_the_encoding(self):
        content = 'msgid "" msgstr "Content-Type: charset=latin-1" msgid "ö" msgstr ""'.encode()
        arguments = content, "po", LanguagePair("de", "en"), "a.po", Encoding()
        with self.assertRefused("a.po is UTF-8, but declares latin-1", "--encoding utf-8"):
            Document(*arguments)
        self.assertEqual(Document(*arguments, follows_declaration=False).passages[0][0].text, "ö")
        with self.assertRefused("a.po declares an unknown encoding"):
            Document(content.replace(b"latin-1", b"rot13"), *arguments[1:])
