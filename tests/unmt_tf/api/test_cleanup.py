"""`clean` removes only what can be made again, and what no unfinished run needs."""

import shutil
from pathlib import Path

from data_prep.common.files import read_json, write_json
from tests.support import shell
from tests.support.recorded_runs import RecordedRunCase
from unmt_tf.api.cleanup import clean
from unmt_tf.storage import cache_use, runs

CACHE = Path("cache")


def files_in(*folders):
    paths = (path for folder in folders for path in Path(folder).rglob("*"))
    return {str(path) for path in paths if path.is_file() and not path.name.startswith(".")}


class CleanTest(RecordedRunCase):
    def add(self, *names):
        for name in names:
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text("content")
        return set(names)

    def test_an_unfinished_run_keeps_its_data_wherever_it_lies(self):
        record, _ = self.train(run="far/away")
        shutil.move("far", "moved")
        clean(CACHE, [runs.RUNS], dry_run=False)
        left = {path.name for path in CACHE.glob("prepared/[!.]*")}
        self.assertEqual(left, record.prepared_folders)
        self.assertIsNotNone(record.data_in(CACHE))

    def test_a_finished_run_loses_only_what_can_be_made_again(self):
        self.finishes = True
        self.train(run="runs/a")
        removable = self.add(
            "runs/a/checkpoints/step-0000000001/state.weights.h5",
            "runs/a/synthetic/1-9/sources/aa.ids",
        )
        pairs = next(CACHE.glob("prepared/pairs-*"))
        kept = self.add(
            "runs/a/checkpoints/step-0000000001/notes.txt",
            "runs/a/checkpoints/step-0000000002/state.weights.h5",
            "runs/a/best/model.weights.h5",
            "cache/pretrained/mlm-1/last/model.weights.h5",
            "cache/downloads/corpus.gz",
            "cache/prepared/mine/file",
            str(pairs / "notes.txt"),
        )
        before = files_in("runs", "cache")
        shown = shell.run("clean", "--cache=cache", "--dry_run", cwd=self.folder).stdout
        self.assertRegex(shown, "prepared data: would be removed")
        self.assertEqual(files_in("runs", "cache"), before)
        self.assertContainsSubset(removable, before)

        self.assertEqual(shell.run("clean", "--cache=cache", cwd=self.folder).returncode, 0)
        self.assertEqual(
            files_in("runs", "cache"), kept | {"runs/a/run.json", "runs/a/result.json"}
        )

    def test_a_tables_finished_run_keeps_its_data_for_further_seeds(self):
        self.finishes = True
        record, _ = self.train(run="runs/tables/a")
        clean(CACHE, [runs.RUNS], dry_run=False)
        self.assertIsNotNone(record.data_in(CACHE))

    def test_an_unfinished_run_loses_no_checkpoint(self):
        self.train(run="runs/a")
        kept = self.add(*(f"runs/a/checkpoints/step-{n:010d}/state.weights.h5" for n in (1, 2)))
        clean(CACHE, [runs.RUNS], dry_run=False)
        self.assertContainsSubset(kept, files_in("runs"))

    def test_nothing_goes_from_a_cache_that_is_in_use_or_whose_runs_are_unknown(self):
        self.finishes = True
        self.train()
        before = files_in("cache/prepared")
        with cache_use.using_cache(CACHE):
            (item,) = clean(CACHE, [], dry_run=False)
        self.assertIn("a process is using", item.kept_because)
        for path in CACHE.glob("prepared/*/stage.json"):
            write_json(path, {k: v for k, v in read_json(path).items() if k != "tracked"})
        (item,) = clean(CACHE, [], dry_run=False)
        self.assertIn("earlier version", item.kept_because)
        self.assertEqual(files_in("cache/prepared"), before)
