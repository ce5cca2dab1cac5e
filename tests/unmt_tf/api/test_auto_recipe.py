"""How `auto` chooses a recipe, and that every command agrees on it."""

from unittest import mock

from tests.support import relatives, toy
from tests.support.base import TestCase
from unmt_tf.api import planning
from unmt_tf.config.request import Request


class AutoRecipeTest(TestCase):
    def plan(self, words, recipe="auto", size=None, settings=()):
        values = {k: v for k, v in toy.request().values.items() if k.startswith(("pair", "data."))}
        with mock.patch.object(planning, "LONG_TEXT", words):
            return planning.make_plan(Request(recipe, size, "none", values, settings))

    def test_the_shorter_text_decides(self):
        words = min(size.words for size in planning.inspect_text(toy.config()).kept.values())
        self.assertEqual(self.plan(words).recipe, "teacher")
        self.assertEqual(self.plan(words + 1).recipe, "quick")

    def test_the_run_is_named_after_the_chosen_recipe_and_has_its_config(self):
        plan = self.plan(1)
        self.assertEqual(plan.request.run_name, "own-aa-bb-teacher-small-none-1")
        self.assertEqual(plan.config, self.plan(1, "teacher").config)

    def test_writing_the_default_size_changes_nothing(self):
        self.assertEqual(self.plan(1, size="small").config, self.plan(1).config)

    @TestCase.cases(quick="quick", strong="strong", basic="basic")
    def test_a_named_recipe_never_turns_into_another(self, recipe):
        plan = self.plan(1, recipe)
        self.assertEqual((plan.recipe, plan.config.lexicon.method), (recipe, "cooccurrence"))

    @TestCase.cases(lexicon="lexicon.phrases=10", vocabulary="text.vocabulary=joint_bpe")
    def test_a_recipe_that_would_ignore_a_setting_is_not_chosen(self, setting):
        self.assertEqual(self.plan(1, settings=[setting]).recipe, "quick")

    def test_a_built_in_corpus_is_not_downloaded_to_choose(self):
        for corpus, recipe in [("demo", "quick"), ("novels", "teacher"), ("wmt", "quick")]:
            values = {"data.corpus": corpus, "data.cache": str(self.folder)}
            self.assertEqual(planning.make_plan(Request(values=values)).recipe, recipe)
        for pair, recipe in [("hsb-dsb", "related"), ("de-hsb", "teacher")]:
            values = {"pair": pair, "data.corpus": "sorbian", "data.cache": str(self.folder)}
            self.assertEqual(planning.make_plan(Request(values=values)).recipe, recipe)
        self.assertEmpty(list(self.folder.iterdir()))

    def test_close_languages_get_their_recipe_at_any_size(self):
        for words in 1, planning.LONG_TEXT:
            with mock.patch.object(planning, "LONG_TEXT", words):
                self.assertEqual(planning.choose_recipe(relatives.request()), "related")

    @TestCase.cases(
        lexicon=[{"lexicon.phrases": 10}],
        vocabulary=[{"text.vocabulary": "pieces"}],
        live=[{"back_translation.mode": "live", "back_translation.word_by_word": 0.5}],
    )
    def test_a_setting_can_rule_out_the_recipe_for_close_languages(self, settings):
        self.assertEqual(planning.choose_recipe(relatives.request(**settings[0])), "quick")


class LengthTest(TestCase):
    def test_the_length_follows_the_text_up_to_the_recipes(self):
        def steps(**overrides):
            return planning.fit_length(toy.config(**overrides), toy.prepared()).train.steps

        tokens = max(len(text.ids) + len(text) for text in toy.prepared().real())
        self.assertNear(steps(train__max_passes=5), 5 * tokens / 200, 1)
        self.assertEqual([steps(train__max_passes=n) for n in (0.1, 999)], [300, 2500])
        self.assertEqual(steps(train__steps=77_777), 77_777)
