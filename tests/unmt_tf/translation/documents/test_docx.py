import struct
import zipfile
from collections import Counter
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from data_prep.common.errors import UserError
from tests.support import scripted
from tests.support.base import TestCase
from tests.support.documents import KINDS, WORDS
from tests.support.word_files import (
    W,
    archive,
    docx,
    field,
    outline,
    paragraph,
    parts_of,
    run,
    tree,
)
from unmt_tf.translation.documents import docx_format
from unmt_tf.translation.user_warnings import collected_warnings

FOOTNOTE = '<w:r><w:footnoteReference w:id="2"/></w:r>'
DELETED = '<w:del w:id="3"><w:r><w:delText>Brot </w:delText></w:r></w:del>'
START, END = '<w:bookmarkStart w:id="1" w:name="a"/>', '<w:bookmarkEnd w:id="1"/>'
TAB = "<w:r><w:tab/></w:r>"
FIELD_MARKS = "<fldChar/><instrText>{}</instrText><fldChar/>{}<fldChar/>"


def inside(name, *runs):
    return f"<w:{name}>{''.join(runs)}</w:{name}>"


def text_box(*paragraphs):
    return inside("r", inside("pict", inside("txbxContent", *paragraphs)))


def translate(content, translator=None):
    return (translator or scripted.faithful()).translate_document(content, "en", "docx")


