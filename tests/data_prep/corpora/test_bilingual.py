"""A user's dictionary and parallel sentences, from their files to the lexicon and the ids."""

import types
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.corpora import open_corpus
from data_prep.corpora.bilingual import read_bilingual
from data_prep.lexicon.bilingual_data import INFLECTED, BilingualData
from data_prep.synthetic.phrase_based.parallel_text import aligned_words
from data_prep.vocabulary.symbols import is_placeholder
from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.translation.markup.passage_translation import translate_passages
from unmt_tf.translation.markup.plain_text import line_passage

WORDS = list(zip(*(toy.dictionary(label).values() for label in toy.LANGUAGES), strict=True))
RECIPES = {
    "quick": {"recipe": "quick"},
    "vecmap": {"recipe": "basic", "lexicon__method": "vecmap"},
    "teacher": {"recipe": "teacher", "teacher__rounds": 1},
}


class BilingualCase(TestCase):
    def dictionary(self, entries, name="words.txt"):
        return str(self.file(name, "".join(f"{one}\t{other}\n" for one, other in entries)))

    def parallel(self, pairs):
        return [
            f"{label}={self.file(f'pairs.{label}', ''.join(f'{p[side]}{chr(10)}' for p in pairs))}"
            for side, label in enumerate(toy.LANGUAGES)
        ]

    def read(self, **keys):
        config = toy.config(**keys)
        corpus = open_corpus(config.languages, config.data)
        return read_bilingual(config.pair.split("-"), config.data, corpus)


class ReadingTest(BilingualCase):
    @TestCase.cases(
        muse=("aa-bb", "d.txt", "x y\nx z\n"),
        other_pair_order=("bb-aa", "d.txt", "y x\nz x\n"),
        spreadsheet=("aa-bb", "d.csv", '\ufeffword;translation\r\nx;"y"\r\nx;z\r\n'),
        header_wins=("aa-bb", "d.tsv", "bb\taa\ny\tx\nz\tx\n"),
        several_translations=("aa-bb", "d.csv", "x,y\nx,z\n"),
    )
    def test_entries_come_in_the_order_of_the_languages(self, case):
        pair, name, text = case
        found = self.read(pair=pair, data__dictionary=str(self.file(name, text)))
        self.assertEqual(found.entries, [("x", "y"), ("x", "z")])

    def test_the_encoding_of_the_texts_does_not_apply_to_the_dictionary(self):
        mono = [
            f"{label}={self.file(label, f'für {label}'.encode('cp1252'))}"
            for label in toy.LANGUAGES
        ]
        keys = {"data__mono": mono, "data__dev": [], "data__test": [], "data__encoding": "cp1252"}
        found = self.read(data__dictionary=self.dictionary([("König", "king")]), **keys)
        self.assertEqual(found.entries, [("König", "king")])

    def test_a_stray_comma_does_not_make_a_list_csv(self):
        text = "".join(f"{one} {other}\n" for one, other in [*WORDS, ("x", "y,")])
        self.assertLen(self.read(data__dictionary=str(self.file("d.txt", text))).entries, 40)

    def test_a_pair_with_a_dev_or_test_line_on_either_side_is_left_out(self):
        dev, test = toy.lines("dev", "aa")[0], toy.lines("test", "bb")[0]
        pairs = [(dev, "y"), ("x", f"“{test}” z"), ("x", "y"), ("", "y")]
        found = self.read(data__parallel=self.parallel(pairs))
        self.assertEqual((found.sentences, found.leaked), ([("x", "y")], 2))
        with self.assertRefused("--parallel", "dev and test"):
            self.read(data__parallel=toy.files("test"))

    def test_parallel_text_with_subword_marks_is_refused_unless_lines_are_asked_for(self):
        files = self.parallel([(f"Haus{n}", f"hou@@ se{n}") for n in range(5)])
        with self.assertRefused("bb text of --parallel", "subword marks"):
            self.read(data__parallel=files)
        self.assertLen(self.read(data__parallel=files, data__mono_format=["lines"]).sentences, 5)

    def test_parallel_text_loses_its_colour_codes(self):
        files = self.parallel([("\x1b[31mx\x1b[0m", "y")])
        self.assertEqual(self.read(data__parallel=files).sentences, [("x", "y")])

    def test_swapped_languages_are_refused(self):
        backwards = self.dictionary(entry[::-1] for entry in WORDS)
        with self.assertRefused("swapped", "--dictionary"):
            toy.prepared(toy.config(data__dictionary=backwards))
        first, second = (file.partition("=")[2] for file in toy.parallel_files(50))
        with self.assertRefused("swapped", "--parallel"):
            toy.prepared(toy.config(data__parallel=[f"aa={second}", f"bb={first}"]))

    def test_scores_name_the_bilingual_data_and_a_run_notices_a_change(self):
        keys = {
            "data__parallel": toy.parallel_files(50),
            "data__dictionary": self.dictionary(WORDS),
        }
        data = toy.prepared(toy.config(**keys))
        self.assertRegex(data.caveats[0], r"not unsupervised.* 39 entries and \d+ parallel")
        self.dictionary(WORDS[1:])
        self.assertNotEqual(
            self.read(**keys).hashes["dictionary"], data.external_hashes["dictionary"]
        )
        self.assertEqual(self.read(**keys).hashes["parallel"], data.external_hashes["parallel"])


