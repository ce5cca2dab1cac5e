"""What the tests of the document formats share."""

import html.parser
import re
from collections import Counter

from hypothesis import strategies as st

from data_prep.common.errors import UserError
from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.translation.user_warnings import collected_warnings

KINDS = st.sampled_from(scripted.KINDS)
WORDS = [*scripted.WORDS, "König", "gut.", "ging,", "Merkel"]


def side(sample, index):
    """Returns a sample's source (0) or translation (1). `{source|translation}` marks a change."""
    first, *rest = (part.split("}") for part in sample.split("{"))
    return first[0] + "".join(both.split("|")[index] + after for both, after in rest)


def soup(*parts):
    return st.lists(st.sampled_from([*WORDS, *parts, *parts]), max_size=30).map(" ".join)


class Markup(html.parser.HTMLParser):
    """Each tag with its attributes and the tags around it."""

    def __init__(self, page):
        super().__init__()
        self.found, self.open = Counter(), []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found[tag, str(attributes), *self.open] += 1
        self.open += [tag] * (tag not in ("br", "img"))

    handle_startendtag = handle_starttag

    def handle_endtag(self, tag):
        self.found["end", tag, self.open.pop() if self.open else None] += 1


class FormatTestCase(TestCase):
    """Checks that apply to every format. A subclass names its `format`."""

    format = ""

    def assertOnlyWordsChange(self, sample, bom="\ufeff"):
        """Checks a sample for `side`, also with a BOM and CRLF. `bom` is what the BOM becomes."""
        source, expected = side(sample, 0), side(sample, 1)
        for kind in ("plain", "prose"):
            translate = scripted.faithful(kind).translate_document
            self.assertEqual(translate(source, "en", self.format), expected)
        found = translate("\ufeff" + source.replace("\n", "\r\n"), "en", self.format)
        self.assertEqual(found, bom + expected.replace("\n", "\r\n"))

    def translated(self, source, translator=None, **options):
        """Returns the translation into English, which is word for word by default."""
        translator = translator or scripted.faithful()
        return translator.translate_document(source, "en", self.format, **options)

    def assertTranslates(self, sample):
        """Checks a sample in which `⟦source|translation⟧` marks all that may change."""
        source, expected = (re.sub(r"(?s)⟦(.*?)\|(.*?)⟧", rf"\{n}", sample) for n in (1, 2))
        self.assertEqual(self.translated(source), expected)

    def assertWarnsOf(self, sample, message):
        """Checks a sample as `assertTranslates` does, and that a warning holds `message`."""
        with collected_warnings() as warnings:
            self.assertTranslates(sample)
        self.assertIn(message, " ".join(warnings))

    def assertOneSentence(self, source):
        """Checks that the model reads "Er sah der Haus" as the document's only segment."""
        translator = scripted.faithful("prose")
        translator.translate_document(source, "en", self.format)
        [[segment]] = translator.backend.batches
        self.assertEqual(segment[:4], ["er", "sah", "der", "haus"])

    def assertMalformed(self, source, message):
        """Checks that the document is refused with a message that holds `message`."""
        with self.assertRefused(message):
            scripted.faithful().translate_document(source, "en", self.format)

    def assertSurvivesDamage(self, source, data):
        """Damages the source at random, and checks that it is translated or clearly refused."""
        start, length = data.draw(st.integers(0, len(source))), data.draw(st.integers(0, 40))
        damaged = source[:start] + data.draw(st.text('\n\t "<>[]*|#\\1', max_size=3))
        try:
            found = scripted.unruly().translate_document(
                damaged + source[start + length :], "en", self.format
            )
        except UserError as error:
            self.assertRegex(str(error), r"line \d+")
        else:
            self.assertNotRegex(found, "[\ufdd0-\ufdef]")
