"""The grids of the papers' tables, their statistics, and their pages."""

import json
import shlex
import shutil
import signal
import tempfile
from unittest import mock

import numpy as np
import pytest
from absl import flags

from tests.support import shell, toy
from tests.support.base import TestCase, compose
from unmt_tf.api.planning import with_closeness
from unmt_tf.cli.shared_flags import define_config_flags, request_from
from unmt_tf.config import keys
from unmt_tf.config.files import choices
from unmt_tf.config.request import Request
from unmt_tf.experiments.grid import expand_rows, jobs_of, read_table
from unmt_tf.experiments.statistics import difference, directions
from unmt_tf.experiments.table_page import page

TABLE = """
title: Mine
pairs: [aa-bb]
groups:
  - - {name: Plain, published: {bleu_tok_lc: {aa-bb: 12.5}}}
    - {name: "<b>|", reg: naive, set: {reg.weight: [[0, 0], [1, 2]]}}
"""
BASELINES = {"untranslated": {"bleu_tok_lc": 3}, "word_by_word": {"bleu_tok_lc": 7}}


def grid(table, size="small", seeds=1, values=None, assignments=()):
    common = Request("", size, None, values or {}, assignments)
    return list(expand_rows(read_table(table), common, seeds, with_closeness))


def config_of(arguments):
    define_config_flags(values := flags.FlagValues())
    values(["train", *arguments])
    return request_from(values).config


def names(rows):
    return {job.name for job in jobs_of(rows)}


class GridTest(TestCase):
    @TestCase.cases(**{name: name for name in choices("table")})
    def test_each_row_is_a_run_of_its_own_at_both_sizes(self, table):
        for size in ("small", "paper"):
            rows = grid(table, size)
            self.assertLen(names(rows), len(rows))
        known = [direction for row in rows for direction in directions(row.pair)]
        for row in rows:
            corpus = {"verdict-novels": "novels", "verdict-close": "sorbian"}.get(table, "wmt")
            self.assertEqual(config_of(row.jobs[0].arguments).data.corpus, corpus)
            self.assertContainsSubset(
                [direction for scores in row.row.published.values() for direction in scores], known
            )

    def test_a_command_gives_its_rows_config(self):
        asked = {"data.mirror": str(self.folder), "pair": "ru-en"}
        job = grid("5", seeds=2, values=asked, assignments=["train.steps=7"])[1].jobs[1]
        values = {"reg.weight": [[0, 0], [0.666667, 1]], "train.steps": 7, "data.corpus": "demo"}
        expected = compose("ubwe", "small", "gan", values | {"pair": "ru-en", "seed": 2})
        self.assertEqual(config_of(job.arguments), expected)

    def test_a_run_on_close_languages_is_named_by_the_config_that_it_gets(self):
        job = grid("2", values={"pair": "dsb-hsb"})[0].jobs[0]
        self.assertEqual(job.config.data.corpus, "sorbian")
        self.assertFalse(job.config.uses("back_translation.word_by_word"))

    def test_a_table_may_name_its_corpus_and_the_flag_wins(self):
        self.assertEqual(grid("verdict-novels")[0].corpus, "novels")
        self.assertEqual(grid("verdict-novels", values={"data.corpus": "demo"})[0].corpus, "demo")

    def test_a_row_is_told_that_it_cannot_have_its_own_corpus(self):
        table = TABLE.replace("reg.weight: [[0, 0], [1, 2]]", "data.corpus: novels")
        with self.assertLogs("unmt_tf", "WARNING") as logged:
            read_table(str(self.file("mine.yaml", table)))
        self.assertRegex(logged.output[0], "data.corpus in row '<b>.' has no effect")

    def test_tables_share_equal_runs_and_no_others(self):
        self.assertLen(names(grid("1")) & names(grid("5")), 2)  # the baseline, and GAN at λ = 1
        self.assertEqual(names(grid("5")), names(grid("5", assignments=["data.cache=there"])))
        self.assertEmpty(names(grid("5")) & names(grid("5", assignments=["train.steps=9"])))


