import csv
import gzip
import io

from hypothesis import given
from hypothesis import strategies as st

from data_prep.common.lines import Encoding
from data_prep.corpora.sentence_pairs import read_sentence_pairs
from data_prep.corpora.sheets import write_sheet
from tests.support import scripted
from tests.support.base import TestCase

PAIR = ("Der König, er ging.", "The king; he went.")
FORMULAS = ["=1+1", "+A1", "-2", "@SUM(A1)", "\t=1", " =1", "a;=1", "a\n=1", '"=1', "＝1"]
VALUES = ["007", "1. Mai", "3/4", "1e5", "50%", "TRUE"]


def tmx(*units, start=""):
    """Returns a TMX file. Each unit maps language codes to segments."""
    variants = (
        "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items())
        for unit in units
    )
    body = "\n".join(f"<tu><note>No text</note>{one}</tu>" for one in variants)
    return f'{start}<tmx version="1.4"><header srclang="de"/><body>{body}</body></tmx>'


def xliff(version, *units):
    """Returns an XLIFF file from English into German, given the content of each unit."""
    if version == 1:
        body = "".join(f'<trans-unit id="1">{unit}</trans-unit>' for unit in units)
        return (
            '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"><file '
            f'source-language="en-US" target-language="de_DE"><body>{body}</body></file></xliff>'
        )
    body = "".join(f'<unit id="1">{unit}</unit>' for unit in units)
    return f'<xliff version="2.0" srcLang="en" trgLang="de"><file id="f">{body}</file></xliff>'


class ReadingCase(TestCase):
    def read(self, name, content, languages=("de", "en"), **options):
        return read_sentence_pairs(self.file(name, content), languages, **options)


class XmlTest(ReadingCase):
    def test_tmx_gives_the_closest_regions_among_other_languages(self):
        content = tmx(
            {"hsb-DE": "Kral", "dsb_DE": "Kral 1", "DE-de": "König 1"},
            {"de-AT": "Jänner", "de": "Januar", "dsb": "januar"},
            {"xyz-DE": "Other", "dsb": "Sam"},
            {"de": " ", "dsb": "Sam"},
        )
        expected = [("Kral 1", "König 1"), ("januar", "Januar")]
        self.assertEqual(self.read("a.tmx", content, ["dsb", "de"]), expected)

    @TestCase.cases(
        paired=('<bpt i="1">&lt;b&gt;</bpt>A<ept i="1">&lt;/b&gt;</ept>b <hi>c</hi>', "Ab c"),
        lone=("<it>{</it>A <ph>&lt;img <sub>Alt</sub></ph> b<ph>1</ph>.", "A b."),
        line_break=("A.<ph>&lt;br&gt;</ph>B &amp;\n    c", "A. B & c"),
    )
    def test_native_code_is_dropped_and_text_is_kept(self, case):
        self.assertEqual(self.read("a.tmx", tmx({"de": case[0], "en": "x"})), [(case[1], "x")])

    def test_tmx_may_be_compressed_utf_16_with_a_dtd(self):
        start = '<?xml version="1.0" encoding="UTF-16"?><!DOCTYPE tmx SYSTEM "tmx14.dtd">'
        content = tmx({"de": PAIR[0], "en": PAIR[1]}, start=start).encode("utf-16")
        self.assertEqual(self.read("a.TMX.gz", gzip.compress(content)), [PAIR])

    def test_xliff_1_gives_segments_but_no_copies_or_alternatives(self):
        def segments(*texts):
            return " ".join(f'<mrk mtype="seg" mid="{i}">{x}</mrk>' for i, x in enumerate(texts))

        content = xliff(
            1,
            '<source><g id="1">King</g><x id="2"/></source><target><g id="1">König</g></target>',
            '<source>Copy</source><target state="new">Copy</target>',
            '<source>OK</source><target state="final">OK</target>',
            "<source>One</source><alt-trans><target>Eins</target></alt-trans>",
            f"<source>A. B.</source><seg-source>{segments('A.', 'B.')}</seg-source>"
            f"<target>{segments('C.', 'D.')}</target>",
        )
        expected = [("König", "King"), ("OK", "OK"), ("C.", "A."), ("D.", "B.")]
        self.assertEqual(self.read("a.xlf", content), expected)

    @TestCase.cases(
        version_1=(1, "<source>King</source>", "needs-review-translation", "translated"),
        version_2=(2, "<segment><source>King</source></segment>", "translated", "reviewed"),
    )
    def test_our_own_draft_is_read_only_after_its_review(self, case):
        version, unit, state, reviewed = case
        draft = scripted.faithful().translate_document(xliff(version, unit), "de", "xliff")
        self.assertEmpty(self.read("a.xlf", draft))
        self.assertEqual(self.read("a.xlf", draft.replace(state, reviewed)), [("König", "King")])

    @TestCase.cases(
        entity=(tmx(start='<!DOCTYPE tmx [<!ENTITY a "b">]>'), "entity a"),
        cut_short=(tmx({"de": "a"})[:-9], "line 1 is not well-formed"),
        other_languages=(tmx({"de": "a", "fr-CA": "b"}), "no text in en", "de, fr-CA"),
        other_xml=("<html/>", "<html>"),
        deep=(tmx({"de": "<hi>" * 200}), "deep"),
        encoding=(tmx(start='<?xml version="1.0" encoding="nothing"?>'), "save it as UTF-8"),
    )
    def test_a_bad_file_is_refused(self, case):
        with self.assertRefused("a.tmx", *case[1:]):
            self.read("a.tmx", case[0])


