"""`align` with the trained toy model."""

import numpy as np

from tests.support import toy
from tests.support.trained import TrainedCase
from unmt_tf import api


class AlignTest(TrainedCase):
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
