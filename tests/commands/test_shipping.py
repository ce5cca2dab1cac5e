"""What users make of the toy run: exports, a corpus, a report, and the manual's Python."""

import functools
import html.parser
import json
import os
import shutil
import subprocess
import unittest

import h5py
import numpy as np
import pytest
import tensorflow as tf

from data_prep.common.direction import Direction
from tests.support import manual, shell, toy
from tests.support.base import TestCase
from unmt_tf import api
from unmt_tf.api.synthesis import PairScorer
from unmt_tf.experiments.report.history import read_history
from unmt_tf.storage import runs
from unmt_tf.translation.translator import Translator

ATTACK = "<script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">"


class Tags(html.parser.HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@functools.cache
def translator():
    """One for all tests, since each new one traces its searches again."""
    return Translator.load(shell.trained()[1])


def scrambled(lines):
    return [" ".join(sorted(line.lower().split())) for line in lines]


@pytest.mark.xdist_group("trained")
class ShippingTest(TestCase):
    def setUp(self):
        super().setUp()
        self.home, self.run_folder, _ = shell.trained()
        self.lines = [*toy.lines("test", "aa"), "", "***", "Müller 3,5 🙂 <unk>"]
        self.lines.append(f"{self.lines[0][:-1]} Merkel. {self.lines[1]}")
        self.lines += toy.lines("test", "bb")[:20]  # Both directions take all the lines.

    def succeed(self, name, *flags):
        result = shell.run(name, *flags, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def ours(self, beam=None):
        return [x for to in ("bb", "aa") for x in translator().translate(self.lines, to, beam)]

    def test_a_saved_model_translates_alike_without_the_package(self):
        self.succeed("export", "--model", self.run_folder, "--output=saved")
        more = f"""
for name in ("to_bb", "to_aa", "to_bb_greedy", "to_aa_greedy"):
    for line in model.signatures[name](lines=tf.constant({self.lines!r}))["translations"]:
        print(line.numpy().decode())
"""
        code = manual.python("deploying.md")[1] + more
        found = shell.python(code, self.folder, without=("unmt_tf", "data_prep"))
        beam = self.ours()
        self.assertEqual(found.splitlines(), [beam[0], *beam, *self.ours(beam=1)])

    def ctranslate2_agreement(self, quantization):
        flags = ["--format=ctranslate2", "--output=fast", f"--quantization={quantization}"]
        self.succeed("export", "--model", self.run_folder, *flags)
        more = f"for to in 'bb', 'aa': print(*translate({self.lines!r}, to, beam=1), sep='\\n')"
        code, barred = manual.python("deploying.md")[0] + more, ("unmt_tf", "tensorflow", "torch")
        found = shell.python(code, self.folder, without=barred).splitlines()[1:]
        return np.mean(np.array(found) == self.ours(beam=1))

    def test_ctranslate2_translates_alike_without_tensorflow(self):
        self.assertEqual(self.ctranslate2_agreement("float32"), 1)

    @pytest.mark.full
    def test_int8_changes_few_lines(self):
        self.assertGreaterEqual(self.ctranslate2_agreement("int8"), 0.9)

    def test_what_cannot_be_exported_gets_the_reason_and_writes_nothing(self):
        run = shutil.copytree(self.run_folder, self.folder / "run")
        settings = run / "best" / "pipeline.json"
        settings.write_text(settings.read_text().replace("plain", "moses"))

        def refusal():
            return shell.run("export", "--model=run", "--output=out", cwd=self.folder).stderr

        self.assertRegex(refusal(), r"\Aerror: .*Moses.*--format ctranslate2\n\Z")
        for name in ("best", "last"):
            shutil.rmtree(run / name)
        self.assertRegex(refusal(), r"\Aerror: .*no weights yet")
        self.assertFalse((self.folder / "out").exists())

    @pytest.mark.full
    def test_a_synthetic_corpus_is_scored_filtered_and_carried_on_after_a_kill(self):
        lines = [*self.lines[:100], *scrambled(self.lines[:100]), "", "***"] * 15
        self.file("in", "\r\n".join(lines))
        flags = ["--model", self.run_folder, "--to=bb", "--beam=1", "--input=in", "--output=out"]
        flags += ["--min_round_trip=90", "--min_likelihood=-5"]
        with shell.start("synthesize", *flags, cwd=self.folder) as process:
            progress = self.folder / "out" / "progress.json"
            shell.wait_for(self.folder, "out/progress.json", process)
            while not json.loads(progress.read_text())["read"]:
                shell.wait_for(self.folder, "out/corpus.aa", process)
            process.kill()
        self.assertRegex(self.succeed("synthesize", *flags).stderr, "[12]000/3030")
        sources, targets, scores = (
            (self.folder / "out" / name).read_text("utf-8").splitlines()
            for name in ("corpus.aa", "corpus.bb", "scores.tsv")
        )
        numbers, likelihoods, round_trips = np.loadtxt(scores).T
        self.assertEqual(sources, [lines[int(number) - 1] for number in numbers])
        self.assertEqual(targets, translator().translate(sources, "bb", 1))
        self.assertTrue((np.diff(numbers) > 0).all() and numbers[-1] > 2828)
        self.assertBetween(len(numbers), 15 * 60, 15 * 110)
        self.assertGreaterEqual(round_trips.min(), 90)
        self.assertBetween(likelihoods.mean(), -0.5, -0.01)

    def test_a_pair_that_survives_its_round_trip_scores_above_a_scrambled_one(self):
        lines = self.lines[:20] + scrambled(self.lines[:20])
        pairs = PairScorer(self.run_folder / "best", Direction.into(1), 1).translate_and_score(
            lines
        )
        translations, likelihoods, round_trips = zip(*pairs, strict=True)
        self.assertEqual(list(translations), translator().translate(lines, "bb", 1))
        for scores in (likelihoods, round_trips):
            self.assertGreater(np.mean(scores[:20]), np.mean(scores[20:]))

    def report(self):
        """Of the toy run, a copy with markup wherever users' text goes, and one just begun."""
        other = shutil.copytree(self.run_folder, self.folder / "<b>$x")
        for path in [other / "validation" / "source.aa", *other.glob("validation/*/aa-bb.txt")]:
            path.write_text(f"{toy.lines('dev', 'aa')[0][:-1]} {ATTACK}\n" * 3, "utf-8")
        (other / "result.json").write_text(json.dumps({"text": ATTACK}))
        (self.folder / "begun").mkdir()
        shutil.copy(other / "run.json", self.folder / "begun")
        self.succeed("report", *(f"--run={run}" for run in (self.run_folder, other, "begun")))
        return self.folder / "report.html"

    def assertSafeAndWhole(self, page):
        found = Tags(page)
        names = [tag for tag, _ in found.tags]
        self.assertNoCommonElements(["script", "b", "link"], names)
        self.assertGreater(found.text.count(ATTACK), 6)
        pictures = [attributes["src"] for tag, attributes in found.tags if tag == "img"]
        self.assertLen(pictures, 13)
        self.assertTrue(all(picture.startswith("data:image/svg") for picture in pictures))
        self.assertGreater(names.count("line"), 20)
        self.assertIn(toy.lines("dev", "bb")[0], found.text)
        self.assertRegex(found.text, rf"reference\s*{toy.lines('dev', 'aa')[0]}")
        overview = found.text[found.text.rindex("Overview") : found.text.rindex("Curves")]
        scores = runs.stored_scores(self.run_folder)["aa-bb"]
        for fact in ("mono.aa", "600 of 600", f"{scores['chrf']:.2f}", "has not finished"):
            self.assertIn(fact, overview)

    def test_curves_have_ten_points_and_tensorboard_has_their_samples_as_plain_text(self):
        history = read_history(self.run_folder)
        curve = history.curves["spot_dev_bleu/aa-bb"]
        self.assertEqual(list(curve), list(range(60, 601, 60)))
        self.assertNear(curve[600], history.curves["dev_bleu/aa-bb"][600], 10)
        (events,) = (self.run_folder / "tensorboard").iterdir()
        texts = [
            value.tensor.string_val[0].decode()
            for event in tf.compat.v1.train.summary_iterator(str(events))
            for value in event.summary.value
            if value.tag == "samples/aa-bb"
        ]
        self.assertIn(f"reference  {toy.lines('dev', 'bb')[0]}", texts[-1])
        self.assertTrue(all(line.startswith("    ") for line in texts[-1].split("\n") if line))

    def test_alignments_link_each_word_to_its_translation(self):
        texts = [toy.lines("test", language) for language in toy.LANGUAGES]
        source = self.file("source", "\r\n".join(["", f"Müller {texts[0][0]}", *texts[0]]))
        target = self.file("target", "\n".join(["Alone", texts[1][0], *texts[1]]))
        flags = ["--model", self.run_folder, "--to=bb", "--source", source, "--target", target]
        blank, with_a_name, *lines = self.succeed("align", *flags, "--scores").stdout.splitlines()
        self.assertEqual(blank, "\t")
        self.assertStartsWith(with_a_name, "1-")

        found = api.align(*texts, to="bb", model=self.run_folder)
        translation = dict(zip(*(toy.dictionary(x).values() for x in toy.LANGUAGES), strict=True))
        is_right = []
        for line, links, *pair in zip(lines, found, *texts, strict=True):
            pharaoh, scores = (column.split() for column in line.split("\t"))
            self.assertEqual(pharaoh, [f"{i}-{j}" for i, j, _ in links])
            self.assertAllClose(np.float32(scores), [link.score for link in links], atol=1e-3)
            words = [sentence.lower()[:-1].split() for sentence in pair]
            self.assertLen(links, len(words[0]))
            is_right += [translation[words[0][i]] == words[1][j] for i, j, _ in links]
        self.assertGreater(np.mean(is_right), 0.9)
        with self.assertRefused("line 2", "5,000 characters"):
            api.align(["a", "a " * 3000], ["b", "b"], "bb", self.run_folder)

    def test_a_report_stands_alone_and_text_stays_text(self):
        self.assertSafeAndWhole(self.report().read_text("utf-8"))

    @unittest.skipUnless(shutil.which("chromium"), "needs chromium")
    def test_text_stays_text_in_a_browser(self):
        path, browser = self.report(), "chromium"
        flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
        flags += ["--disable-component-update", f"--user-data-dir={self.folder / 'profile'}"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0) + ["--dump-dom", path.as_uri()]
        page = subprocess.run([browser, *flags], capture_output=True, timeout=300).stdout.decode()
        self.assertSafeAndWhole(page)
        self.assertNotIn("<title>ran", page)

    def test_the_manuals_python(self):
        shutil.copytree(self.run_folder, self.folder / self.run_folder.relative_to(self.home))
        # The regularizer's page trains for the second example, which so finds its run finished.
        translating, training = manual.python("python.md")
        code = [translating, *manual.python("regularizers.md"), training.replace("gan", "centroid")]
        translation, bleu = shell.python("\n".join(code), self.folder, without=()).splitlines()
        self.assertEqual(translation, str(self.ours()[:1]))
        self.assertBetween(float(bleu), 0, 20)
        run = self.folder / "runs" / "own-aa-bb-quick-small-centroid-1"
        self.assertIn("loss/centroid/aa-bb", (run / "metrics.jsonl").read_text())
        self.assertNotEmpty(_moved_by_adam(run))


def _moved_by_adam(run):
    """The bias of the example's layer starts at zero."""
    with h5py.File(max(run.glob("checkpoints/*/*.h5"))) as file:
        return np.flatnonzero(file["layers/centroid/layers/dense/vars/1"])
