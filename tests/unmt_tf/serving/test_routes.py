"""The server's API: its parameters, answers, warnings and files."""

import urllib.error
import urllib.parse
import urllib.request
from unittest import mock

from libretranslatepy import LibreTranslateAPI

from tests.support import word_files
from tests.support.base import TestCase
from tests.support.serving import TO_ENGLISH, ServerCase, wait_until
from unmt_tf.serving import files
from unmt_tf.serving.parameters import MAX_BODY_BYTES
from unmt_tf.translation.languages import find_language, language_name

# Its markup has far more English words than its text has German ones.
STYLED_PAGE = f"<style>{'the house is good, ' * 200}</style><p class='the king'>Der König</p>"


class TranslateTest(ServerCase):
    def test_the_libretranslate_client_works_with_the_right_key_only(self):
        self.start(api_key="schlüssel")
        client = LibreTranslateAPI(self.url, "schlüssel")
        self.assertEqual(
            client.translate("Der König\n\n  Stein", "de", "en"), "The king\n\n  Stein"
        )
        self.assertEqual(client.translate("The king", "auto", "de"), "Der König")
        self.assertEqual(client.detect("The king went."), [{"language": "en", "confidence": 100}])
        self.assertEqual(client.languages()[0], {"code": "de", "name": "German", "targets": ["en"]})
        for key in (None, "wrong"):
            with self.assertRaisesRegex(urllib.error.HTTPError, "403"):
                LibreTranslateAPI(self.url, key).translate("Haus", "de", "en")

    def test_json_takes_html_lists_and_alignments(self):
        self.start()
        found = self.translate('<p title="Haus">Der <b>König</b> &lt;</p>', format="html")[1]
        self.assertEqual(found, {"translatedText": '<p title="House">The <b>king</b> &lt;</p>'})
        found = self.translate(["Der Haus\nBrot", "", "gut"], alternatives=2)[1]
        self.assertEqual(found["translatedText"], ["The house\nBread", "", "good"])
        self.assertEqual(found["alternatives"], [[], [], []])
        self.assertEqual(self.translate([])[1]["translatedText"], [])
        [alignment] = self.translate("Er sah Stein.", alignments=True)[1]["alignments"]
        self.assertEqual(alignment["output"], ["He", "saw", "Stein", "."])
        self.assertEqual(alignment["links"], [[i, i, True] for i in range(4)])

    def test_the_source_is_detected_once_and_without_the_markup(self):
        self.start()
        found = self.translate(STYLED_PAGE, source="auto", format="html")[1]
        self.assertEqual(found["translatedText"], STYLED_PAGE.replace("Der König", "The king"))
        self.assertEqual(found["detectedLanguage"], {"language": "de", "confidence": 100})
        found = self.upload("a.html", STYLED_PAGE.encode(), source="auto")[1]
        with urllib.request.urlopen(found["translatedFileUrl"]) as response:
            self.assertIn(b"The king", response.read())
        found = self.translate("Haus https://example.org/the/king/is/good", source="auto")[1]
        self.assertStartsWith(found["translatedText"], "House ")
        found = self.translate(["Der König", "here", "Brot"], source="AUTO")[1]
        self.assertEqual([x["language"] for x in found["detectedLanguage"]], ["de"] * 3)

    def test_a_language_code_may_have_any_case_and_a_region(self):
        self.start()
        for source, target in [("DE", "EN"), ("de_DE", "en-US")]:
            found = self.translate("Haus", source=source, target=target)
            self.assertEqual(found, (200, {"translatedText": "House"}))

    def test_health_needs_no_key(self):
        self.start(api_key="key")
        self.assertEqual(self.get("/health"), (200, {"status": "ok"}))

    def test_the_answer_has_the_warnings_of_its_own_request(self):
        self.start()
        for (status, answer), causes in [
            (self.translate("Haus\n```\nHaus"), ["line 2"]),
            (self.translate("Haus\n" * 500 + "```"), ["line 501"]),  # It is parsed in a thread.
            (self.translate("Le roi est parti\n```"), ["line 2", "neither German nor English"]),
            (self.translate("The king went into the house"), ["looks like English"]),
            (self.translate("The king went", source="auto"), ["in English already"]),
            (self.upload("a.txt", b""), ["No text to translate"]),
            (self.upload("a.po", b'msgid "Haus"\nmsgstr "Home"\n'), ["header", "kept", "No text"]),
            (self.translate("Der König sah Merkel"), []),
        ]:
            self.assertEqual(status, 200)
            for warning, cause in zip(answer.get("warnings", []), causes, strict=True):
                self.assertIn(cause, warning)

    def test_only_warnings_from_outside_a_request_reach_the_log(self):
        self.start()
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            self.translate("Haus\n```")
            self.translator.translate(["```"], "en")
        [message] = logs.output
        self.assertIn("line 1", message)

    def test_a_bad_request_is_refused_with_its_cause(self):
        self.start()
        form = "application/x-www-form-urlencoded"
        for (status, answer), expected_status, cause in [
            (self.translate(""), 400, "q is missing"),
            (self.translate(5), 400, "q must be a string"),
            (self.translate(["a", None]), 400, "list of strings"),
            (self.translate("a", target="fr"), 400, "use de or en"),
            (self.translate("a", target="\ud800"), 400, "use de or en"),
            (self.translate("a", source="eng"), 400, "use de or en"),
            (self.translate("a", format="rtf"), 400, "choose from text"),
            (self.translate("a", format="docx"), 400, "give a file"),
            (self.translate("a\ud800"), 400, "surrogate"),
            (self.translate("<xliff>\n<a", format="xliff"), 400, "line 2"),
            (self.translate(["a"] * 1001), 413, "at most 1,000"),
            (self.post("/translate", "[" * 100_000), 400, "not JSON"),
            (self.post("/translate", "[]"), 400, "JSON object"),
            (self.post("/translate", "q=%ff", form), 400, "UTF-8"),
            (self.post("/translate", {"q": "a"}, form), 400, "Content-Type"),
            (self.post("/translate", "a", "multipart/form-data"), 400, "boundary"),
            (self.post("/detect", "", **{"Content-Length": MAX_BODY_BYTES + 1}), 413, "1,000,000"),
            (self.post("/detect", iter([b"a" * (MAX_BODY_BYTES + 1)])), 413, "1,000,000"),
            (self.upload("a.odt", b"a"), 400, ".docx"),
            (self.upload("a.docx", b"a"), 400, "a.docx is damaged"),
            (self.upload("a.srt", b"\n\xe4"), 400, "a.srt, line 2 is not utf-8"),
            (self.post("/translate_file", TO_ENGLISH), 400, "file is missing"),
            (self.post("/absent", {}), 404, "Not Found"),
        ]:
            self.assertIn(cause, answer["error"])
            self.assertEqual(status, expected_status, cause)