class ContentTest(TestCase):
    def names(self, **values):
        return names(grid("5", values={key.replace("__", "."): values[key] for key in values}))

    @TestCase.cases(
        dictionary=("data__dictionary", "{}/file", "file"),
        parallel=("data__parallel", ["de={}/file", "en={}/file"], "file"),
        vectors=("data__vectors", ["de={}/file", "en={}/file"], "file"),
        initial_model=("train__init", "{}", "model.weights.h5"),
        encoder=("data__encoder", "{}", "model.safetensors"),
    )
    def test_a_run_is_named_by_the_content_of_a_file_and_not_by_its_path(self, case):
        key, value, name = case

        def names_with(folder, content):
            (self.folder / folder).mkdir(exist_ok=True)
            self.file(f"{folder}/{name}", content)
            written = json.dumps(value).replace("{}", str(self.folder / folder))
            return self.names(**{key: json.loads(written)})

        first = names_with("here", "one")
        self.assertEqual(names_with("there", "one"), first)
        self.assertNoCommonElements(names_with("here", "two"), first)

    def test_a_changed_default_makes_other_runs(self):
        before, changed = self.names(), {**keys.defaults(), "train.label_smoothing": 0.2}
        with mock.patch.object(keys, "defaults", return_value=changed):
            self.assertNoCommonElements(self.names(), before)


class DifferenceTest(TestCase):
    def test_three_seeds_against_the_closed_form_of_two_degrees_of_freedom(self):
        found = difference(gains := [0.3, -0.1, 0.7])
        t = np.mean(gains) / np.std(gains, ddof=1) * np.sqrt(3)
        self.assertAllClose([found.mean, found.p], [0.3, 1 - t / np.sqrt(2 + t**2)])

    def test_the_detectable_gain_is_found_four_times_in_five(self):
        gain = difference([-1, 0, 1]).detectable
        tries = np.random.default_rng(0).normal(gain, 1, (40_000, 3))
        t = tries.mean(axis=1) / tries.std(axis=1, ddof=1) * np.sqrt(3)
        self.assertNear(np.mean(1 - t / np.sqrt(2 + t**2) < 0.05), 0.8, 0.01)

    def test_no_spread_gives_no_p(self):
        self.assertEqual([difference(gains).p for gains in ([1.0], [1.0, 1.0])], [None, None])


class PageTest(TestCase):
    def page(self, bleus, caveats=((), ()), table=TABLE):
        """`bleus` go by row, seed and direction, and `caveats` by row."""
        path = str(self.file("mine.yaml", table.replace("aa-bb", "de-en")))
        rows, runs = grid(path, seeds=2), {}
        for row, by_seed, of_row in zip(rows, bleus, caveats, strict=True):
            for job, both in zip(row.jobs, by_seed, strict=True):
                runs[job.name] = {
                    direction: {"bleu_tok_lc": bleu, "chosen_by": "chance", "caveats": of_row}
                    | BASELINES
                    for direction, bleu in zip(directions("de-en"), both, strict=False)
                }
        return page(read_table(path), rows, runs, "")

    def test_the_mean_of_both_directions_needs_both(self):
        means = self.page([[(10, 20), (12, 22)], [(13, 21), (12,)]]).split("both directions")[1]
        self.assertIn("| **Plain** | 16.00 ± 1.41 |  |\n", means)
        self.assertIn("| 17.00 (1 of 2 seeds) | +2.00 |\n", means)

    def test_both_baselines_stand_beside_the_rows(self):
        text = self.page([[(1, 1)] * 2] * 2)
        self.assertIn("| *word by word* | 7.00 |  |  | 7.00 |", text)
        self.assertIn("| *source, untranslated* | 3.00 |  |\n", text)

    def test_a_caveat_stands_once_if_every_row_has_it(self):
        text = self.page([[(1, 1)] * 2] * 2, [["shared", "own"], ["shared"]])
        self.assertEndsWith(text, "by chance.\n\nEvery row: shared.\n\nPlain: own.\n")

    def test_a_caveat_of_several_rows_stands_once_with_their_names(self):
        rows = "{name: A}, {name: B, reg: bow}, {name: C, reg: gan}"
        table = f"title: T\npairs: [de-en]\ngroups: [[{rows}]]"
        text = self.page([[(1, 1)] * 2] * 3, [["own"], [], ["own"]], table)
        self.assertEndsWith(text, "by chance.\n\nA; C: own.\n")


