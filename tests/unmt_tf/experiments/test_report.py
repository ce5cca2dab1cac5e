"""The HTML report: what it says, what it keeps private, and how a browser shows it."""

import dataclasses
import html.parser
import json
import shutil
import unittest

import pytest
from playwright.sync_api import sync_playwright

from data_prep.common.files import read_json, write_json
from tests.support import toy
from tests.support.base import TestCase
from tests.support.releases import ReleaseCase
from tests.support.trained import TrainedCase
from unmt_tf.api.reports import write_report
from unmt_tf.experiments.report.history import read_history
from unmt_tf.experiments.report.page import page
from unmt_tf.storage import runs

MARKUP = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"
PHONE_WIDTH = 375


class Page(html.parser.HTMLParser):
    """The tags and the text of an HTML page."""

    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


class StoredRunTest(ReleaseCase):
    """The run has no dev set, and its stored scores lack the untranslated source."""

    def setUp(self):
        super().setUp()
        self.unpack("0_2")
        self.run_folder = self.folder / "teacher"
        metrics = [line for line in self.lines("teacher/metrics.jsonl") if "round_trip" in line]
        self.file("teacher/metrics.jsonl", "\n".join([*metrics, ""]))  # Charts are slow to draw.
        self.held_out = self.lines("teacher/validation/source.aa")
        scores = read_json(self.folder / "ctranslate2_export" / "export.json")["scores"]
        scores["bb-aa"]["word_by_word"]["bleu"] = 99
        printed = f"{self.held_out[0]}\n{self.run_folder}/best"
        write_json(self.run_folder / runs.RESULT, {"text": printed, "scores": scores})
        record = read_json(self.run_folder / runs.RECORD)
        record["config"] |= {
            "data.mono": ["aa=/home/ann/mono.aa", "bb=/home/ann/texts/"],
            "data.dictionary": "C:\\home\\ann\\words.csv",
            "data.cache": "/home/ann/cache",
        }
        write_json(self.run_folder / runs.RECORD, record)

    def report(self, *more_runs, **options):
        write_report([self.run_folder, *more_runs], self.folder / "report.html", **options)
        return Page((self.folder / "report.html").read_text("utf-8"))

    def test_it_says_in_words_what_was_trained_and_how_the_baselines_compare(self):
        report = self.report()
        for sentence in [
            "Its monolingual text is aa=mono.aa, bb=texts/",
            r"also used a dictionary \(words.csv\)",
            r"400 of 400 steps in \d+ (s|min)",
            "a test set of 6 sentence pairs from aa=test.aa, bb=test.bb",
            r"is 66.3, against 12.8 for word-by-word translation and \d.\d for the untranslated",
            "no better than word-by-word translation .by BLEU. in bb-aa",
            "curves do not end on the scores in the table",
        ]:
            self.assertRegex(report.text, sentence)
        self.assertGreater([tag for tag, _ in report.tags].count("line"), 10)  # of the test set

    def test_training_lines_and_paths_are_shown_only_when_asked_for(self):
        namesake = shutil.copytree(self.run_folder, self.folder / "other" / "teacher")
        private = [self.held_out[0], "/home/ann", "home\\ann", str(self.folder)]
        text = self.report(namesake).text
        self.assertEmpty([secret for secret in private + self.held_out if secret in text])
        self.assertIn("--show_private", text)
        text = self.report(show_private=True).text
        self.assertEmpty([secret for secret in private if secret not in text])

    @TestCase.cases(by_default=False, when_asked=True)
    def test_the_secrets_of_a_mirror_are_never_shown(self, show_private):
        history = read_history(self.run_folder, show_private)
        mirror = "https://ann:hunter2@example.org/texts?token=hunter2"
        data = dataclasses.replace(history.config.data, mirror=mirror)
        config = dataclasses.replace(history.config, data=data)
        source = page([dataclasses.replace(history, config=config, curves={})], [None])
        self.assertNotIn("hunter2", source)
        self.assertEqual("example.org" in source, show_private)

    @pytest.mark.slow
    @unittest.skipUnless(shutil.which("chromium"), "needs chromium")
    def test_a_browser_fits_it_on_a_phone_and_runs_no_markup_from_the_text(self):
        self.file("teacher/validation/source.aa", f"{self.held_out[0][:-1]} {MARKUP}\n" * 3)
        self.report(self.folder / "short_teacher", show_private=True)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            tab = browser.new_page(viewport={"width": PHONE_WIDTH, "height": 700})
            tab.goto((self.folder / "report.html").as_uri())
            self.assertEqual(tab.evaluate("document.documentElement.scrollWidth"), PHONE_WIDTH)
            self.assertEqual(tab.title(), "teacher, short_teacher")
            self.assertIn(MARKUP, tab.inner_text("body"))


class TrainedRunTest(TrainedCase):
    def test_a_report_on_several_runs_stands_alone_and_text_stays_text(self):
        """The runs are the toy run, a copy with markup in its texts, and one that just started."""
        other = shutil.copytree(self.run_folder, self.folder / "<b>$x")
        for path in [other / "validation" / "source.aa", *other.glob("validation/*/aa-bb.txt")]:
            path.write_text(f"{toy.lines('dev', 'aa')[0][:-1]} {MARKUP}\n" * 3, "utf-8")
        (other / "result.json").write_text(json.dumps({"text": MARKUP}))
        (self.folder / "started").mkdir()
        shutil.copy(other / "run.json", self.folder / "started")
        self.succeed("report", *(f"--run={run}" for run in (self.run_folder, other, "started")))

        report = Page((self.folder / "report.html").read_text("utf-8"))
        names = [tag for tag, _ in report.tags]
        self.assertNoCommonElements(["script", "b", "link"], names)
        self.assertGreater(report.text.count(MARKUP), 6)
        pictures = [attributes["src"] for tag, attributes in report.tags if tag == "img"]
        self.assertLen(pictures, 13)
        self.assertTrue(all(picture.startswith("data:image/svg") for picture in pictures))
        self.assertGreater(names.count("line"), 20)
        self.assertIn(toy.lines("dev", "bb")[0], report.text)
        self.assertRegex(report.text, rf"reference\s*{toy.lines('dev', 'aa')[0]}")
        self.assertNotIn(str(toy.folder()), report.text)
        overview = report.text[
            report.text.rindex("Overview") : report.text.index("The BLEU curves")
        ]
        chrf = runs.stored_scores(self.run_folder)["aa-bb"]["chrf"]
        for fact in ("words of aa", "recipe quick", "600 of 600", f"{chrf:.2f}", "not finished"):
            self.assertIn(fact, overview)
