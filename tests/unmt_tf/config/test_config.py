from unittest import mock

import yaml

from data_prep.common.errors import UserError
from tests.support.base import TestCase, compose
from unmt_tf.config.files import choices
from unmt_tf.config.keys import baseline, defaults, from_flat, to_flat, to_json
from unmt_tf.config.regularizers import REGULARIZERS
from unmt_tf.config.request import SIZES, Request


class ConfigTest(TestCase):
    def test_every_built_in_combination_survives_being_stored(self):
        self.assertCountEqual(choices("reg"), REGULARIZERS)
        for recipe in choices("recipe"):
            for size in SIZES:
                for reg in choices("reg"):
                    config = compose(recipe, size, reg)
                    self.assertEqual(config.reg.name, reg)
                    self.assertEqual(from_flat(to_flat(config)), config)

    def test_every_key_has_a_baseline_for_hashes(self):
        self.assertContainsSubset(defaults(), baseline())

    def test_later_layers_win(self):
        text = "seed: 5\nmodel: {layers: 3, heads: 2}\nsmall: {model: {layers: 1, width: 8}}\n"
        recipe = self.file("mine.yaml", text + "paper: {seed: 6}")
        config = compose(str(recipe), assignments=["model.width=16", "optimizer.epsilon=1e-6"])
        self.assertEqual((config.seed, config.optimizer.epsilon), (5, 1e-6))
        self.assertEqual((config.model.heads, config.model.layers, config.model.width), (2, 1, 16))

    def test_either_order_names_the_same_languages(self):
        self.assertEqual(compose(values={"pair": "pt_BR-en"}).languages, ["en", "pt_BR"])

    @TestCase.cases(
        misspelt=("train.stpes=3", "train.steps"),
        no_section=("steps=3", "train.steps"),
        negative=("model.width=-4", "model.width"),
        vocabulary=("text.vocabulary_size=250001", "250000"),
        not_a_number=("train.steps=many", "train.steps"),
        no_value=("train.steps", "key=value"),
        bad_yaml=("reg.weight=[[0,", "YAML"),
        bad_date=("train.steps=2020-13-45", "train.steps"),
        heads=("model.heads=3", "must divide"),
        choice=("train.select=blue", "round_trip"),
        regularizer=("reg.name=bag", "autoencoder, bow"),
        breakpoints=("reg.weight=[[1, 0], [0, 1]]", "breakpoints"),
        not_utf_8=("data.cache=b\udcfccher", "not UTF-8"),
        former_name=("text.pieces=9", "renamed or removed, see CHANGELOG.md"),
        removed=("recipe_version=2", "renamed or removed, see CHANGELOG.md"),
        pair=("pair=de-de", "two different"),
    )
    def test_a_mistake_names_its_cause(self, case):
        with self.assertRefused(case[1]):
            compose(assignments=[case[0]])

    @TestCase.cases(
        gate=(
            "model.gate=true model.embedding_init=normal",
            "model.gate needs.*pre-trained vectors",
        ),
        frozen=("model.frozen=true model.embedding_init=xavier", "model.frozen needs"),
        one_epoch=("train.epochs=1", "retranslates between epochs"),
        late=("denoising.last_epoch=5", "no epoch follows"),
        idle=("denoising.last_epoch=2 back_translation.weight=0", "nothing would train"),
        categories=("text.vocabulary=pieces", "text.categories=false"),
        two_initializations=("train.init=a data.pretrained=b", "only one"),
    )
    def test_keys_that_contradict_each_other_get_the_reason(self, case):
        with self.assertRaisesRegex(UserError, case[1]):
            compose("rwth-batch", assignments=case[0].split())

    def test_a_batch_that_is_given_in_tokens_is_not_counted_in_sentences(self):
        config = compose("rwth-batch", assignments=["back_translation.batch_tokens=99"])
        self.assertEqual(config.back_translation.batch_sentences, 0)
        self.assertGreater(config.denoising.batch_sentences, 0)

    def test_a_length_that_is_given_is_not_fitted_to_the_text(self):
        self.assertGreater(compose().train.max_passes, 0)
        self.assertEqual(compose(assignments=["train.steps=9999"]).train.max_passes, 0)

    def test_a_recipe_may_use_yaml_aliases(self):
        recipe = self.file("a.yaml", "denoising: &same {batch_tokens: 7}\nback_translation: *same")
        self.assertEqual(compose(str(recipe)).back_translation.batch_tokens, 7)

    @TestCase.cases(
        large=("#" * 100_001, "100,000 bytes"),
        deep=("[" * 5000, "levels"),
        endless=("model: &a {b: *a}", "aliases"),
        doubling=(
            "".join(f"a{n}: &a{n} {{x: *a{n - 1}, y: *a{n - 1}}}\n" for n in range(60)),
            "aliases",
        ),
    )
    def test_a_recipe_past_the_limits_is_refused(self, case):
        with self.assertRefused("a.yaml", case[1]):
            compose(str(self.file("a.yaml", case[0])))

    def test_a_recipe_cannot_run_code(self):
        marker = self.folder / "ran"
        recipe = self.file("bad.yaml", f"seed: !!python/object/apply:os.mkdir ['{marker}']")
        with self.assertRefused(recipe):
            compose(str(recipe))
        self.assertFalse(marker.exists())


