"""The cleaning stage, on the toy languages with faults added."""

import random
from unittest import mock

from data_prep.common.options import DataOptions, LanguageFile
from data_prep.corpora import open_corpus
from data_prep.stages.cleaning import CleanedCorpus
from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.api.preparation import inspect_text, prepare_data

SENTENCE = "Der König geht's an, sagt er."


def texts(start=0, stop=600):
    return [toy.lines("mono", language)[start:stop] for language in toy.LANGUAGES]


def mixed(lines, others):
    """Returns `lines` in their order, with `others` inserted at random places."""
    lines, rng = list(lines), random.Random(0)
    for line in others:
        lines.insert(rng.randrange(len(lines)), line)
    return lines


class CleaningTest(TestCase):
    def files(self, name, lines, labels=toy.LANGUAGES):
        paths = (self.file(f"{name}.{n}", "\n".join(text)) for n, text in enumerate(lines))
        return tuple(map(LanguageFile, labels, paths))

    def clean(self, *lines, test=None, labels=toy.LANGUAGES, drops=True):
        """Returns the lines kept, and stores the counts of the findings in `self.found`."""
        test = self.files("test", test, labels) if test else ()
        self.corpus = open_corpus(
            labels, DataOptions(mono=self.files("mono", lines, labels), test=test)
        )
        self.cleaned = CleanedCorpus(self.corpus, labels, self.folder, drops)
        self.found = {(f.kind, f.language): f.count for f in self.cleaned.report.findings}
        return [list(self.cleaned.monolingual(label)) for label in labels]

    def test_clean_text_is_unchanged_and_keeps_its_cache_key(self):
        test = [toy.lines("test", language) for language in toy.LANGUAGES]
        self.assertEqual(self.clean(*texts(), test=test), texts())
        self.assertEqual(self.found, {})
        self.assertEqual(self.cleaned.identity(), self.corpus.identity())
        self.assertEqual(self.cleaned.report.kept["aa"].words, len(" ".join(texts()[0]).split()))

    def test_leaked_lines_are_dropped_even_with_cleaning_off(self):
        (first, second), test = texts(), texts(600, 606)
        forms = ['"He rose." {}', "»Er ging.« {}", '"{}"', "12\t{}", "{}", "and so {} More"]
        leaked = list(map(str.format, forms, test[0]))
        kept = self.clean(first + leaked, second + test[0][:1], test=test, drops=False)
        self.assertEqual(kept, [first, second])
        self.assertEqual(self.found, {("leaked", "aa"): 6, ("leaked", "bb"): 1})
        self.assertNotEqual(self.cleaned.identity(), self.corpus.identity())

    def test_an_exact_copy_of_a_test_line_changes_the_cache_key(self):
        (first, second), test = texts(), texts(600, 606)
        self.assertEqual(self.clean(first + test[0], second, test=test), [first, second])
        self.assertNotEqual(self.cleaned.identity(), self.corpus.identity())

    def test_a_book_on_one_line_loses_only_the_passage_with_a_test_line(self):
        (first, second), test = texts(), texts(300, 301)
        kept = " ".join(self.clean([" ".join(first)], second, test=test)[0])
        self.assertNotIn(first[300], kept)
        self.assertGreater(kept.count("."), 550)

    def test_a_repeated_passage_is_dropped_but_a_commonplace_line_may_recur(self):
        first, second = texts()
        first = [part for line in first for part in (line, "Yes.")]
        self.assertEqual(self.clean(first * 2, second), [first, second])
        self.assertEqual(self.found, {("duplicate", "aa"): 1200})

    @TestCase.cases(a_fifth=(150, 0), both_ways=(150, 150), two_fifths=(400, 0))
    def test_lines_in_the_other_language_are_dropped(self, counts):
        (first, second), (more_first, more_second) = texts(), texts(600, 1000)
        dirty = mixed(first, more_second[: counts[0]]), mixed(second, more_first[: counts[1]])
        self.assertEqual(self.clean(*dirty), [first, second])
        self.assertEqual(self.found["other_language", "aa"], counts[0])

    def test_foreign_lines_are_dropped_in_a_script_without_spaces(self):
        signs = {word: chr(0x4E00 + n) for n, word in enumerate(toy.dictionary("bb").values())}
        first, second = texts(0, 700)
        second = list(
            dict.fromkeys("".join(map(signs.get, s.lower()[:-1].split())) for s in second)
        )
        kept = self.clean(mixed(first[:600], second[600:]), mixed(second[:600], first[600:]))
        self.assertEqual(kept, [first[:600], second[:600]])

    def test_a_line_that_quotes_the_other_language_stays(self):
        first, second = texts()
        first[:50] = [f"{line} {other}" for line, other in zip(first[:50], second, strict=False)]
        self.assertEqual(self.clean(first, second), [first, second])

    def test_shared_text_stays_only_in_the_language_that_it_is_in(self):
        first, second = texts()
        boilerplate = [f"All rights reserved, page {number}." for number in range(30)]
        self.assertEqual(self.clean(first, mixed(second, first)), [first, second])
        self.assertEqual(self.clean(first + boilerplate, boilerplate + second), [first, second])
        self.assertEqual(self.found, {("shared", "aa"): 30, ("shared", "bb"): 30})

    @TestCase.cases(a_tenth=10, a_third=3, half=2)
    def test_close_languages_lose_nothing(self, one_in):
        changed = list(toy.dictionary("aa").values())[::one_in]
        dialect = texts(600, 1200)[0]
        for word in changed:
            dialect = [line.replace(word, word[:-1] + "o") for line in dialect]
        first = texts()[0]
        self.assertEqual(self.clean(first, dialect), [first, dialect])

    def test_a_line_of_two_close_languages_stays_in_the_smaller_text(self):
        first, second = texts()[0], texts(590, 900)[0]
        self.assertEqual(self.clean(first, second), [first[:590], second])
        self.assertEqual(self.found, {("alike", None): 0, ("shared", "aa"): 10})

    def test_cleaning_that_is_off_counts_and_warns_but_drops_nothing(self):
        first, second = texts()
        dirty = [first + first[:7] + texts(600, 609)[1], second]
        self.assertEqual(self.clean(*dirty, drops=False), dirty)
        self.assertEqual(self.found, {("duplicate", "aa"): 7, ("other_language", "aa"): 9})
        self.assertLen(self.cleaned.report.messages("warning"), 1)
        self.assertEqual(self.cleaned.identity(), self.corpus.identity())

    def test_swapped_labels_are_refused_without_a_test_set(self):
        first, second = texts()
        english = [f"The cat of {line}" for line in first]
        self.clean(english, second, labels=("en", "xx"))
        self.assertEqual(self.found, {})
        self.clean(second, english, labels=("en", "xx"))
        self.assertEqual(self.found, {("swapped_labels", None): 0})
        self.assertIn("swap the labels", self.cleaned.report.messages("error")[0])
        self.clean(second, english, labels=("en", "xx"), drops=False)
        self.assertEqual([finding.level for finding in self.cleaned.report.findings], ["warning"])

    def test_one_test_file_in_the_wrong_language_is_refused(self):
        self.clean(*texts(), test=[texts(600, 620)[0], texts(620, 640)[0]])
        self.assertEqual(self.found, {("swapped_set", "bb"): 20})
        self.assertIn("--test bb=FILE", self.cleaned.report.messages("error")[0])

    def test_a_built_in_corpus_loses_only_its_leaks(self):
        lines = {"aa": ["Twice the very same line."] * 2, "bb": ["Twice the very same line."]}
        corpus = mock.Mock(
            identity=list, findings=list, monolingual=lambda label: [*lines[label], f"»{SENTENCE}«"]
        )
        corpus.parallel.return_value = {"aa": [SENTENCE], "bb": ["Other"]}
        corpus.approximate_bytes.return_value = 0
        cleaned = CleanedCorpus(corpus, toy.LANGUAGES, self.folder, drops=True)
        self.assertEqual({label: list(cleaned.monolingual(label)) for label in lines}, lines)

    def config(self, lines, **keys):
        keys = {"data__dev": [], "data__cache": str(self.folder)} | keys
        return toy.config(recipe="random", data__mono=self.files("mono", lines), **keys)

    def test_swapped_files_are_refused_before_any_other_stage(self):
        config = self.config(texts()[::-1])
        self.assertEqual([f.level for f in inspect_text(config).findings], ["error"])
        with self.assertRefused("--test", "--mono", "swap"):
            prepare_data(config)
        self.assertLen(list(self.folder.glob("prepared/[!.]*")), 1)
        data = prepare_data(self.config(texts()[::-1], data__clean=False))
        self.assertIn("swap", data.caveats[0])

    def test_text_in_another_format_is_refused_until_its_format_is_given(self):
        first, second = texts()
        numbered = [[f"{number}\t{line}" for number, line in enumerate(first)], second]
        with self.assertRefused("mono.0", "--mono_format aa=tsv:2"):
            prepare_data(self.config(numbered, data__clean=False))
        for given in ("aa=tsv:2", "lines"):
            report = inspect_text(self.config(numbered, data__mono_format=[given]))
            self.assertEmpty(report.messages("error"))

    def test_dirty_text_gives_the_same_data_as_the_clean_one(self):
        first, second = texts()
        leaked = [f'"{line}"' for line in toy.lines("test", "aa")]
        dirty = mixed(first, texts(600, 750)[1] + leaked) + first, mixed(second, first[:100])
        found = [prepare_data(self.config(lines)) for lines in (texts(), dirty)]
        self.assertNotEqual(*(data.ids_folder for data in found))
        self.assertEqual(*(data.validation_lines() for data in found))
        for language in (0, 1):
            self.assertAllEqual(*(data.real()[language].ids for data in found))
