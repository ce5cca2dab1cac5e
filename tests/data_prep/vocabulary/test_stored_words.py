"""An export holds only the words that translation needs, and says which those are."""

import dataclasses

from hypothesis import given, settings
from hypothesis import strategies as st

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.tokenization.casing import Casing
from data_prep.tokenization.suffixes import Suffixes
from data_prep.tokenization.tokenizers import Prose, Tokenizer
from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.codec import MonolingualCodec
from data_prep.vocabulary.joint_codec import JointCodec, JointVocabulary, Preprocessing
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.subwords import Merges, Splitter
from data_prep.vocabulary.symbols import FIRST_SUBWORD
from data_prep.vocabulary.word_codec import WordCodec
from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.translation.translator import Translator

KNOWN = [
    dict.fromkeys(f"{GLUE}. der sah stein fleck".split(), 20),
    dict.fromkeys(f"{GLUE}. the saw stone stain".split(), 20),
]
RARE = [{"jäger": 2, "computer": 1}, {"hunter": 2, "computer": 1}]
COPIED_NAMES = ["Quillfeldt", "Zwyssig", "NATO"]
NAMES = [*COPIED_NAMES, "Steinfleck", "Hunter"]
CASINGS = [
    Casing({word.lower(): word for word in words}, [f"{GLUE}."])
    for words in (["Stein", "Fleck", "Jäger", "Computer", "Flein", *NAMES], NAMES[:-1])
]
WORDS = [*NAMES, "Steinfleck", "Jäger", "Computer", "ZWYSSIG", "Stein", "sahen", "<b>", "</b>"]
WORDS += [word.strip(GLUE) for counts in KNOWN + RARE for word in counts]


def lexicons(extra):
    words = [[*known, *rare] for known, rare in zip(KNOWN, RARE, strict=True)]
    return [Lexicon(dict(zip(words[i], words[1 - i], strict=True)) | extra) for i in (0, 1)]


def with_codecs(codecs, extra_entries=None):
    tokenizers = [Tokenizer("de"), Tokenizer("en")]
    return TextPipeline(["de", "en"], codecs, lexicons(extra_entries or {}), 20, [1, 1], tokenizers)


def subword_pipeline():
    first = MonolingualCodec.learn(KNOWN[0], 40, CASINGS[0], FIRST_SUBWORD)
    second = MonolingualCodec.learn(KNOWN[1], 40, CASINGS[1], first.ids.stop)
    return with_codecs([first, second], {"zwyssig": "zwyssig"})


def joint_pipeline(splitter=None, lower=True):
    vocabulary, ids = JointVocabulary.from_counts(KNOWN, splitter or Splitter(), 99)
    rules = Preprocessing(lower=lower)
    codecs = [JointCodec(list(KNOWN[i]), CASINGS[i], vocabulary, ids[i], rules) for i in (0, 1)]
    return with_codecs(codecs)


def word_pipeline():
    names = [name.lower() for name in NAMES]
    codecs = [
        WordCodec(KNOWN[i] | RARE[i] | {"zwyssig": 1}, 5, names, CASINGS[i], FIRST_SUBWORD + 5 * i)
        for i in (0, 1)
    ]
    return with_codecs(codecs)


PIPELINES = {"subwords": subword_pipeline, "joint": joint_pipeline, "words": word_pipeline}


class ForExportTest(TestCase):
    def exported(self, pipeline):
        pipeline.for_export().save(self.folder)
        return TextPipeline.load(self.folder)

    def stored_bytes(self):
        return b"".join(path.read_bytes() for path in self.folder.iterdir()).lower()

    @TestCase.cases(**PIPELINES)
    def test_names_that_are_only_copied_are_in_no_file(self, build):
        pipeline = build()
        self.exported(pipeline)
        for name in COPIED_NAMES:
            self.assertNotIn(name.lower().encode(), self.stored_bytes())
        pipeline.save(self.folder)
        self.assertIn(b"quillfeldt", self.stored_bytes())

    @TestCase.cases(**PIPELINES)
    def test_the_model_reads_the_same_ids_and_translations_stay_the_same(self, build):
        pipelines = [build(), self.exported(build())]
        translators = [Translator(one, scripted.Rewrites(one)) for one in pipelines]

        @settings(max_examples=60)
        @given(st.lists(st.sampled_from(WORDS), max_size=12), st.sampled_from(BOTH_DIRECTIONS))
        def check(words, direction):
            line = " ".join(words)
            full, reduced = (one.translate_in_detail([line], direction) for one in translators)
            self.assertEqual(reduced, full)
            self.assertEqual(*(one.word_by_word(line, direction) for one in pipelines))

        check()

    def test_a_dropped_name_in_lower_case_is_copied_as_it_is_written(self):
        exported = self.exported(subword_pipeline())
        found = exported.word_by_word("the quillfeldt saw Quillfeldt", BOTH_DIRECTIONS[1])
        self.assertEqual(found, "der quillfeldt sah Quillfeldt")

    def test_a_name_stays_if_it_would_be_translated_without_its_entry(self):
        german, english = self.exported(word_pipeline()).codecs
        self.assertEqual(german.encode(["der", "Steinfleck"]).copied, ["Steinfleck"])
        self.assertEqual(english.encode(["Hunter"]).copied, ["Hunter"])

    def test_a_model_that_spells_rare_words_in_lower_case_keeps_their_capitals(self):
        codec = self.exported(joint_pipeline(Merges(b""))).codecs[0]
        self.assertEqual(codec.casing.forms["flein"], "Flein")


class SummaryTest(TestCase):
    def summary(self, pipeline):
        pipeline.for_export().save(self.folder)
        return "\n".join(TextPipeline.load(self.folder).stored_words_summary())

    def test_it_gives_the_counts_and_thresholds_of_a_subword_model(self):
        summary = self.summary(subword_pipeline())
        self.assertRegex(summary, r"de text, it holds the 5 commonest .*seen 20 or more times")
        self.assertIn("translations of 7 words; 2 of these are rarer", summary)

    def test_it_names_the_rare_words_that_a_teacher_model_needs(self):
        suffixes = Suffixes({"en": 60}, {"Martin": 2, "stein": 20}, 100)
        tokenizers = [Prose("de", suffixes=suffixes), Prose("en")]
        summary = self.summary(dataclasses.replace(word_pipeline(), tokenizers=tokenizers))
        self.assertIn("2 rarer words (each seen 1 or more times)", summary)
        self.assertIn("de text, it holds 1 names", summary)
        self.assertIn("2 words and names with their counts (each seen 2 or more", summary)