class CommandTest(TestCase):
    def setUp(self):
        super().setUp()
        self.flags = ["--table", self.file("mine.yaml", TABLE), *shell.toy_flags("train.steps=2")]

    def reproduce(self, *more):
        result = shell.run("reproduce", *self.flags, *more, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def left(self):
        lines = self.reproduce("--list").stdout.splitlines()
        return [self.folder / shlex.split(line)[-1].removeprefix("--run=") for line in lines]

    def test_the_page_says_what_has_run_and_keeps_it_when_the_runs_go(self):
        runs, page_file = self.left(), self.folder / "tables" / "mine-small.md"
        self.assertIn("| **Plain** | not run | 12.5 | not run |", page_file.read_text("utf-8"))
        for run, bleu in zip(runs[:5], [10, 11, 12, 14, 14], strict=True):
            scores = {"bleu_tok": 0, "bleu_tok_lc": bleu, "chosen_by": "chance", "caveats": []}
            run.mkdir(parents=True)
            (run / "result.json").write_text(json.dumps({"scores": {"aa-bb": scores}}))
        self.assertEqual(self.left(), runs[5:])
        shutil.rmtree(self.folder / "runs")
        self.assertEqual(self.left(), runs[5:])
        text = page_file.read_text("utf-8")
        self.assertIn("| **Plain** | 12.00 ± 2.00 |  |  | 12.5 | not run |", text)
        self.assertIn(r"| \<b\>\| | 12.50 ± 2.12 (2 of 3 seeds) | +1.50 (p = 0.2) |", text)
        cell = json.loads(page_file.with_suffix(".json").read_text("utf-8"))["cells"][2]
        self.assertEqual((cell["by_seed"], cell["mean"]), ([11, 14, None], 12.5))

    def test_the_page_and_the_record_hold_no_path(self):
        self.reproduce("--list", f"--set=data.dictionary={self.file('words', 'a b')}")
        for path in (self.folder / "tables").iterdir():
            self.assertNotIn(tempfile.gettempdir(), path.read_text("utf-8"))

    def test_changed_text_is_run_again(self):
        mono = shutil.copy(toy.folder() / "mono.aa", self.folder)
        self.flags.append(f"--mono=aa={mono}")
        before = self.left()
        self.file("mono.aa", toy.lines("mono", "aa")[0])
        self.assertNoCommonElements(before, self.left())

    @pytest.mark.full
    def test_real_runs_fill_the_table_after_a_stop(self):
        self.flags.append("--seeds=1")
        first, second = self.left()
        with shell.start("reproduce", *self.flags, cwd=self.folder) as process:
            shell.wait_for(second, "run.json", process)
            process.send_signal(signal.SIGTERM)
            self.assertRegex(process.communicate()[1], "error: .*did not finish.*\n\\Z")
        self.assertEqual(self.left(), [second])
        scores = shell.run("evaluate", "--model", first, "--json", cwd=self.folder).stdout
        text = self.reproduce().stdout
        self.assertIn(f"| **Plain** | {json.loads(scores)['aa-bb']['bleu_tok_lc']:.2f} |", text)
        self.assertNotIn("not run", text)
