"""A run resumes from its record, and checks only what the user gives outright."""

import contextlib
import shutil
from pathlib import Path
from unittest import mock

from data_prep.stages.cache import Stage
from data_prep.vocabulary.pipeline import TextPipeline
from tests.support import toy
from tests.support.recorded_runs import RecordedRunCase
from tests.support.releases import FIXTURES
from unmt_tf.api import planning
from unmt_tf.config import request as request_module
from unmt_tf.config.regularizers import source_hash
from unmt_tf.config.request import Request
from unmt_tf.storage import pretraining, runs


class ResumingTest(RecordedRunCase):
    def test_it_reads_no_recipe_and_computes_no_cache_key(self):
        request = self.request("model.width=16")
        started = self.train(request)
        with (
            mock.patch.object(request_module, "read_keys", side_effect=AssertionError),
            mock.patch.object(Stage, "folder", side_effect=AssertionError),
        ):
            for again in (self.request("model.width=16"), Request()):
                record, data = self.train(again)
                self.assertEqual(record.config, started[0].config)
                self.assertEqual(data.ids_folder.name, started[1].ids_folder.name)

    def test_it_finds_its_cache_from_another_folder(self):
        started = self.train()
        Path("elsewhere").mkdir()
        with contextlib.chdir("elsewhere"):
            self.assertEqual(self.train(Request(), "../run")[1].identity, started[1].identity)

    @RecordedRunCase.cases(
        key=({"assignments": ["model.width=32"]}, "model.width=128, not 32"),
        reg=({"reg": "gan"}, "reg.name=bow, not gan"),
        recipe=({"recipe": "quick"}, "recipe=random, not quick"),
        size=({"size": "paper"}, "size=small, not paper"),
        cleaning=({"assignments": ["data.clean=false"]}, "data.clean=True, not False"),
        fewer_steps=({"assignments": ["train.steps=10"]}, "train.steps=1500, not 10"),
    )
    def test_another_setting_is_refused_with_the_difference(self, case):
        self.train()
        before = Path("run/run.json").read_bytes()
        with self.assertRefused(case[1], "--run"):
            self.train(self.request(**case[0]))
        self.assertEqual(Path("run/run.json").read_bytes(), before)

    def test_an_edit_of_the_users_own_recipe_is_refused(self):
        self.file("mine.yaml", "base: random\nseed: 2")
        self.train(self.request(recipe="mine.yaml"))
        for text, cause in [
            ("base: random\nseed: 3", "seed=2"),
            ("base: xlm\nseed: 2", "base="),
            ("base: random", "seed=2"),
        ]:
            self.file("mine.yaml", text)
            with self.assertRefused(cause):
                self.train(self.request(recipe="mine.yaml"))

    def test_another_recipe_file_must_give_the_same_config(self):
        self.train()
        self.assertIsNotNone(
            self.train(self.request(recipe=str(self.file("a.yaml", "base: random"))))
        )
        with self.assertRefused("model.embedding_init=xavier, not vectors"):
            self.train(self.request(recipe=str(self.file("b.yaml", "base: xlm"))))

    def test_a_length_from_a_flag_is_not_cut_by_the_recipes_passes(self):
        self.file("mine.yaml", "base: random\ntrain: {steps: 400, max_passes: 1}")
        self.assertEqual(self.train(self.request(recipe="mine.yaml"))[0].config.train.steps, 300)
        longer = self.request("train.steps=2000", recipe="mine.yaml")
        self.assertEqual(self.train(longer)[0].config.train.steps, 2000)

    def test_an_initial_model_is_compared_by_its_weights(self):
        shutil.copytree(FIXTURES / "format_1" / "run" / "best", "model")
        self.train(self.request("train.init=model"))
        self.assertIsNotNone(self.train(self.request("train.init=./model/")))
        self.file("model/model.weights.h5", "other weights")
        with self.assertRefused("other weights than model"):
            self.train(self.request("train.init=model"))

    def test_an_edit_of_a_registered_regularizer_changes_its_hash(self):
        def factory(scale):
            return lambda width: scale * width

        hashes = [source_hash(make) for make in (factory(1), factory(1), factory(2), lambda _: 1)]
        self.assertEqual(hashes[0], hashes[1])
        self.assertLen(set(hashes), 3)

    def test_pretraining_never_sees_parallel_text(self):
        config = self.request("data.parallel=[aa=aa, bb=bb]", recipe="xlm").config
        self.assertTrue(config.is_supervised)
        self.assertFalse(pretraining.phase_config(config).is_supervised)

    def test_the_default_folder_is_not_taken_for_a_run_with_other_settings(self):
        self.train(self.request("train.steps=5", "train.log_every=1", "seed=1"), run=None)
        self.assertIsNotNone(self.train(self.request("train.steps=5"), run=None))
        with self.assertRefused("was started with train.steps=5"):
            self.train(self.request(), run=None)

    def test_text_is_compared_by_what_it_says_wherever_it_lies(self):
        self.train()
        self.file("moved", "\r\n".join(Path("aa").read_text().splitlines()))
        moved = self.request("data.mono=[aa=moved, bb=bb]")
        self.assertIsNotNone(self.train(moved))
        self.file("moved", "\n".join(toy.lines("mono", "aa")[:59]))
        with self.assertRefused("other aa data in --mono"):
            self.train(moved)

    def test_parallel_text_cannot_be_added(self):
        parallel = self.request("data.parallel=[aa=aa, bb=bb]")
        self.train(run="without")
        with self.assertRefused("parallel"):
            self.train(parallel, "without")

    def test_a_finished_run_answers_without_writing_and_can_be_lengthened(self):
        self.finishes = True
        self.train(self.request("train.steps=10"))
        shutil.rmtree("cache")
        files = [Path("run"), *Path("run").rglob("*")]
        before = [path.stat().st_mtime_ns for path in files]
        self.assertIsNone(self.train(self.request("train.steps=10")))
        self.assertEqual([path.stat().st_mtime_ns for path in files], before)

        self.finishes = False
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            record, _ = self.train(self.request("train.steps=20", "pair=bb-aa"))
        self.assertIn("train.steps rose from 10", "".join(logs.output))
        self.assertEqual(self.train(Request())[0].config, record.config)
        self.assertFalse(Path("run/result.json").exists())

    def test_without_its_cache_it_keeps_the_vocabulary_of_its_checkpoint(self):
        _, data = self.train()
        other = self.train(self.request("text.vocabulary_size=40"), "other")[1].pipeline
        self.assertNotEqual(other.codecs[0].subwords, data.pipeline.codecs[0].subwords)
        for folder in ("run/last", "run/checkpoints/step-0000000001", "run/synthetic/1-9"):
            Path(folder).mkdir(parents=True)
        other.save(Path("run/last"))
        shutil.rmtree("cache")
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            record, data = self.train(Request())
        self.assertIn("the run's own", "".join(logs.output))
        stored = TextPipeline.load(record.data_in(Path("cache")).pipeline_folder)
        self.assertEqual(stored.codecs[0].subwords, other.codecs[0].subwords)
        self.assertFalse(Path("run/synthetic").exists())

    def test_without_its_cache_changed_text_is_refused(self):
        self.train()
        shutil.rmtree("cache")
        self.file("aa", "\n".join(toy.lines("mono", "aa")[:59]))
        with self.assertRefused("other aa data in --mono", "--init"):
            self.train(Request())

    def test_auto_resumes_its_run_though_it_would_now_choose_otherwise(self):
        request = self.request(recipe="auto")
        self.train(request, run=None)
        with mock.patch.object(planning, "choose_recipe", return_value="teacher"):
            self.assertEqual(self.train(request, run=None)[0].recipe, "quick")
        self.assertEqual(
            [path.name for path in Path("runs").glob("[!.]*")], ["own-aa-bb-quick-small-bow-1"]
        )


class RunFolderTest(RecordedRunCase):
    def test_a_run_in_use_is_refused_with_its_holder(self):
        self.train()
        with runs.exclusively(Path("run"), ""), self.assertRefused("in use by process"):
            self.train()

    def test_a_folder_with_other_files_is_refused_by_any_path(self):
        with self.assertRefused("is not a run"):
            self.train(run="absent/..")

    def test_a_working_folder_that_cannot_be_written_only_loses_the_latest_run(self):
        self.file("runs", "in the way")
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            self.assertIsNotNone(self.train())
        self.assertIn("--model", "".join(logs.output))

    def test_the_record_holds_no_secret_of_a_mirror(self):
        mirror = "https://me:secret@example.org/data?token=secret"
        request = Request(values={"data.corpus": "multi30k", "data.mirror": mirror})
        runs.write_record(self.folder, runs.Record(request.config, explicit=request.explicit))
        self.assertNotIn("secret", Path("run.json").read_text())
        self.assertEqual(runs.read_config(self.folder).data.mirror, "https://example.org/data")

    def test_a_damaged_record_is_named(self):
        self.file("run.json", '{"format": 2}')
        with self.assertRefused("run.json is damaged"):
            runs.read_record(self.folder)
