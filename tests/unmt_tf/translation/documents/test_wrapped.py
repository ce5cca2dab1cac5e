import re

from hypothesis import given, settings

from tests.support import scripted
from tests.support.documents import KINDS, FormatTestCase, soup

LONG = "Der König ging in der Haus und sah der Brot und der"
WRAPPED = f"⟦{LONG}|The king went into the house and saw the bread and⟧"


class WrappedTest(FormatTestCase):
    format = "wrapped"

    @FormatTestCase.cases(
        plain="Er sah\nder Haus.",
        capital="Er sah der\nHaus.",
        quoted="> - Er sah\n>   der Haus.",
        hyphenated="Er sah der Ha-\nus.",
    )
    def test_a_sentence_is_translated_whole(self, source):
        self.assertOneSentence(source)

    @FormatTestCase.cases(
        paragraph=f"{WRAPPED}\n⟦Stein|the stone⟧.\n",
        item=f"> 1. {WRAPPED}\n>    ⟦Stein|the stone⟧.\n> 2. ⟦Haus|House⟧",
        heading=f"⟦Haus|House⟧\n{WRAPPED}\n⟦Stein|the stone⟧.",
        underlined="⟦Haus|House⟧\n====\n⟦Brot|Bread⟧\n\n\n  ⟦Stein|Stone⟧  \n",
        address="⟦Der König|The king⟧\n⟦Haus|House⟧ 1\n⟦Stein|Stone⟧",
        table="⟦haus|house⟧    1\n⟦brot|bread⟧    2",
        code="```\nder\nHaus\n```\n⟦Haus|House⟧",
    )
    def test_the_layout_is_kept(self, sample):
        self.assertTranslates(sample)

    def test_a_compound_keeps_its_hyphen_at_the_end_of_a_line(self):
        self.assertIn("Ab-cd ab-cd", self.translated("Ab-cd ab-\ncd"))

    def test_a_fence_that_is_never_closed_gets_a_warning(self):
        self.assertWarnsOf("⟦Haus|House⟧\n```\nHaus", "line 2")

    @settings(max_examples=60)
    @given(KINDS, soup("\n", "\n", "\n\n", "\n- ", "\n> ", "\n  ", "https://a.de/b", "12"))
    def test_paragraphs_and_addresses_survive(self, kind, text):
        found = self.translated(text, scripted.unruly(kind))
        landmarks = re.compile(r"\n\s*\n|https://a.de/b")
        self.assertEqual(landmarks.findall(found), landmarks.findall(text), found)
