"""The choice of a recipe by the length of the text."""

import dataclasses
from unittest import mock

from data_prep.common.files import write_json
from data_prep.corpora import open_corpus
from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.api import long_text
from unmt_tf.config.keys import to_flat
from unmt_tf.config.request import Request
from unmt_tf.storage import runs


class LongTextTest(TestCase):
    def recipe(self, words, recipe="quick", size=None, settings=(), run=None):
        request = Request(recipe, size, "none", self.values(), settings)
        corpus = open_corpus(request.config.languages, request.config.data)
        with mock.patch.object(long_text, "LONG_TEXT", words):
            return long_text.suited_to_text(request, corpus, run).recipe

    def values(self):
        keys = ("pair", "data.")
        return {key: value for key, value in toy.request().values.items() if key.startswith(keys)}

    def test_the_shorter_text_decides(self):
        kept = long_text.inspect_text(toy.config()).kept
        words = min(size.words for size in kept.values())
        self.assertEqual(self.recipe(words), "teacher")
        self.assertEqual(self.recipe(words, "strong"), "teacher-strong")
        self.assertEqual(self.recipe(words + 1), "quick")

    @TestCase.cases(
        a_size={"size": "small"},
        another_recipe={"recipe": "basic"},
        a_key_of_the_lexicon={"settings": ["lexicon.phrases=10"]},
        another_vocabulary={"settings": ["text.vocabulary=joint_bpe"]},
        a_first_model={"settings": ["train.init=model"]},
    )
    def test_what_the_user_gave_keeps_its_effect(self, given):
        self.assertEqual(self.recipe(1, **given), given.get("recipe", "quick"))

    @TestCase.cases(begun_without=("quick", 1), begun_with=("teacher", 10**9))
    def test_a_run_resumes_as_it_began(self, case):
        began, words = case
        config = dataclasses.replace(toy.request(), recipe=began).config
        write_json(self.folder / runs.RECORD, {"format": 1, "config": to_flat(config)})
        self.assertEqual(self.recipe(words, run=self.folder), began)
