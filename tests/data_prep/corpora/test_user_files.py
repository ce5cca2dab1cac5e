"""Text as people have it: folders, globs, and formats other than a line for each sentence."""

import gzip
import json
import textwrap

from hypothesis import given
from hypothesis import strategies as st

from data_prep.common.normalization import normalise
from data_prep.common.options import DataOptions, LanguageFile
from data_prep.corpora import open_corpus
from tests.support import strategies, toy
from tests.support.base import TestCase


def paragraphs():
    lines = toy.lines("mono", "aa")
    return [" ".join(lines[start : start + 2 + start % 7]) for start in range(0, 600, 10)]


def wrapped(texts, width=70, between="\n\n"):
    return between.join(textwrap.fill(text, width) for text in texts)


class UserTextCase(TestCase):
    def open(self, path, *formats):
        mono = LanguageFile("aa", path), LanguageFile("bb", toy.folder() / "mono.bb")
        return open_corpus(toy.LANGUAGES, DataOptions(mono=mono, mono_format=formats))

    def read(self, path, *formats):
        return list(self.open(path, *formats).monolingual("aa"))


class ListingTest(UserTextCase):
    def setUp(self):
        super().setUp()
        for name in ("books [1]/sub", "books [1]/.git"):
            (self.folder / name).mkdir(parents=True)
        self.books = self.folder / "books [1]"
        for name in ("b.TXT", "sub/c.aa", "sub/wiki_00", "x.bb", "a.jpg", "._b.txt", ".git/d.txt"):
            (self.books / name).write_text(name)
        (self.books / "a.txt.gz").write_bytes(gzip.compress(b"a.txt"))
        (self.books / "c.jsonl").write_text('{"text": "c.jsonl"}')
        (self.books / "empty.txt").touch()

    def test_a_folder_gives_its_text_files_in_order_and_counts_the_rest(self):
        expected = ["a.txt", "b.TXT", "c.jsonl", "sub/c.aa", "sub/wiki_00"]
        self.assertEqual(self.read(self.books), expected)
        (finding,) = self.open(self.books).findings()
        self.assertEqual((finding.kind, finding.count), ("skipped_files", 2))

    def test_files_that_describe_the_data_are_skipped_and_counted_unless_named(self):
        before = self.read(self.books)
        names = ["LICENSE", "README", "readme_de.txt", "COPYING.txt", "MD5SUMS", "state.json"]
        for name in [*names, "dataset_info.json"]:
            (self.books / name).write_text('{\n "about": "this folder"\n}')
        self.assertEqual(self.read(self.books), before)
        (finding,) = self.open(self.books).findings()
        self.assertEqual((finding.kind, finding.count), ("skipped_files", 9))
        self.assertEqual(self.read(self.books / "*.json*"), ["c.jsonl"])
        self.assertLen(self.read(self.books / "README"), 3)

    def test_a_glob_takes_any_name_and_each_file_once(self):
        self.assertEqual(self.read(self.folder / "*" / "[ax].*"), ["a.jpg", "a.txt", "x.bb"])
        self.assertEqual(self.read(self.folder / "*" / "sub" / "**"), ["sub/c.aa", "sub/wiki_00"])
        with self.assertRefused("*.doc", "matches no"):
            self.read(self.folder / "*.doc")

    def test_a_changed_or_added_file_changes_the_identity_and_a_moved_folder_does_not(self):
        before = self.open(self.books).identity()
        moved = self.books.rename(self.folder / "moved")
        self.assertEqual(self.open(moved).identity(), before)
        (moved / "z.txt").write_text("more")
        self.assertNotEqual(self.open(moved).identity(), before)

    def test_two_folders_may_share_a_licence_but_not_all_their_text(self):
        def open_both(second):
            mono = LanguageFile("aa", self.books / "sub"), LanguageFile("bb", second)
            return open_corpus(toy.LANGUAGES, DataOptions(mono=mono))

        self.assertIn("sub/wiki_00", open_both(self.books).monolingual("bb"))
        with self.assertRefused("both languages"):
            open_both(self.books / "sub" / "*")


