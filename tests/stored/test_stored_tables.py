"""The tables of earlier releases, and those that the manual cites, must keep their results."""

import contextlib
import json
import shutil

from tests.support.base import ROOT
from tests.support.releases import ReleaseCase
from unmt_tf.api.reproduction import Reproduction
from unmt_tf.config.request import Request

SHORTENED = {
    "train.steps": 1500,
    "train.validate_every": 1500,
    "train.buckets": 1,
    "train.packing": 48,
    "train.sampled_softmax": 1024,
}


def scores_by_cell(record):
    cells = json.loads(record.read_text("utf-8"))["cells"]
    return {(c["row"], c["direction"], c["metric"]): c["by_seed"] for c in cells if c["mean"]}


class StoredTableTest(ReleaseCase):
    @ReleaseCase.cases(release_0_1="0_1", release_0_2="0_2")
    def test_a_table_needs_no_run_again(self, release):
        self.unpack(release)
        record = self.folder / "tables" / "table-small.json"
        cells = json.loads(record.read_text("utf-8"))["cells"]
        text = [f"--{kind}={x}={kind}.{x}" for kind in ("mono", "test") for x in ("aa", "bb")]
        flags = ["--table=table.yaml", "--seeds=1", "--pair=aa-bb", *text, "--list"]
        self.assertEqual(self.succeed("reproduce", *flags).stdout, "")
        self.assertEqual(json.loads(record.read_text("utf-8"))["cells"], cells)

    def test_scores_that_may_come_from_another_dictionary_are_kept_but_not_used(self):
        values = {"pair": "de-en", "data.dictionary": str(self.file("words", "haus house"))}
        with contextlib.chdir(self.folder):
            job = Reproduction("5", Request(values=values), 1, self.folder).jobs_left[0]
            record = {"format": 1, "runs": {job.migrated_from: {}}}
            path = self.file("5-small.json", json.dumps(record))
            self.assertIn(job, Reproduction("5", Request(values=values), 1, self.folder).jobs_left)
        self.assertEqual(json.loads(path.read_text("utf-8"))["runs"], record["runs"])

    @ReleaseCase.cases(
        table_1=("1", {"pair": "de-en"}),
        table_2=("2", {"pair": "dsb-hsb"}),
        table_3=("3", {"pair": "dsb-hsb"}),
        table_4=("4", {"pair": "dsb-hsb"}),
        table_5=("5", {"pair": "dsb-hsb"}),
        parts=("parts", {}),
        verdict=("verdict", {}),
        verdict_novels=("verdict-novels", {}),
        verdict_readings=("verdict-readings", {}),
        verdict_weights=("verdict-weights", {}),
        rwth_features=("rwth-features", SHORTENED),
        rwth_initialization=("rwth-initialization", SHORTENED),
        rwth_vocabulary=("rwth-vocabulary", SHORTENED),
    )
    def test_a_published_table_still_has_its_scores(self, case):
        table, values = case
        published = ROOT / "benchmarks" / "results" / f"{table}-small.json"
        record = self.folder / published.name
        shutil.copy(published, record)
        expected = scores_by_cell(published)
        seeds = len(next(iter(expected.values())))
        with contextlib.chdir(self.folder):
            Reproduction(table, Request(values=values), seeds, self.folder)
        # The rows of regularizers from a file are not part of the built-in table.
        expected = {cell: expected[cell] for cell in expected if "Baseline + " not in cell[0]}
        self.assertEqual(scores_by_cell(record), expected)
