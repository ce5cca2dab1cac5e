import dataclasses
import shutil
from pathlib import Path
from unittest import mock

import numpy as np

from data_prep.common.files import sha256
from data_prep.common.lines import stored_lines
from data_prep.common.options import DataOptions, LanguageFile, TextOptions
from data_prep.corpora import open_corpus
from data_prep.lexicon.vec_files import at_width
from data_prep.stages.cache import Stage
from data_prep.stages.prepare import prepare
from data_prep.stages.settings import Settings
from data_prep.tokenization.tokens import GLUE
from tests.support import toy
from tests.support.base import TestCase, compose
from unmt_tf.api.preparation import prepare_data


class StageTest(TestCase):
    def test_a_stage_is_built_once_for_its_inputs_and_never_half(self):
        stage, build = Stage("a", "testing"), mock.Mock(side_effect=[OSError, None, None])
        with self.assertRaises(OSError):
            stage.run(self.folder, [1], build)
        folders = [stage.run(self.folder, [inputs], build) for inputs in (1, 1, 2)]
        self.assertEqual(build.call_count, 3)
        self.assertEqual(folders[0], folders[1])
        self.assertNotEqual(folders[0], folders[2])

    def result(self, version):
        def write(folder):
            (folder / "result").write_text(f"version {version}")

        return Stage("a", "testing", version).run(self.folder, [], write) / "result"

    def test_a_new_version_runs_again_and_leaves_the_old_result(self):
        results = [self.result(version).read_text() for version in (1, 2)]
        self.assertEqual(results, ["version 1", "version 2"])
        self.assertLen(list(self.folder.glob("prepared/a-*")), 2)

    def test_a_folder_that_has_lost_a_part_is_made_again(self):
        for damage in (
            Path.unlink,
            lambda path: path.write_text("vers"),
            lambda path: path.with_name("stage.json").unlink(),
        ):
            damage(self.result(1))
            with self.assertLogs("data_prep", "WARNING"):
                self.assertEqual(self.result(1).read_text(), "version 1")

    def test_a_cached_stage_needs_no_write(self):
        self.result(1)
        with mock.patch("data_prep.stages.cache.locked", side_effect=PermissionError):
            self.assertEqual(self.result(1).read_text(), "version 1")

    def test_data_that_is_held_outlasts_the_cache_and_other_data_names_its_loss(self):
        cache = shutil.copytree(toy.prepared().ids_folder.parent, self.folder / "prepared").parent
        held = prepare_data(toy.config(data__cache=str(cache)))
        held.hold()
        shutil.rmtree(cache / "prepared")
        self.assertEqual(held.validation_lines()[0], toy.lines("dev", "aa"))
        self.assertAllEqual(held.real()[0][5], toy.prepared().real()[0][5])
        self.assertAllEqual(held.synthetic()[1][5], toy.prepared().synthetic()[1][5])
        not_held = dataclasses.replace(held)
        for read in (not_held.validation_lines, not_held.real, not_held.embeddings):
            with self.assertRefused("gone from the cache", "same command"):
                read()