class SheetTest(ReadingCase):
    @TestCase.cases(
        excel=("a.csv", '\ufeffen-US;de_DE\r\n"{1}";{0}\r\n;Allein\r\n;\r\n'),
        named_delimiter=("a.csv", "\ufeffsep=|\nGerman|English\n{0}|{1}"),
        title_and_columns=("a.csv", 'My list\nid,draft (en),de,EN text\n1,No,"{0}",{1}\n2,No,B,\n'),
        tabs=("a.txt", "de\tfr\ten\n{0}\tNon\t{1}\n"),
    )
    def test_it_reads_what_spreadsheets_save(self, case):
        self.assertEqual(self.read(case[0], case[1].format(*PAIR)), [PAIR])

    def test_cells_keep_their_text(self):
        content = 'de,en\r\n"Ko\u0308nig\xa0 ""A""\r\nB",\'Tis so\r\n'
        self.assertEqual(self.read("a.csv", content), [('Ko\u0308nig\xa0 "A"\nB', "'Tis so")])
        content = 'de\ten\n"Komm", sagte er.\t"Come."\n'
        self.assertEqual(self.read("a.tsv", content), [('"Komm", sagte er.', '"Come."')])
        content = "de;en\nKönig;king\n".encode("cp1252")
        found = self.read("a.csv", content, encoding=Encoding("cp1252"))
        self.assertEqual(found, [("König", "king")])

    @TestCase.cases(
        no_header=("a.csv", "Der König,The king\n", "which column"),
        roles=("a.csv", "source,target\nKönig,king\n", "which column"),
        only_drafts=("a.csv", "de,draft (en)\nKönig,king\n", "which column"),
        empty=("a.csv", "", "which column"),
        unquoted_comma=("a.csv", "de,en\nJa, gut,Yes\n", "line 2 has more columns"),
        open_quote=("a.csv", 'de,en\n"Ja,Yes\n', "line 2"),
        workbook=("a.xlsx", "PK", "save it as CSV"),
    )
    def test_an_unclear_sheet_is_refused(self, case):
        with self.assertRefused(case[0], case[2]):
            self.read(*case[:2])

    def test_no_written_cell_is_a_formula_or_a_value_with_any_delimiter(self):
        sheet = write_sheet("de", "en", [(text, text) for text in FORMULAS + VALUES])
        self.assertStartsWith(sheet.decode(), '\ufeff"de","en","draft"\r\n')
        self.assertEmpty(self.read("a.csv", sheet))
        for delimiter in ",;\t":
            text = io.StringIO(sheet.decode("utf-8-sig"), newline="")
            for cell in (cell for row in csv.reader(text, delimiter=delimiter) for cell in row):
                self.assertNotRegex(cell, r"\A\s*[-=+@＝]")
                self.assertNotIn(cell, VALUES)

    @given(st.lists(st.sampled_from([*FORMULAS, *VALUES, *"'\",;- \n", "Kö"]), min_size=1))
    def test_a_sheet_that_a_spreadsheet_saved_again_gives_the_original_text(self, parts):
        text = "".join(parts)
        written = write_sheet("en", "de", [(text, "Draft")]).decode("utf-8-sig")
        header, row = csv.reader(io.StringIO(written, newline=""))
        for delimiter in ",;":
            saved = io.StringIO()
            csv.writer(saved, delimiter=delimiter).writerows([header, [row[0], "Ja", row[2]]])
            expected = [("Ja", text)] if text.strip() else []
            self.assertEqual(self.read("a.csv", saved.getvalue()), expected)