class DocxTest(TestCase):
    @TestCase.cases(
        formatting=(["Der ", run("König", "b"), " ging."], "The <b>king</b> went."),
        runs_inside_a_word=(["Der Kö", '<w:proofErr w:type="x"/>', "nig"], "The king"),
        formatted_initial=([run("D", "b"), "er König"], "The king"),
        bookmark_inside_a_word=(
            ["Der Kön", START, END, "ig ging"],
            "The king<bookmarkStart/><bookmarkEnd/> went",
        ),
        link=(
            ["Er sah ", inside("hyperlink", run("der Haus", "u")), "."],
            "He saw <hyperlink><u>the house</u></hyperlink>.",
        ),
        footnotes=(
            ["Der König,", FOOTNOTE, " er ging.", FOOTNOTE, " Komm!"],
            "The king,<footnoteReference/> he went.<footnoteReference/> Come!",
        ),
        footnotes_after_markup_and_a_comma=(
            [inside("hyperlink", run("Haus")), ",", FOOTNOTE, " der "]
            + [run("König", "b"), ",", FOOTNOTE, " er"],
            "<hyperlink>House</hyperlink>,<footnoteReference/> "
            "the <b>king</b>,<footnoteReference/> he",
        ),
        mostly_underlined=(
            ["Er ", run("sah der Haus", "u"), " nicht"],
            "He <u>saw the house</u> not",
        ),
        tracked_changes=(
            ["Er sah ", DELETED, inside("ins", run("Stein")), " nicht."],
            "He saw <del><delText>Brot </delText></del><ins>stone</ins> not.",
        ),
        insertion_inside_a_word=(
            ["Der Kö", inside("ins", run("n")), "ig ging"],
            "The <ins>king</ins> went",
        ),
        field=(
            ["Er sah ", field("REF a", run("Haus")), " nicht."],
            f"He saw {FIELD_MARKS.format('REF a', 'Haus')} not.",
        ),
        link_field=(
            ["Er sah ", field("HYPERLINK der", run("Haus")), " nicht."],
            f"He saw {FIELD_MARKS.format('HYPERLINK der', 'house')} not.",
        ),
        tab=(["Haus", TAB, "Brot &amp; Stein"], "House<tab/>Bread & stone"),
        hidden=(["Der ", run("Haus ", "vanish"), "König"], "The <vanish>Haus </vanish>king"),
        text_box=(
            [text_box(paragraph("Der Haus")), "Der König"],
            "<pict><txbxContent><p>The house</p></txbxContent></pict>The king",
        ),
    )
    def test_markup_stays_with_its_words(self, case):
        parts, expected = case
        for kind in ("plain", "prose"):
            found = translate(docx(paragraph(*parts)), scripted.faithful(kind))
            self.assertEqual(outline(tree(found)), f"<p>{expected}</p>")

    def test_a_sentence_is_translated_whole_and_markup_follows_words_that_move(self):
        parts = ["Er", FOOTNOTE, " ", run("sah", "i"), " der ", run("Haus", "b")]
        translator = scripted.faithful(rewrite=reversed)
        found = outline(tree(translate(docx(paragraph(*parts)), translator)))
        self.assertEqual(translator.backend.batches, [[["er", "sah", "der", "haus"]]])
        self.assertEqual(found, "<p><b>House</b> the <i>saw</i> he<footnoteReference/></p>")

    def test_a_bookmark_starts_before_it_ends_though_its_words_change_places(self):
        source = docx(paragraph("Er ", START, "sah der Haus", END, " nicht"))
        found = outline(tree(translate(source, scripted.faithful(rewrite=reversed))))
        self.assertRegex(found, "<bookmarkStart/>.*<bookmarkEnd/>")

    def test_tables_headers_footers_and_notes_are_translated_and_other_parts_are_copied(self):
        table = inside("tbl", inside("tr", inside("tc", paragraph("Brot"))))
        untouched = paragraph("<w:proofErr/>", "12", "3")
        notes = inside("footnote", paragraph("<w:r><w:footnoteRef/></w:r>", " Komm her!"))
        stories = {"header": paragraph("Haus"), "footer": paragraph("Stein"), "footnotes": notes}
        source = docx(table + untouched, **stories)
        found = translate(source)
        texts = ["".join(tree(found, part).itertext()) for part in ["document", *stories]]
        self.assertEqual(texts, ["Bread123", "House", "Stone", " Come here!"])
        self.assertIn(untouched.encode(), parts_of(found)["word/document.xml"])
        self.assertEqual(list(parts_of(found)), list(parts_of(source)))
        self.assertEqual(parts_of(found)["word/media/a.png"], b"\x89PNG Haus")
        self.assertEqual([one.get(f"{W}val") for one in tree(found).iter(f"{W}lang")], ["en"])

    def test_a_field_may_go_on_through_paragraphs(self):
        for instruction, expected in [("TOC", "House Bread"), ("BIBLIOGRAPHY", "Haus Brot")]:
            entries = f"{run('Haus')}</w:p><w:p>{run(' Brot')}"
            found = tree(translate(docx(paragraph(field(instruction, entries)) + paragraph(" Er"))))
            self.assertEqual("".join(one.text for one in found.iter(f"{W}t")), f"{expected} He")

    def test_the_user_is_told_of_text_that_is_not_translated(self):
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            translate(docx("<w:altChunk/>"))
        self.assertRegex("".join(logs.output), "embedded documents.*No text")

    def test_the_user_is_told_of_comments_and_descriptions_only_if_there_are_any(self):
        for text, count in [("Haus", 2), ("", 0)]:
            picture = inside("r", inside("drawing", f'<w:docPr name="a" descr="{text}"/>'))
            comments = inside("comment", paragraph(text)) if text else ""
            with collected_warnings() as warnings:
                translate(docx(paragraph("Brot", picture), comments=comments))
            self.assertLen(warnings, count)