class FormatTest(UserTextCase):
    @given(st.lists(strategies.lines(), max_size=4), st.booleans())
    def test_jsonl_gives_the_lines_of_its_text_field(self, lines, is_ascii):
        records = [{"id": 1, "text": "First\nSecond"}, {"text": None}]
        records += [{"text": line} for line in lines]
        content = "\r\n".join(json.dumps(record, ensure_ascii=is_ascii) for record in records)
        expected = ["First", "Second", *filter(None, map(normalise, lines))]
        self.assertEqual(self.read(self.file("a.jsonl", f"\ufeff{content}\n\n")), expected)

    def test_a_record_or_a_field_may_hold_a_long_document(self):
        text = " ".join(["слово"] * 40_000)
        self.assertEqual(self.read(self.file("a.jsonl", json.dumps({"text": text}))), [text])
        self.assertEqual(
            self.read(self.file("a.tsv", f"id\ttext\n1\t{text}"), "aa=tsv:text"), [text]
        )

    def test_json_under_another_name_is_recognised_however_few_its_records(self):
        (finding,) = self.open(self.file("a.txt", '{"text": "Ja"}')).findings()
        self.assertEqual((finding.kind, finding.level), ("json", "error"))

    @TestCase.cases(
        field=("a.txt", '{"body": "Ja\\ud83d", "text": "Nein"}', "aa=jsonl:body"),
        compressed=("a.JSONL.gz", gzip.compress(b'{"text": "Ja"}')),
        column=("a.txt", "12\tJa\r\n\n", "aa=tsv:2"),
        header=("a.tsv", "\ufeffid\tde\ten\n1\tJa\tYes", "aa=tsv:de"),
        one_column=("a.tsv", "Ja\t\n"),
        as_lines=("a.jsonl", "Ja", "lines"),
        for_one_language=("a.txt", "1\tJa", "aa=tsv:2", "lines"),
    )
    def test_the_name_or_the_flag_decides_the_format(self, case):
        self.assertEqual(self.read(self.file(*case[:2]), *case[2:]), ["Ja"])

    @TestCase.cases(
        other_field=("a.jsonl", '{"id": 1, "body": "Ja"}', [], "jsonl:FIELD, with one of ['body']"),
        nested=("a.jsonl", '{"text": "Ja"}\n{"text": ["Ja"]}', [], "line 2 has no text"),
        array=("a.json", '[\n{"text": "Ja"}]', [], "line 1 is not a JSON object"),
        deep=("a.jsonl", "[" * 100_000, [], "line 1 is not a JSON object"),
        columns=("a.tsv", "Ja\tYes", [], "--mono_format tsv:2"),
        short_row=("a.tsv", "1\tJa\n2", ["aa=tsv:2"], "line 2 has no column 2"),
        header=("a.tsv", "id\tde\n1\tJa", ["aa=tsv:text"], "no column 'text'"),
        stray_quote=("a.tsv", 'de\n"Ja", sagte er.', ["aa=tsv:de"], "line 2"),
        doubled_quotes=("a.tsv", '1\tJa\n2\t"Er sagt ""ja""."', ["aa=tsv:2"], "tsv:NAME"),
        all_quoted=("a.tsv", '"1"\t"Ja"\n' * 5, ["aa=tsv:2"], "quoted fields"),
        quoted_tab=("a.tsv", '1\tJa\n2\t"Ja,\tso."', ["aa=tsv:2"], "line 2 has a tab inside"),
        earlier_tab=("a.tsv", '"a\tb"\tJa', ["aa=tsv:2"], "line 1 has a tab inside"),
        table=("a.csv", "1,Ja", [], "TSV"),
        format=("a.txt", "Ja", ["xml"], "lines, wrapped"),
        language=("a.txt", "Ja", ["cc=lines"], "aa= or bb="),
    )
    def test_a_file_that_does_not_fit_its_format_names_the_flag(self, case):
        name, content, formats, cause = case
        with self.assertRefused(cause, "--mono_format"):
            self.read(self.file(name, content), *formats)

    def test_quotes_enclose_fields_under_a_header_and_are_text_otherwise(self):
        path = self.file("a.tsv", '"ID"\t"Text"\r\n1\t"Er sagt ""ja""\tund\r\ngeht."\r\n')
        self.assertEqual(self.read(path, "aa=tsv:text"), ['Er sagt "ja" und', "geht."])
        path = self.file("a.tsv", '1\t"Ja, sagt er.\n2\tNein."')
        self.assertEqual(self.read(path, "aa=tsv:2"), ['"Ja, sagt er.', 'Nein."'])
        self.assertEqual(self.read(self.file("a.tsv", '"Ja."\nNein.')), ['"Ja."', "Nein."])

    @TestCase.cases(narrow=40, usual=70, wide=100)
    def test_wrapped_paragraphs_are_recognised_and_the_flag_joins_them(self, width):
        path = self.file("a.txt", wrapped(paragraphs(), width).replace("\n", "\r\n"))
        (finding,) = self.open(path).findings()
        self.assertRegex(finding.message, "a.txt .* wrapped.* --mono_format aa=wrapped")
        self.assertEqual(self.read(path, "aa=wrapped"), paragraphs())
        self.assertEmpty(list(self.open(path, "aa=wrapped").findings()))

    def test_a_break_after_a_hyphen_or_between_chinese_characters_adds_no_space(self):
        path = self.file("a.txt", "a well-\nknown word -\nso\n\n我爱\n你，\n猫")
        self.assertEqual(self.read(path, "aa=wrapped"), ["a well-known word - so", "我爱你，猫"])

    def test_a_book_without_blank_lines_is_cut_at_sentence_ends(self):
        found = self.read(self.file("a.txt", wrapped(paragraphs(), between="\n")), "aa=wrapped")
        self.assertEqual(" ".join(found), " ".join(paragraphs()))
        self.assertGreater(len(found), 1)
        self.assertTrue(all(line.endswith(".") for line in found))

    @TestCase.cases(
        numbered=("numbered", "aa=tsv:2", lambda n, line: f"{n}\t{line}"),
        verses=("numbered", "remove the numbers", lambda n, line: f"1:{n} {line}"),
        columns=("columns", "aa=tsv:COLUMN", lambda n, line: f"{line}\t{line}"),
        json=("json", "aa=jsonl", lambda n, line: json.dumps({"text": line})),
        indented_json=("json", "JSON Lines", lambda n, line: f'  "line {n}": "{line}",'),
        bpe=("subwords", "@@", lambda n, line: line.replace("a", "a@@ ", 1)),
        pieces=("subwords", "▁", lambda n, line: f" {line}".replace(" ", " ▁")),
        tokenized=("tokenized", "detokenize", lambda n, line: line.replace(".", " .")),
        markup=("markup", "tags", lambda n, line: f"<p>{line}</p>"),
    )
    def test_lines_that_look_like_something_else_are_refused_with_the_remedy(self, case):
        kind, remedy, change = case
        lines = toy.lines("test", "aa")
        path = self.file("a.txt", "\n".join(change(n, line) for n, line in enumerate(lines)))
        (finding,) = self.open(path).findings()
        self.assertEqual((finding.kind, finding.level), (kind, "error"))
        self.assertIn(remedy, finding.message)
        self.assertEmpty(list(self.open(path, "lines").findings()))

    @TestCase.cases(
        subwords=("subwords", "Ha@@ us"),
        tokenized=("tokenized", "Ja , so ."),
        markup=("markup", "<p>Ja</p>"),
    )
    def test_the_text_inside_other_formats_is_checked_too(self, case):
        kind, line = case
        for corpus in (
            self.open(self.file("a.jsonl", f"{json.dumps({'text': line})}\n" * 5)),
            self.open(self.file("a.tsv", f"1\t{line}\n" * 5), "aa=tsv:2"),
            self.open(self.file("a.txt", f"{line}\n\n" * 5), "aa=wrapped"),
        ):
            (finding,) = corpus.findings()
            self.assertEqual((finding.kind, finding.level), (kind, "error"))

    def test_colour_codes_are_removed_in_every_format(self):
        line = "Der \x1b[01;31m\x1b[KKönig\x1b[m\x1b[K."
        self.assertEqual(self.read(self.file("a.txt", line)), ["Der König."])
        self.assertEqual(self.read(self.file("a.txt", line), "aa=wrapped"), ["Der König."])
        record = json.dumps({"text": line})
        self.assertEqual(self.read(self.file("a.jsonl", record)), ["Der König."])

    def test_direct_speech_across_two_columns_is_not_a_quoted_tab(self):
        path = self.file("a.tsv", 'Ja.\tYes.\n"Nein.\tNo."')
        self.assertEqual(self.read(path, "aa=tsv:1"), ["Ja.", '"Nein.'])

    def test_plain_text_is_accepted(self):
        sentences = toy.lines("test", "aa")
        for lines in (
            sentences,
            paragraphs(),
            [line.rstrip(".") for line in sentences],
            [f"\t« {line[:-1]} ? » ..." for line in sentences],
        ):
            self.assertEmpty(list(self.open(self.file("a.txt", "\n".join(lines))).findings()))