class NothingSilentTest(TestCase):
    def messages(self, recipe, *assignments, **options):
        with mock.patch("unmt_tf.config.request.log") as log:
            Request(recipe, assignments=assignments, **options).log_warnings()
        return "\n".join(call.args[0] for call in log.method_calls)

    @TestCase.cases(
        warmup=("rwth-online optimizer.warmup=200", "optimizer.rate=0.0015 is not used"),
        tokens=("rwth-online denoising.batch_tokens=9", "denoising.batch_sentences=16 is not used"),
        packing=("quick train.buckets=2", "train.packing is not used"),
        both=("basic optimizer.warmup=9 optimizer.rate=0.1", "optimizer.warmup has no effect"),
        share=("basic back_translation.word_by_word=5", "word_by_word is a share from 0 to 1"),
        curve=("basic back_translation.noisy=[[0,40],[1,0]]", "noisy is a share from 0 to 1"),
        inherited=(
            "basic train.init=a text.vocabulary_size=9",
            "text.vocabulary_size has no effect",
        ),
        teacher=("teacher lexicon.stem=3", "lexicon.stem has no effect"),
        ahead=("basic back_translation.ahead=3", "ahead has no effect"),
    )
    def test_a_setting_that_changes_another_or_does_nothing_is_named(self, case):
        self.assertIn(case[1], self.messages(*case[0].split()))

    def test_a_key_switches_off_its_alternative(self):
        self.assertEqual(compose("quick", assignments=["optimizer.warmup=200"]).optimizer.rate, 0)
        self.assertEqual(compose("quick", assignments=["train.buckets=2"]).train.packing, 0)

    def test_a_users_recipe_is_named_for_it_too_and_so_is_a_flag_that_loses(self):
        recipe = self.file("a.yaml", "base: rwth-online\noptimizer: {warmup: 9}")
        self.assertIn("optimizer.rate=0.0015", self.messages(str(recipe)))
        self.assertIn("--set seed wins", self.messages("basic", "seed=2", values={"seed": 3}))
        self.assertIn("--set reg.name wins", self.messages("basic", "reg.name=gan", reg="bow"))

    def test_no_built_in_recipe_and_no_printed_config_gets_a_warning(self):
        for recipe in choices("recipe"):
            printed = self.file("a.yaml", yaml.safe_dump(to_json(compose(recipe))))
            self.assertEqual(self.messages(recipe) + self.messages(str(printed)), "")

    @TestCase.cases(
        twice=("seed: 1\npair: a-b\nseed: 2", "seed twice, in lines 1 and 3"),
        section=("model: {width: 8}\nmodel: {layers: 1}", "model twice"),
        dotted=("model: {width: 8}\nmodel.width: 16", "model.width twice"),
        empty=("", "is empty"),
        comments=("# seed: 1\n", "is empty"),
        size_as_a_key=("small: true", "small must hold config keys"),
        tag=("seed: !!bool maybe", "not valid YAML"),
    )
    def test_a_recipe_that_would_lose_a_value_is_refused(self, case):
        with self.assertRefused("a.yaml", case[1]):
            compose(str(self.file("a.yaml", case[0])))

    def test_a_section_may_be_merged_in_and_changed_or_added_to(self):
        text = "denoising: &a {batch_tokens: 7}\nback_translation: {<<: *a, batch_tokens: 8}\n"
        config = compose(str(self.file("a.yaml", text + "denoising.weight: 2")))
        self.assertEqual((config.back_translation.batch_tokens, config.denoising.weight), (8, 2))
