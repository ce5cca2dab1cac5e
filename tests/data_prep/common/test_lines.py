"""Decoding files into lines."""

import bz2
import gzip
import lzma
import shutil
import unicodedata
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from data_prep.common.lines import MAX_LINE_LENGTH, Encoding, read_lines, read_parallel
from tests.support import strategies
from tests.support.base import TestCase

CLEAN = "Grüße für dich.\nZwei Wörter\n"


class ReadLinesTest(TestCase):
    @TestCase.cases(
        crlf=CLEAN.replace("\n", "\r\n"),
        mixed=CLEAN.replace("\n", "\r\n", 1),
        no_final_newline=CLEAN.strip(),
        trailing_spaces=CLEAN.replace("\n", " \t\n"),
        bom="\ufeff" + CLEAN,
        decomposed=unicodedata.normalize("NFD", CLEAN),
        unusual_spaces=CLEAN.replace(" ", "\xa0\u2009"),
        invisible=CLEAN.replace("r", "r\u200b\xad\ufffc\u034f\u3164"),
        selectors=CLEAN.replace("r", "r\ufe0f\u200d\u180e\U000e0041"),
    )
    def test_a_file_as_people_save_it_gives_the_clean_lines(self, text):
        self.assertEqual(list(read_lines(self.file("a", text))), CLEAN.splitlines())

    @TestCase.cases(gz=("gz", gzip), bz2=("bz2", bz2), xz=("xz", lzma))
    def test_compressed_files_are_read_and_cut_ones_refused(self, case):
        name, packed = f"мой text.{case[0]}", case[1].compress(CLEAN.encode())
        self.assertEqual(list(read_lines(self.file(name, packed))), CLEAN.splitlines())
        with self.assertRefused(name):
            list(read_lines(self.file(name, packed[:-12])))

    @given(st.lists(strategies.lines(), max_size=5))
    def test_only_lf_ends_a_line(self, lines):
        path = self.file("a", "".join(f"{line}\n" for line in lines))
        self.assertLen(list(read_lines(path)), len(lines))

    def test_joiners_that_carry_meaning_stay(self):
        text = "می\u200cروم 👩\u200d🔬 ❤\ufe0f 1\ufe0f\u20e3"
        self.assertEqual(list(read_lines(self.file("a", text))), [text])

    @TestCase.cases(latin_1=("latin-1", 2), utf_16=("utf-16", 1), no_bom=("utf-16-be", 1))
    def test_other_encodings_need_the_flag(self, case):
        path = self.file("a", "plain\nfür\n".encode(case[0]))
        with self.assertRefused(path, f"line {case[1]}", "--encoding"):
            list(read_lines(path))
        self.assertEqual(list(read_lines(path, Encoding(case[0]))), ["plain", "für"])

    @TestCase.cases(bom="utf-16", little_endian="utf-16-le", big_endian="utf-16-be", wide="utf-32")
    def test_wide_encodings_are_named_under_any_flag_and_the_advice_works(self, actual):
        path = self.file("a", "Der König\n".encode(actual))
        for encoding in (Encoding(), Encoding(errors="replace"), Encoding("cp1252")):
            with self.assertRefused(path, f"--encoding {actual}"):
                list(read_lines(path, encoding))
        self.assertEqual(list(read_lines(path, Encoding(actual))), ["Der König"])

    def test_utf8_is_not_garbled_by_the_encoding_of_another_file(self):
        with self.assertRefused("is UTF-8, not cp1252"):
            list(read_lines(self.file("a", CLEAN), Encoding("cp1252")))
        self.assertEqual(list(read_lines(self.file("a", "plain"), Encoding("cp1252"))), ["plain"])

    def test_bad_bytes_can_be_replaced(self):
        lines = read_lines(self.file("a", b"f\xfcr\n"), Encoding(errors="replace"))
        self.assertEqual(list(lines), ["f\ufffdr"])

    @TestCase.cases(zip="zip", tar="tar", gztar="gztar", xztar="xztar")
    def test_an_archive_is_refused_as_one_whatever_its_name(self, kind):
        self.file("a.txt", CLEAN)
        archive = Path(shutil.make_archive(self.folder / "books", kind, self.folder, "a.txt"))
        unnamed = self.file("books.txt", archive.read_bytes())
        for path in (archive, unnamed):
            for encoding in (Encoding(), Encoding(errors="replace")):
                with self.assertRefused(path, "archive", "unpack"):
                    list(read_lines(path, encoding))

    def test_a_document_is_refused_as_one(self):
        with self.assertRefused("a.PDF", "save it as text"):
            list(read_lines(self.file("a.PDF", "%PDF-1.7\n")))

    def test_cr_line_ends_are_named(self):
        with self.assertRefused("CR"):
            list(read_lines(self.file("a", "one\rtwo\r")))

    def test_a_line_past_the_limit_is_refused_by_number(self):
        with self.assertRefused("line 2"):
            list(read_lines(self.file("a", "short\n" + "x" * (MAX_LINE_LENGTH + 1))))

    def test_a_missing_file_and_a_folder_are_named(self):
        for path in (self.folder / "absent", self.folder):
            with self.assertRefused(path):
                list(read_lines(path))


class ReadParallelTest(TestCase):
    def test_unequal_counts_are_both_named(self):
        with self.assertRefused("4 lines", "has 3"):
            read_parallel([self.file("a", "x\n" * 3), self.file("b", "y\n" * 4)])

    def test_blank_lines_at_the_very_end_do_not_count(self):
        paths = [self.file("a", "x\n\nz\n\n\n"), self.file("b", "1\n2\n3")]
        self.assertEqual(read_parallel(paths), [["x", "", "z"], ["1", "2", "3"]])
