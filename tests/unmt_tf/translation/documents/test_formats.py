from pathlib import Path

from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.translation.documents.file_names import format_of


class FormatsTest(TestCase):
    def test_an_unknown_format_is_refused(self):
        with self.assertRefused("choose from text", "docx"):
            scripted.faithful().translate_document("a", "en", "rtf")

    def test_the_format_follows_the_name(self):
        names = ["a.HTM", "README.md.gz", "a.de.srt", "a.pot", "a.de"]
        found = [format_of(Path(name)) for name in names]
        self.assertEqual(found, ["html", "markdown", "srt", "po", "text"])
