"""Recipes have changed since release 0.1, whose runs, tables and commands must keep working."""

import contextlib
import json

import yaml

from tests.support.base import ROOT, TestCase, compose
from tests.support.releases import ReleaseCase
from unmt_tf.api.reproduction import Reproduction
from unmt_tf.config.keys import to_flat
from unmt_tf.config.request import Request
from unmt_tf.experiments.grid import expand_rows, jobs_of, read_table
from unmt_tf.storage import runs


def flags_of_the_release():
    """Those with which `release_0_1/make.sh` wrote the recipe of the run `muon`."""
    keys = "data.cache=cache text.pieces=120 model.width=16 model.layers=1 model.heads=2 "
    keys += "model.feed_forward=32 train.buckets=1 train.precision=float32 search.beam=2 "
    keys += "optimizer.epsilon=0.001 denoising.batch_tokens=50 back_translation.batch_tokens=150 "
    keys += "train.steps=400 train.checkpoint_every=396 train.validate_every=400"
    text = [f"--{kind}={x}={kind}.{x}" for kind in ("mono", "test") for x in ("aa", "bb")]
    return ["--pair=aa-bb", *text, *(f"--set={key}" for key in keys.split())]


def job_names(table, values, seeds):
    jobs = jobs_of(list(expand_rows(read_table(table), Request(values=values), seeds)))
    return [job.name for job in jobs]


def published_runs(table):
    return json.loads((ROOT / f"benchmarks/results/{table}-small.json").read_text("utf-8"))["runs"]


class StoredTest(ReleaseCase):
    def test_a_run_of_quick_resumes_by_the_name_of_its_recipe(self):
        before = runs.read_config(self.folder / "muon")
        messages = self.succeed("train", *flags_of_the_release(), "--run=muon").stderr
        self.assertIn("Resuming after step 396", messages)
        after = runs.read_config(self.folder / "muon")
        self.assertEqual(runs.defining_keys(after), runs.defining_keys(before))

    @TestCase.cases(quick="quick", ubwe="ubwe")
    def test_version_1_gives_the_config_that_the_release_wrote(self, recipe):
        written = to_flat(compose(str(self.folder / f"short_{recipe}.yaml")))
        restored = to_flat(compose(recipe, reg="gan", assignments=["recipe_version=1"]))
        # These had flags in `make.sh`.
        given = "recipe_version pair data.mono data.test data.cache text.vocabulary_size "
        given += "model.width model.heads model.feed_forward train.buckets train.precision "
        given += "train.steps train.max_passes optimizer.epsilon search.beam "
        given += "denoising.batch_tokens back_translation.batch_tokens"
        differing = [key for key in written if written[key] != restored[key]]
        self.assertContainsSubset(differing, given.split())


class VersionTest(TestCase):
    def test_version_1_is_the_released_quick_also_below_a_users_file(self):
        mine = self.file("mine.yaml", yaml.safe_dump({"base": "quick", "recipe_version": 1}))
        for config in (compose(assignments=["recipe_version=1"]), compose(str(mine))):
            train = config.train
            found = train.steps, train.buckets, train.packing, train.sampled_softmax
            self.assertEqual((*found, config.back_translation.mode), (900, 2, 0, 0, "live"))
        self.assertGreater(compose().train.packing, 0)

    def test_version_1_has_the_released_sizes_of_ubwe(self):
        config = compose("ubwe", assignments=["recipe_version=1"])
        batches = config.denoising.batch_tokens, config.back_translation.batch_tokens
        found = config.text.vocabulary_size, config.train.steps, config.train.buckets
        self.assertEqual((*found, *batches), (6000, 2000, 3, 400, 400))

    @TestCase.cases(language="model.language=embedding", layers="model.private_layers=1")
    def test_the_recipes_packing_goes_with_a_released_model_key(self, assignment):
        self.assertGreater(compose(assignments=[assignment]).train.packing, 0)

    def test_the_recipes_packing_gives_way_to_buckets(self):
        request = Request(assignments=["train.buckets=2"])
        self.assertEqual(request.config.train.packing, 0)
        with self.assertLogs("unmt_tf", "WARNING") as logged:
            request.warn_of_surprises()
        self.assertIn("packed rows", logged.output[0])

    def test_a_table_that_began_with_version_1_keeps_its_runs(self):
        table = {"title": "Mine", "pairs": ["de-en"], "groups": [[{"name": "Plain"}]]}
        path = str(self.file("mine.yaml", json.dumps(table)))
        released = jobs_of(list(expand_rows(read_table(path), Request().as_released(), 2)))
        with contextlib.chdir(self.folder):
            self.assertNoCommonElements(
                Reproduction(path, Request(), 2, self.folder).jobs_left, released
            )
            (runs.RUNS / "tables" / released[0].name).mkdir(parents=True)
            self.assertEqual(Reproduction(path, Request(), 2, self.folder).jobs_left, released)

    @TestCase.cases(
        small_corpora=("verdict", {}),
        novels=("verdict-novels", {}),
        table_1=("1", {"pair": "de-en"}),
    )
    def test_the_published_verdict_still_has_all_its_runs(self, case):
        table, values = case
        self.assertContainsSubset(job_names(table, values, seeds=3), published_runs(table))

    @TestCase.cases(
        initialization="rwth-initialization", vocabulary="rwth-vocabulary", features="rwth-features"
    )
    def test_the_posters_published_tables_still_have_a_run_of_each_row(self, table):
        shortened = {"steps": 1500, "validate_every": 1500, "buckets": 1}
        shortened |= {"packing": 48, "sampled_softmax": 1024}
        values = {f"train.{key}": value for key, value in shortened.items()}
        published = published_runs(table)
        self.assertContainsSubset(job_names(table, values, seeds=1), published)
        # No further seed is orphaned.
        self.assertContainsSubset(published, job_names(table, values, seeds=3))
