"""The pre-trained recipes use a lexicon only for languages that need one."""

import dataclasses
from unittest import mock

from data_prep.common.errors import UserError
from tests.support import relatives, toy
from tests.support.base import TestCase
from unmt_tf.api.planning import make_plan
from unmt_tf.api.preparation import prepare_data
from unmt_tf.api.training import run_training
from unmt_tf.config.request import Request

PRETRAINED = {name: name for name in ("xlm", "mass", "mbart")}


def close_config(recipe="xlm", **overrides):
    return make_plan(relatives.request(str(recipe), **overrides)).config


class CloseSectionTest(TestCase):
    @TestCase.cases(**PRETRAINED, random="random")
    def test_close_languages_get_no_lexicon_vectors_or_sources(self, recipe):
        config = close_config(recipe)
        data = prepare_data(config)
        self.assertEqual((data.pipeline.has_lexicon, data.caveats), (False, []))
        self.assertEqual((data.embeddings(), data.synthetic()), (None, None))
        self.assertEqual(bool(config.pretraining.steps), recipe != "random")

    @TestCase.cases(**PRETRAINED)
    def test_other_languages_get_the_lexicon_and_their_scores_say_so(self, recipe):
        data = prepare_data(make_plan(toy.request(recipe=recipe, text__vocabulary_size=200)).config)
        self.assertTrue(data.pipeline.has_lexicon)
        self.assertRegex(" ".join(data.caveats), "induced lexicon as well as from pre-training")

    def test_ubwe_still_links_close_languages_by_mapped_vectors_alone(self):
        config = close_config("ubwe")
        self.assertGreater(config.text.min_share, 0)
        self.assertEqual(
            (config.lexicon.method, config.model.embedding_init), ("vecmap", "vectors")
        )
        self.assertEqual(config.back_translation.word_by_word, 0)

    def test_the_papers_size_is_the_same_for_all_languages(self):
        request = Request("xlm", "paper", values={"pair": "dsb-hsb", "data.corpus": "sorbian"})
        self.assertEqual(make_plan(request).config, request.config)

    @TestCase.cases(
        lexicon=[{"lexicon.size": 100}],
        dictionary=[{"data.dictionary": "words.tsv"}],
        gate=[{"model.gate": True}],
    )
    def test_a_setting_that_needs_the_lexicon_keeps_it(self, settings):
        self.assertEqual(close_config(**settings[0]).model.embedding_init, "vectors")

    def test_flags_and_own_keys_win_over_the_section_of_the_base(self):
        own = self.file("mine.yaml", "base: xlm\ntext: {min_share: 0.3}\n")
        config = close_config(own, train__steps=7)
        self.assertEqual((config.text.min_share, config.train.steps), (0.3, 7))
        self.assertEqual(config.model.embedding_init, "normal")

    def test_a_setting_that_only_the_section_allows_is_refused_only_for_other_languages(self):
        def packed(texts):
            values = {key: texts.request().values[key] for key in ("pair", "data.mono")}
            return Request("xlm", values=values | {"train.packing": 64})

        self.assertEqual(make_plan(packed(relatives)).config.train.packing, 64)
        with self.assertRaisesRegex(UserError, "train.packing excludes several buckets"):
            run_training(packed(toy), self.folder / "run")
        with mock.patch("unmt_tf.api.training._start_cluster", side_effect=KeyboardInterrupt):
            self.assertRaises(
                KeyboardInterrupt, run_training, packed(relatives), self.folder / "run"
            )

    def test_an_own_recipe_may_have_the_section(self):
        own = str(self.file("mine.yaml", "base: basic\nclose: {seed: 5}\n"))
        self.assertEqual(close_config(own).seed, 5)
        self.assertEqual(make_plan(toy.request(recipe=own)).config.seed, 1)
        request = relatives.request(own)  # A run resumes before its languages are compared.
        self.assertEqual(request.explicit, dataclasses.replace(request, is_close=True).explicit)