class FileTest(ServerCase):
    def add(self, content=b"Haus"):
        """Translates a file, and returns a function that gives the status of its download."""
        url = self.upload("a.txt", content)[1]["translatedFileUrl"]
        return lambda: self.send("GET", urllib.parse.urlsplit(url).path).getresponse().status

    def test_a_file_comes_back_with_the_target_language_in_its_name(self):
        self.start()
        url = self.upload("../ä.md", "# Der König\r\n".encode())[1]["translatedFileUrl"]
        with urllib.request.urlopen(url) as response:
            self.assertEqual(response.read(), b"# The king\r\n")
            self.assertEndsWith(response.headers["Content-Disposition"], "''%C3%A4.en.md")
            self.assertEqual(response.headers["Cache-Control"], "no-store")

    def test_a_word_document_comes_back_as_one(self):
        self.start()
        answer = self.upload("a.docx", word_files.docx(word_files.paragraph("Der König")))[1]
        with urllib.request.urlopen(answer["translatedFileUrl"]) as response:
            self.assertEqual(
                word_files.outline(word_files.tree(response.read())), "<p>The king</p>"
            )
        offered = self.get("/frontend/settings")[1]["supportedFilesFormat"]
        self.assertContainsSubset([".docx", ".xlf", ".vtt"], offered)

    def test_an_archive_cannot_hold_more_text_than_a_request_may(self):
        self.start()
        status, answer = self.upload(
            "a.docx", word_files.docx(word_files.paragraph("a " * 500_001))
        )
        self.assertEqual(status, 400)
        self.assertIn("1,000,000 characters", answer["error"])

    def test_a_file_expires(self):
        self.start()
        kept = self.add()
        with mock.patch.object(files, "LIFETIME_MINUTES", 0):
            expired = self.add()
        wait_until(lambda: expired() == 404)
        self.assertEqual(kept(), 200)

    @TestCase.cases(by_count=("MAX_FILES", 2), by_size=("MAX_TOTAL_BYTES", 2 * len("House")))
    def test_the_oldest_file_makes_room(self, limit):
        self.start()
        self.enterContext(mock.patch.object(files, *limit))
        downloads = [self.add() for _ in range(4)]
        self.assertEqual([status() for status in downloads], [404, 404, 200, 200])


class LanguagesTest(TestCase):
    def test_a_code_finds_its_label_only_if_that_is_clear(self):
        for code, labels, expected in [
            ("pt-br", ["pt", "pt_BR"], 1),
            ("pt-BR-x", ["pt", "pt_BR"], 1),
            ("pt-PT", ["pt", "pt_BR"], 0),
            ("pt", ["en", "pt_BR"], 1),
            ("pt-PT", ["en", "pt_BR"], None),
            ("pt", ["pt_BR", "pt_PT"], None),
            ("Formal", ["casual", "formal"], 1),
        ]:
            self.assertEqual(find_language(code, labels), expected, code)

    def test_small_languages_have_names_and_other_labels_stay(self):
        names = {
            "dsb": "Lower Sorbian",
            "ast": "Asturian",
            "pt_BR": "Portuguese (Brazil)",
            "sr_Latn": "Serbian (Latin)",
            "formal": "formal",
        }
        self.assertEqual({label: language_name(label) for label in names}, names)
