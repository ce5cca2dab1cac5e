"""`synthesize` with the trained toy model."""

import json

import numpy as np
import pytest

from data_prep.common.direction import Direction
from tests.support import shell
from tests.support.trained import TrainedCase, translator
from unmt_tf.api.synthesis import PairScorer


def scrambled(lines):
    return [" ".join(sorted(line.lower().split())) for line in lines]


class SynthesizeTest(TrainedCase):
    @pytest.mark.full
    def test_a_synthetic_corpus_is_scored_filtered_and_resumed_after_a_kill(self):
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