class BilingualDataTest(TestCase):
    def test_an_entry_reaches_the_forms_that_have_none_of_their_own(self):
        data = BilingualData(
            [("haus", "house"), ("hausen", "dwell"), ("zu", "to"), ("fehlt", "to")]
        )
        first = ["zu", "haus", "hauses", "hausen", "haushalten", "zug", "Haus"]
        second = ["to", "house", "houses", "dwell", "top"]
        expected = np.zeros((7, 5))
        expected[[1, 2, 3, 6], 2] = expected[2, [1, 3]] = INFLECTED
        expected[[0, 1, 3, 6], [0, 1, 3, 1]] = 1
        self.assertAllClose(data.matrix(first, second).toarray(), expected)

    def test_parallel_sentences_show_which_words_are_translations(self):
        paths = (Path(file.partition("=")[2]) for file in toy.parallel_files(300))
        sides = (map(str.split, path.read_text("utf-8").split(".\n")[:-1]) for path in paths)
        sentences = list(zip(*sides, strict=True))
        found = set(aligned_words(sentences))
        self.assertGreaterEqual(len(found & set(WORDS)), 30)
        self.assertLessEqual(len(found - set(WORDS)), 3)


@pytest.mark.slow
class LexiconTest(BilingualCase):
    @TestCase.cases(**RECIPES)
    def test_entries_decide_where_the_texts_show_nothing(self, keys):
        texts = [toy.unrelated_lines(seed) for seed in (0, 1)]
        words = [Counter(" ".join(text).split()).most_common(100) for text in texts]
        entries = [(one, other) for (one, _), (other, _) in zip(*words, strict=True)][1::2]
        entries += [("ungesehen", "невиданный")]
        mono = [
            f"{label}={self.file(label, f'.{chr(10)}'.join(text))}"
            for label, text in zip(toy.LANGUAGES, texts, strict=True)
        ]
        keys = keys | {"data__mono": mono, "data__dev": [], "data__test": []}
        pipeline = toy.prepared(
            toy.config(data__dictionary=self.dictionary(entries), **keys)
        ).pipeline
        for direction in BOTH_DIRECTIONS:
            found = [pipeline.look_up(entry[direction.source], direction) for entry in entries]
            expected = [entry[direction.target] for entry in entries]
            self.assertGreater(np.mean(np.array(found) == expected), 0.9)

        def copy_placeholders(sources, direction, beam):
            return [list(filter(is_placeholder, ids)) for ids in sources]

        line = f"{entries[0][0]} ungesehen"
        (found,) = translate_passages(
            pipeline,
            [line_passage(line)],
            BOTH_DIRECTIONS[0],
            types.SimpleNamespace(translate=copy_placeholders),
        )
        self.assertIn("невиданный", found.text)


class ParallelIdsTest(BilingualCase):
    @TestCase.cases(quick=RECIPES["quick"], teacher=RECIPES["teacher"])
    def test_each_copied_token_has_one_placeholder_on_both_sides(self, keys):
        one, other = WORDS[2]
        pairs = [
            (f"Anna {one} 12 {one}. {one}!", f"12 {other} Anna {other}. {other}!"),
            (one, f"{other} 7"),
        ]
        data = toy.prepared(toy.config(data__parallel=self.parallel(pairs), **keys))
        sources, targets = data.parallel()[1]
        source, target = sources[0].tolist(), targets[0].tolist()
        self.assertTrue(is_placeholder(source[0]) and is_placeholder(source[2]))
        self.assertEqual(
            target[:3], [source[2], *data.pipeline.codecs[1].word_ids[other], source[0]]
        )
        self.assertLen(sources, 3)
        self.assertFalse(any(map(is_placeholder, targets[2])))