class RefusalTest(TestCase):
    PARTS = parts_of(docx(paragraph("Haus")))
    BODY = "word/document.xml"

    @TestCase.cases(
        text=(b"Der Haus", "not a Word document"),
        other_archive=(archive({"content.xml": "<a/>"}), "not a Word document"),
        password=(b"\xd0\xcf\x11\xe0 and more", "password"),
        cut_off=(archive(PARTS)[:-30], "damaged"),
        other_compression=(archive(PARTS, zipfile.ZIP_BZIP2), "not packed as Word"),
        open_tag=(docx("\n<w:p>"), "word/document.xml whose line 2"),
        deep=(docx("<w:ins>" * 500 + "</w:ins>" * 500), "deep"),
        entity=(archive(PARTS | {BODY: '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'}), "entity b"),
        string=("Der Haus", "bytes"),
    )
    def test_a_file_that_is_not_a_sound_document_is_refused(self, case):
        with self.assertRefused(case[1]):
            translate(case[0])

    @TestCase.cases(
        pictures=("word/media/a.png", docx_format.MAX_UNPACKED_BYTES, "200 MB"),
        text=(BODY, docx_format.MAX_XML_BYTES + 1, "20 MB"),
        understated=(BODY, 10, "damaged"),
    )
    def test_the_sizes_in_the_directory_are_checked_before_unpacking(self, case):
        name, size, cause = case
        content = bytearray(archive(self.PARTS))
        struct.pack_into("<I", content, content.rindex(name.encode()) - 22, size)
        with self.assertRefused(cause), mock.patch.object(docx_format, "story_template") as parse:
            translate(bytes(content))
        parse.assert_not_called()

    @settings(max_examples=60)
    @given(st.data())
    def test_a_damaged_file_is_translated_or_refused(self, data):
        content = bytearray(archive(self.PARTS))
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
        try:
            self.assertEqual(outline(tree(translate(bytes(content)))), "<p>House</p>")
        except UserError as error:
            self.assertStartsWith(str(error), "the document ")


TEXTS = st.lists(st.sampled_from([*WORDS, *" " * 30, *'".,(', "&amp;", "&lt;b>"]), max_size=8)
RUNS = st.builds(
    lambda words, properties: run("".join(words), *properties),
    TEXTS,
    st.sampled_from([(), (), ("b",), ("i",), ("vanish",)]),
)
KEPT = [FOOTNOTE, DELETED, TAB, START + END, field("PAGE", run("der")), text_box(paragraph("Er"))]
WRAPPERS = {
    "link": lambda runs: inside("hyperlink", runs),
    "insertion": lambda runs: inside("ins", runs),
    "control": lambda runs: inside("sdt", "<w:sdtPr/>", inside("sdtContent", runs)),
    "link field": lambda runs: field("HYPERLINK a", runs),
    "field": lambda runs: field("REF a", runs),
}


@st.composite
def contents(draw, depth=3):
    """Draws the content of a paragraph, in which links, insertions and fields may be nested."""
    parts = draw(st.lists(st.one_of(RUNS, st.sampled_from(KEPT)), max_size=5))
    for name in draw(st.lists(st.sampled_from(list(WRAPPERS)), max_size=min(depth, 2))):
        wrapped = WRAPPERS[name](draw(contents(depth - 1)))
        parts.insert(draw(st.integers(0, len(parts))), wrapped)
    return "".join(parts)


def structure(root):
    """Counts each element other than runs, with its attributes, its ancestors and any kept text."""
    found = Counter()
    for element in root.iter():
        path = [one.tag for one in [element, *element.iterancestors()]]
        if f"{W}rPr" not in path and element.tag not in (f"{W}r", f"{W}t"):
            found[*path, str(element.attrib), element.text] += 1
    return found


class WhateverTheModelWritesTest(TestCase):
    @settings(max_examples=60)
    @given(KINDS, st.lists(contents().map(paragraph), min_size=1, max_size=2))
    def test_only_runs_of_text_change_and_fields_stay_whole(self, kind, paragraphs):
        source = docx("".join(paragraphs))
        before, after = tree(source), tree(translate(source, scripted.unruly(kind)))
        self.assertEqual(structure(after), structure(before))
        page_field = FIELD_MARKS.format("PAGE", "der")
        self.assertEqual(outline(after).count(page_field), outline(before).count(page_field))
        open_fields = []
        for mark in after.iter(f"{W}fldChar"):
            step = mark.get(f"{W}fldCharType")
            if step != "begin":
                self.assertEqual(open_fields.pop(), "begin" if step == "separate" else "separate")
            open_fields += [step] * (step != "end")
        self.assertEmpty(open_fields)