class RequestTest(TestCase):
    def open(self, *mono, **sets):
        sets["mono"] = mono
        files = {name: tuple(map(LanguageFile.parse, flags)) for name, flags in sets.items()}
        return open_corpus(["formal", "pt_BR"], DataOptions(**files))

    def test_a_language_may_have_several_files(self):
        a, b, c = (self.file(f"{name} = file", f"{name}\n") for name in "abc")
        corpus = self.open(f"formal={a}", f"pt_BR={b}", f"formal={c}")
        self.assertEqual(list(corpus.monolingual("formal")), ["a", "c"])

    def test_unusable_files_are_named(self):
        good = self.file("good", "text\n")
        blank = [self.file("empty", ""), self.file("blank", " \n\n")]
        same = self.file("same.gz", gzip.compress(b"text\r\n"))
        (self.folder / "bare").mkdir()
        for bad in [*blank, self.folder / "bare", self.folder / "absent", good]:
            with self.assertRefused(bad):
                self.open(f"formal={good}", f"pt_BR={bad}")
        with self.assertRefused(good, "both languages"):
            self.open(f"formal={good}", f"pt_BR={same}")

    def test_wrong_requests_name_the_fix(self):
        a, b = self.file("a", "one\n"), self.file("b", "one\ntwo\n")
        with self.assertRefused("pt_BR=FILE"):
            self.open(f"formal={a}")
        with self.assertRefused("2 lines", "has 1"):
            self.open(f"formal={a}", f"pt_BR={b}", dev=(f"formal={a}", f"pt_BR={b}"))
        with self.assertRefused("--test", "same text"):
            self.open(f"formal={a}", f"pt_BR={b}", test=(f"formal={a}", f"pt_BR={a}"))
        with self.assertRefused("de-en", "--mono"):
            self.open()
