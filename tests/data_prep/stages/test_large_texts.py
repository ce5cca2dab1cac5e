"""Tests what preparation does only for a long text: a second process, and a sample."""

from unittest import mock

from data_prep.common import processes
from data_prep.common.lines import stored_lines
from data_prep.common.options import DataOptions, LanguageFile, LexiconOptions
from data_prep.corpora.user_files import UserFiles
from data_prep.stages import tokens
from data_prep.stages.cache import read_notices
from data_prep.stages.cleaning import CleanedCorpus
from data_prep.stages.settings import Settings
from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.api.preparation import prepare_data


class LargeTextTest(TestCase):
    def test_two_processes_write_the_same_files_as_one(self):
        def stage_files(cache):
            prepare_data(toy.config(recipe="xlm", data__cache=str(cache), **no_lexicon))
            paths = [*cache.glob("prepared/tokens-*/*"), *cache.glob("prepared/pairs-*/real.*")]
            return {path.name: path.read_bytes() for path in paths}

        no_lexicon = {"model__embedding_init": "normal", "back_translation__word_by_word": 0}
        alone = stage_files(self.folder / "one")
        with mock.patch.multiple(processes, MIN_BYTES=0, usable_cores=lambda: 2):
            self.assertEqual(stage_files(self.folder / "two"), alone)
        self.assertIn("real.bb.ids", alone)

    def test_two_processes_find_the_lines_that_both_texts_have(self):
        lines, shared = toy.lines("mono", "aa"), "This line is in both of the texts."
        texts = {"aa": [*lines[:50], shared], "bb": [shared, *lines[50:100]]}
        mono = [LanguageFile(k, str(self.file(k, "\n".join(text)))) for k, text in texts.items()]
        corpus = UserFiles(toy.LANGUAGES, DataOptions(mono=tuple(mono)))
        with mock.patch.multiple(processes, MIN_BYTES=0, usable_cores=lambda: 2):
            cleaned = CleanedCorpus(corpus, toy.LANGUAGES, self.folder, drops=True)
        kept = [line for label in toy.LANGUAGES for line in cleaned.monolingual(label)]
        self.assertEqual(kept.count(shared), 1)

    def test_a_method_that_needs_a_sample_tokenizes_lines_from_all_parts_of_a_long_text(self):
        self.file("train.aa", "".join(f"a b {number:04}\n" for number in range(1000)))
        self.file("train.bb", "one two\n")
        self.enterContext(mock.patch.dict(tokens._ENOUGH_BYTES, spelling=900))

        def run(method):
            data, lexicon = DataOptions(cache=str(self.folder)), LexiconOptions(method=method)
            return tokens.run(Settings(["aa", "bb"], data, lexicon=lexicon), self.folder)

        sampled, whole = run("spelling"), run("cooccurrence")
        lines = list(stored_lines(tokens.cased_file(sampled, "aa")))
        self.assertEqual(lines, [f"a b {number:04}" for number in range(0, 1000, 10)])
        self.assertIn("aa: the recipe needs only 10% of the lines", read_notices(sampled).info[0])
        self.assertLen(list(stored_lines(tokens.cased_file(whole, "aa"))), 1000)
