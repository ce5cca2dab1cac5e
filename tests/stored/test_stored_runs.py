"""The runs and prepared data of earlier releases must open and train on in every later one."""

import contextlib
import shutil
from unittest import mock

import h5py
import pytest

from data_prep.common.direction import Direction
from data_prep.stages.prepared import Prepared
from data_prep.vocabulary.codec import Encoded
from tests.support import shell
from tests.support.releases import FIXTURES, ReleaseCase
from unmt_tf.api import resuming
from unmt_tf.config.request import Request
from unmt_tf.storage import runs

STOPPED = {
    **{name: ("0_1", name) for name in ("muon", "joint_bpe_gan", "rwth_gate")},
    **{name: ("0_2", name) for name in ("quick", "teacher")},
}
SHORT = {name: ("0_2", f"short_{name}") for name in ("quick", "teacher", "ubwe", "mass")}


def arrays(path):
    found = {}

    def keep(name, item):
        if isinstance(item, h5py.Dataset):
            found[name] = item[()]

    with h5py.File(path) as file:
        file.visititems(keep)
    return found


class RecordTest(ReleaseCase):
    def setUp(self):
        super().setUp()
        self.enterContext(contextlib.chdir(self.folder))

    @ReleaseCase.cases(**STOPPED, **{f"short_{name}": case for name, case in SHORT.items()})
    def test_its_prepared_data_is_found_in_the_cache(self, case):
        self.unpack(case[0])
        run = self.folder / case[1]
        record, data = resuming.recorded_data(runs.read_record(run))
        for path in data.pipeline.files(run / "last"):
            self.assertEqual(path.read_bytes(), (data.pipeline_folder / path.name).read_bytes())
        self.assertLen(data.embeddings(), data.pipeline.vocabulary_size)
        uses_lexicon = record.config.uses("back_translation.word_by_word")
        self.assertLen(data.synthetic()[0] if uses_lexicon else data.real()[0], len(data.real()[0]))
        self.assertEqual(bool(data.parallel()), case[1] == "quick")
        self.assertEqual("not unsupervised" in "".join(data.caveats), case[1] == "quick")

    def test_its_pretraining_is_found_in_the_cache(self):
        self.unpack("0_2")
        (folder,) = self.folder.glob("cache/pretrained/*")
        self.assertEqual(runs.read_record(self.folder / "short_mass").pretraining, folder.name)

    @ReleaseCase.cases(**STOPPED)
    def test_the_command_that_started_it_is_accepted_unless_the_text_has_changed(self, case):
        self.unpack(case[0])
        run, recipe = self.folder / case[1], f"{case[1]}.yaml"
        record = resuming.resumed_record(run, Request(recipe), is_named=True)
        self.assertEqual(record.config, runs.read_config(run))
        self.file("mono.aa", "\n".join(self.lines("mono.aa")[:-9]))
        with self.assertRefused("other aa data in --mono"):
            resuming.resumed_record(run, Request(recipe), is_named=True)

    def test_its_files_are_recognised_though_cleaning_has_changed(self):
        self.unpack("0_2")
        with mock.patch.object(resuming, "cleaned_text_hashes", side_effect=AssertionError):
            record = resuming.resumed_record(self.folder / "quick", Request("quick.yaml"), True)
        self.assertIn("data.mono", record.inputs)

    def test_another_recipe_is_refused_and_a_moved_cache_is_found(self):
        self.unpack("0_2")
        run = self.folder / "quick"
        with self.assertRefused("holds a run with"):
            resuming.resumed_record(run, Request("xlm"), is_named=True)
        shutil.move("cache", "moved")
        record = resuming.resumed_record(run, Request(assignments=["data.cache=moved"]), True)
        self.assertIsNotNone(resuming.recorded_data(record))

    def test_changed_text_is_refused_without_the_cache_too(self):
        self.unpack("0_2")
        shutil.rmtree("cache")
        self.file("mono.bb", "\n".join(self.lines("mono.bb")[:300]))
        with self.assertRefused("other bb data in --mono"):
            resuming.prepare_again(self.folder / "quick", runs.read_record(self.folder / "quick"))

    def test_a_teacher_run_in_a_folder_called_quick_is_resumed_by_auto_alone(self):
        self.unpack("0_2")
        run = (self.folder / "teacher").rename(self.folder / "own-aa-bb-quick-small-bow-1")
        self.assertTrue(resuming.resumed_record(run, Request(), is_named=True).is_automatic)
        with self.assertRefused("recipe=teacher, not quick"):
            resuming.resumed_record(run, Request("quick"), is_named=False)

    def test_prepared_data_holds_its_text(self):
        fixture, direction = FIXTURES / "format_1", Direction.into(0)
        folder = fixture / "prepared"
        data = Prepared(["aa", "bb"], fixture, folder, folder, folder / "embeddings.npy", folder)
        pipeline, stored = data.pipeline, data.real()[0]
        restored = (pipeline.restore(ids, Encoded([], []), direction) for ids in stored)
        found = {pipeline.join([tokens], [["A"]], direction) for tokens in restored}
        self.assertLen(found, len(stored))
        self.assertContainsSubset(found, self.lines(fixture / "mono.aa"))
        self.assertLen(data.synthetic()[0], len(stored))
        self.assertEqual(data.embeddings().shape, (pipeline.codecs[1].ids.stop, 16))


class TrainingTest(ReleaseCase):
    def assertEndsAsTheRelease(self, name):
        """Compares every weight, head and optimizer moment, under its stored name."""
        found = arrays(max(self.folder.glob(f"{name}/checkpoints/step-*/*.h5")))
        expected = arrays(self.folder / f"{name}.end.h5")
        self.assertCountEqual(found, expected)
        self.assertAllClose(found, expected, atol=2e-5, rtol=1e-4)

    @ReleaseCase.cases(**STOPPED)
    @pytest.mark.slow
    def test_a_stopped_run_resumes_on_its_prepared_data(self, case):
        release, run = case
        self.unpack(release)
        weights = self.folder / run / "last" / "model.weights.h5"
        at_the_releases_last_step = arrays(weights)
        weights.unlink()
        messages = self.succeed("train", f"--run={run}").stderr
        self.assertIn("Resuming after step 396", messages)
        self.assertNotRegex(messages, "Preparing|Back-translating for")
        self.assertAllClose(arrays(weights), at_the_releases_last_step, atol=2e-5, rtol=1e-4)
        if release == "0_1":
            self.assertEndsAsTheRelease(run)

    @ReleaseCase.cases(**SHORT)
    @pytest.mark.slow
    def test_a_run_from_its_first_step_ends_with_the_weights_of_the_release(self, case):
        self.unpack(case[0])
        messages = self.succeed("train", f"--run={case[1]}").stderr
        self.assertNotRegex(messages, "Preparing|Pre-training|Resuming")
        self.assertEndsAsTheRelease(case[1])

    @pytest.mark.slow
    def test_a_run_trains_on_without_its_cache(self):
        shutil.copytree(FIXTURES / "format_1", self.folder, dirs_exist_ok=True)
        messages = self.succeed("train", "--run=run", "--set=train.steps=1501").stderr
        self.assertRegex(messages, "(?s)prepared again.*Resuming after step 1500")
        before, after = (
            shell.weights(self.folder / "run", f"checkpoints/step-{step:010d}/*.h5")
            for step in (1500, 1501)
        )
        self.assertAllClose(before, after, atol=0.1, rtol=0.01)
