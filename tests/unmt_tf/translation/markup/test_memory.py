from hypothesis import given

from tests.support import scripted, word_files
from tests.support.base import TestCase
from tests.support.documents import KINDS, Markup, soup

STORED = "Off  went the king\xa0& co…"  # No model or rule would write this.
MEMORY = {
    "Der König ging.": STORED,
    "Datei öffnen": "open…",
    "Er sah 5 km/h.": "He saw 3 mph.",
    "Er ist **gut**.": "**Fine** he is.",
    "Komm her. Komm her.": "Do come.",
    "Komm her.": "Come\nhere!",
    "Stein ging.": "Never.",
    "Er sah %s.": "%s was seen.",
}


def translate(line, translator=None, **options):
    return (translator or scripted.faithful()).translate([line], "en", memory=MEMORY, **options)[0]


def document(content, format, memory=MEMORY):
    return scripted.faithful().translate_document(content, "en", format, memory=memory)


class MemoryTest(TestCase):
    @TestCase.cases(
        line=("Der König ging.", STORED),
        spacing=("  Der\xa0Ko\u0308nig   ging.", f"  {STORED}"),
        inside=("Er ist gut. Der König ging. Er sah.", f"He is good. {STORED} He saw."),
        twice=("Der König ging. Der König ging.", f"{STORED} {STORED}"),
        layout=("- Datei öffnen\tHaus", "- open…\tHouse"),
        speech=("Er sagte: „Der König ging.“ Gut.", f"He said: „{STORED}“ Good."),
        protected_text=("Gut. Er sah 5 km/h.", "Good. He saw 3 mph."),
        stored_marks=("Gut. Er ist **gut**.", "Good. **Fine** he is."),
        other_marks=("Der <b>König</b> ging.", STORED.replace("king", "<b>king</b>")),
        marks_around=("**Datei öffnen**", "**open…**"),
        longest=("Komm her. Komm her. Komm her.", "Do come. Come here!"),
    )
    def test_a_stored_sentence_gets_exactly_its_translation(self, case):
        for kind in scripted.KINDS:
            self.assertEqual(translate(case[0], scripted.faithful(kind)), case[1])

    @TestCase.cases(
        other_case="der könig ging.",
        other_mark="Der König ging!",
        part_of_a_sentence="Er sagte Datei öffnen und ging.",
        after_an_abbreviation="Dr. Stein ging.",
        code="Er sah `Gut. Der König ging. Gut.`",
    )
    def test_anything_else_is_left_to_the_model(self, line):
        self.assertEqual([translate(line)], scripted.faithful().translate([line], "en"))

    def test_neither_the_model_nor_the_glossary_sees_a_stored_sentence(self):
        translator = scripted.faithful()
        found = translate("Der König ging.", translator, glossary={"König": "monarch"})
        self.assertEqual(found, STORED)
        self.assertEmpty(translator.backend.batches)

    def test_a_file_works_both_ways_and_its_later_entry_wins(self):
        memory = self.file("a.csv", "en,de\nOld,Haus\nNew,Haus\nNew,Neu\n")
        translator = scripted.faithful()
        self.assertEqual(translator.translate(["Haus"], "en", memory=memory), ["New"])
        self.assertEqual(translator.translate(["Old", "New"], "de", memory=memory), ["Haus", "Neu"])

    def test_html_keeps_its_tags_and_escapes_the_stored_text(self):
        page = (
            '<p><i>Gut. Der <a href="x">König</a>\n ging.</i> Er sah.<img alt="Datei öffnen"></p>'
        )
        self.assertEqual(
            document(page, "html"),
            '<p><i>Good. Off  went the <a href="x">king</a>\xa0&amp; co…</i> He saw.'
            '<img alt="open…"></p>',
        )

    def test_a_sentence_that_would_lose_a_picture_is_left_to_the_model(self):
        page = "<p>Der König <img> ging.</p>"
        memory = MEMORY | {"Der König <img> ging.": "Gone."}
        self.assertEqual(document(page, "html", memory), "<p>The king <img> went.</p>")

    def test_docx_keeps_its_formatting(self):
        paragraph = word_files.paragraph("Gut. Der ", word_files.run("König", "b"), " ging.")
        found = word_files.tree(document(word_files.docx(paragraph), "docx"))
        expected = f"<p>Good. {STORED.replace('king', '<b>king</b>')}</p>"
        self.assertEqual(word_files.outline(found), expected)

    def test_po_keeps_its_directives_and_line_ends(self):
        found = document('#, c-format\nmsgid "Er sah %s.\\n"\nmsgstr ""\n', "po")
        self.assertIn('msgstr "%s was seen.\\n"', found)

    @given(
        soup("Der König ging.", "<b>Der König</b> ging.", "<i>Gut. Der</i> König ging.", "<br>"),
        soup("Der König <u></u>ging.<img>", "<a>Datei öffnen</a>", "Der König <b>ging. Er</b>"),
        KINDS,
    )
    def test_no_tag_is_lost_whatever_the_model_writes(self, first, second, kind):
        page = f"<p>{first} <em>{second}</em></p>"
        found = scripted.unruly(kind).translate_document(page, "en", "html", memory=MEMORY)
        self.assertEqual(Markup(found).found, Markup(page).found)