class PrepareTest(TestCase):
    def prepare(self, first, second, text=None, **sets):
        sets["mono"] = [
            f"{n}={self.file(n, chr(10).join(t))}" for n, t in (("aa", first), ("bb", second))
        ]
        files = {name: tuple(map(LanguageFile.parse, flags)) for name, flags in sets.items()}
        data = DataOptions(cache=str(self.folder), mono_format=("lines",), **files)
        corpus, text = open_corpus(toy.LANGUAGES, data), text or TextOptions()
        return prepare(corpus, Settings(toy.LANGUAGES, data, text, width=8))

    def test_fifty_lines_shrink_the_vocabulary_with_a_notice(self):
        texts = [toy.lines("mono", language)[:50] for language in toy.LANGUAGES]
        with self.assertLogs("data_prep", "INFO") as logs:
            data = self.prepare(*texts, TextOptions(vocabulary_size=32_000, min_count=100))
        self.assertRegex(
            "".join(logs.output), "too small for text.min_count=100.*too small for 32,000"
        )
        self.assertLess(len(data.embeddings()), 500)

    def test_dev_and_test_lines_never_reach_training(self):
        texts = [
            toy.lines("mono", language)[:50]
            + toy.lines("dev", language)
            + [f"In a paragraph. {line} More." for line in toy.lines("test", language)]
            for language in toy.LANGUAGES
        ]
        data = self.prepare(*texts, dev=tuple(toy.files("dev")), test=tuple(toy.files("test")))
        self.assertEqual(list(stored_lines(data.corpus_folder / "train.aa")), texts[0][:50])

    def test_a_commonplace_line_bars_only_itself_and_the_loss_is_counted(self):
        first, second = (toy.lines("mono", language)[:50] for language in toy.LANGUAGES)
        first = [f"Yes. {line}" for line in first]
        dev = f"aa={self.file('dev.aa', 'Yes.')}", f"bb={self.file('dev.bb', 'Да.')}"
        with self.assertLogs("data_prep", "INFO") as logs:
            data = self.prepare([*first, "Yes."], second, dev=dev)
        self.assertEqual(list(stored_lines(data.corpus_folder / "train.aa")), first)
        self.assertIn("aa: 1 of 51 lines dropped", "".join(logs.output))

    def test_a_text_on_one_line_holds_out_sentences(self):
        first, second = (toy.lines("mono", language)[:50] for language in toy.LANGUAGES)
        data = self.prepare([" ".join(first)], second)
        self.assertEqual(data.lines("held_out")[0], first[::20])
        self.assertLen(data.real()[0], 47)

    def test_a_changed_corpus_is_prepared_again(self):
        first, second = (toy.lines("mono", language)[:50] for language in toy.LANGUAGES)
        self.assertNotIn("neu", self.prepare(first, second).pipeline.codecs[0].words)
        self.assertIn("neu", self.prepare(first + ["neu " * 9], second).pipeline.codecs[0].words)

    def test_an_endless_sentence_is_dropped_and_counted(self):
        first, second = (toy.lines("mono", language)[:50] for language in toy.LANGUAGES)
        with self.assertLogs("data_prep", "INFO") as logs:
            data = self.prepare([*first, "baba " * 5000], second)
        self.assertRegex(
            "".join(logs.output), r"aa: \d+ sentences to train on; 1 left out, as longer than"
        )
        self.assertLess(data.real()[0].lengths().max(), 40)
        self.assertEqual(len(data.real()[0]), len(data.synthetic()[0]))

    def test_vectors_and_words_may_come_from_more_text_than_the_translator_gets(self):
        first, second = (toy.lines("mono", language)[:421] for language in toy.LANGUAGES)
        first[-2] = "neu " * 9
        data = self.prepare(first, second[:50], TextOptions(max_lines=100))
        self.assertEqual([len(text) for text in data.real()], [100, 47])
        self.assertEqual([len(text) for text in data.synthetic()], [100, 47])
        (word,) = data.pipeline.codecs[0].word_ids["neu"]
        self.assertNotIn(word, data.real()[0].ids)
        self.assertTrue(data.embeddings()[word].any())

    def share_found(self, data, spelled=str):
        source, target = map(toy.dictionary, toy.LANGUAGES)
        translate = data.pipeline.lexicons[0].translate
        return np.mean([translate(source[c]).strip(GLUE) == spelled(target[c]) for c in source])

    def test_one_text_may_be_ten_times_the_other(self):
        first, second = (toy.lines("mono", language) for language in toy.LANGUAGES)
        self.assertGreater(self.share_found(self.prepare(first, second[:300])), 0.7)

    def test_a_language_without_spaces_gets_its_lexicon(self):
        signs = {word: chr(0x4E00 + i) for i, word in enumerate(toy.dictionary("bb").values())}
        words = (line.lower().rstrip(".").split() for line in toy.lines("mono", "bb"))
        unspaced = ["".join(map(signs.get, line)) + "。" for line in words]
        data = self.prepare(toy.lines("mono", "aa"), unspaced)
        self.assertGreater(self.share_found(data, signs.get), 0.9)

    def test_the_cut_off_rises_where_sentences_are_long(self):
        long = [line.replace(".", " ") * 8 for line in toy.lines("mono", "bb")[:100]]
        data = self.prepare(toy.lines("mono", "aa")[:100], long)
        self.assertBetween(data.pipeline.max_tokens, 60, 100)
        self.assertGreater(len(data.real()[1]), 80)
        self.assertEqual(data.pipeline.expansion, [1, 7])

    def test_unrelated_texts_get_a_warning_each_time(self):
        texts = [toy.unrelated_lines(seed) for seed in (0, 1)]
        for _ in range(2):
            with self.assertLogs("data_prep", "WARNING") as logs:
                data = self.prepare(*texts)
            self.assertRegex(logs.output[0], "initial lexicon is unreliable.*more text")
        self.assertIn("initial lexicon is unreliable", data.caveats[0])

    def test_given_vectors_initialize_the_embeddings_and_are_declared(self):
        rows = np.random.default_rng(0).normal(size=(len(toy.dictionary("aa")), 12)).round(3)
        flags = []
        for language in toy.LANGUAGES:
            pairs = zip(toy.dictionary(language).values(), rows.astype(str), strict=True)
            text = "".join(f"{word} {' '.join(row)}\n" for word, row in pairs)
            flags.append(f"{language}={self.file(f'{language}.vec', text)}")
        texts = [toy.lines("mono", language) for language in toy.LANGUAGES]
        data = self.prepare(*texts, vectors=tuple(flags))
        word_ids = data.pipeline.codecs[1].word_ids
        found = data.embeddings()[[word_ids[word][0] for word in toy.dictionary("bb").values()]]
        self.assertAllClose(found, at_width(rows, 8), atol=0.05)
        self.assertIn("outside text", data.caveats[0])
        self.assertEqual(data.external_hashes["vectors.bb"], sha256(self.folder / "bb.vec"))


class NeededStagesTest(TestCase):
    ALWAYS = ["cleaning", "corpus", "tokens", "vocabulary", "pairs"]

    @TestCase.cases(
        random=("random", "small", {}, []),
        xlm_at_paper_size=("xlm", "paper", {}, []),
        ubwe=("ubwe", "small", {"lexicon.method": "cooccurrence"}, ["vectors", "lexicon"]),
        rwth_online_unmapped=(
            "rwth-online",
            "small",
            {"model.embedding_init": "monolingual"},
            ["vectors"],
        ),
        quick=("quick", "small", {}, ["vectors", "lexicon"]),
    )
    def test_a_recipe_runs_only_the_stages_that_it_uses(self, case):
        recipe, size, keys, further_stages = case
        mono = [
            LanguageFile(language, self.file(language, "\n".join(toy.lines("dev", language))))
            for language in toy.LANGUAGES
        ]
        keys = keys | {"pair": "aa-bb", "data.mono": mono, "data.cache": str(self.folder)}
        data = prepare_data(compose(recipe, size, values=keys))
        stages = [path.name.partition("-")[0] for path in self.folder.glob("prepared/[!.]*")]
        self.assertCountEqual(stages, self.ALWAYS + further_stages)
        self.assertEqual(data.pipeline.has_lexicon, "lexicon" in stages)
        self.assertEqual(data.embeddings() is not None, "vectors" in stages)
        self.assertEqual(data.synthetic() is not None, recipe == "quick")
