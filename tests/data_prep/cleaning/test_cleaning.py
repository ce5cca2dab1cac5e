import random
from unittest import mock

from hypothesis import given, settings
from hypothesis import strategies as st

from data_prep.cleaning.leaks import Leaks
from data_prep.common.options import DataOptions, LanguageFile
from data_prep.corpora import open_corpus
from data_prep.stages.cleaning import CleanedCorpus
from tests.support import strategies, toy
from tests.support.base import TestCase
from unmt_tf.api.preparation import inspect_text, prepare_data

SENTENCE = "Der König geht's an, sagt er."


def texts(start=0, stop=600):
    return [toy.lines("mono", language)[start:stop] for language in toy.LANGUAGES]


def mixed(lines, others):
    """The first keep their order."""
    lines, rng = list(lines), random.Random(0)
    for line in others:
        lines.insert(rng.randrange(len(lines)), line)
    return lines


class LeakTest(TestCase):
    @given(strategies.lines(), st.sampled_from(' "»«(„—\t'), strategies.lines())
    @settings(max_examples=40)
    def test_a_held_out_line_is_found_whatever_surrounds_it(self, before, mark, after):
        leaks = Leaks([SENTENCE, "Yes.", "我们明天去北京。"])
        for line in (SENTENCE, SENTENCE.replace("'", "’"), "我们明天去北京。"):
            self.assertTrue(leaks.are_in(f"{before}{mark}{line}{after}"))
        self.assertFalse(leaks.are_in(f"{before} Yes. {SENTENCE.replace('er.', 'sie.')}"))


class CleaningTest(TestCase):
    def files(self, name, lines, labels=toy.LANGUAGES):
        paths = (self.file(f"{name}.{n}", "\n".join(text)) for n, text in enumerate(lines))
        return tuple(map(LanguageFile, labels, paths))

    def clean(self, *lines, test=None, labels=toy.LANGUAGES, drops=True):
        """Gives the lines kept, and leaves the counts of the findings in `self.found`."""
        test = self.files("test", test, labels) if test else ()
        self.corpus = open_corpus(
            labels, DataOptions(mono=self.files("mono", lines, labels), test=test)
        )
        self.cleaned = CleanedCorpus(self.corpus, labels, self.folder, drops)
        self.found = {(f.kind, f.language): f.count for f in self.cleaned.report.findings}
        return [list(self.cleaned.monolingual(label)) for label in labels]

    def test_clean_text_stays_whole_and_keeps_what_was_prepared_from_it(self):
        test = [toy.lines("test", language) for language in toy.LANGUAGES]
        self.assertEqual(self.clean(*texts(), test=test), texts())
        self.assertEqual(self.found, {})
        self.assertEqual(self.cleaned.identity(), self.corpus.identity())
        self.assertEqual(self.cleaned.report.kept["aa"].words, len(" ".join(texts()[0]).split()))

    def test_leaked_lines_go_even_with_cleaning_off(self):
        (first, second), test = texts(), texts(600, 606)
        forms = ['"He rose." {}', "»Er ging.« {}", '"{}"', "12\t{}", "{}", "and so {} More"]
        leaked = list(map(str.format, forms, test[0]))
        kept = self.clean(first + leaked, second + test[0][:1], test=test, drops=False)
        self.assertEqual(kept, [first, second])
        self.assertEqual(self.found, {("leaked", "aa"): 6, ("leaked", "bb"): 1})
        self.assertNotEqual(self.cleaned.identity(), self.corpus.identity())

    def test_a_copy_goes_whole_but_a_commonplace_line_may_recur(self):
        first, second = texts()
        first = [part for line in first for part in (line, "Yes.")]
        self.assertEqual(self.clean(first * 2, second), [first, second])
        self.assertEqual(self.found, {("duplicate", "aa"): 1200})

    @TestCase.cases(a_fifth=(150, 0), both_ways=(150, 150), two_fifths=(400, 0))
    def test_lines_in_the_other_language_go(self, counts):
        (first, second), (more_first, more_second) = texts(), texts(600, 1000)
        dirty = mixed(first, more_second[: counts[0]]), mixed(second, more_first[: counts[1]])
        self.assertEqual(self.clean(*dirty), [first, second])
        self.assertEqual(self.found["other_language", "aa"], counts[0])

    def test_so_they_do_in_a_script_without_spaces(self):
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

    def test_switched_off_it_counts_and_warns_but_drops_nothing(self):
        first, second = texts()
        dirty = [first + first[:7] + texts(600, 609)[1], second]
        self.assertEqual(self.clean(*dirty, drops=False), dirty)
        self.assertEqual(self.found, {("duplicate", "aa"): 7, ("other_language", "aa"): 9})
        self.assertLen(self.cleaned.report.messages("warning"), 1)
        self.assertEqual(self.cleaned.identity(), self.corpus.identity())

    def test_swapped_labels_are_named_without_a_test_set(self):
        first, second = texts()
        english = [f"The cat of {line}" for line in first]
        self.clean(english, second, labels=("en", "xx"))
        self.assertEqual(self.found, {})
        self.clean(second, english, labels=("en", "xx"))
        self.assertEqual(self.found, {("swapped_labels", None): 0})

    def test_one_test_file_in_the_wrong_language_is_named(self):
        self.clean(*texts(), test=[texts(600, 620)[0], texts(620, 640)[0]])
        self.assertEqual(self.found, {("swapped_set", "bb"): 20})

    def test_a_built_in_corpus_loses_only_its_leaks(self):
        lines = {"aa": ["Twice the very same line."] * 2, "bb": ["Twice the very same line."]}
        corpus = mock.Mock(
            identity=list, findings=list, monolingual=lambda label: [*lines[label], f"»{SENTENCE}«"]
        )
        corpus.parallel.return_value = {"aa": [SENTENCE], "bb": ["Other"]}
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

    def test_dirty_text_gives_the_very_data_of_the_clean_one(self):
        first, second = texts()
        leaked = [f'"{line}"' for line in toy.lines("test", "aa")]
        dirty = mixed(first, texts(600, 750)[1] + leaked) + first, mixed(second, first[:100])
        found = [prepare_data(self.config(lines)) for lines in (texts(), dirty)]
        self.assertNotEqual(*(data.ids_folder for data in found))
        self.assertEqual(*(data.validation_lines() for data in found))
        for language in (0, 1):
            self.assertAllEqual(*(data.real()[language].ids for data in found))
