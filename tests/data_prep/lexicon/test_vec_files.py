import numpy as np

from data_prep.common.lines import UTF8
from data_prep.lexicon.similarity import normalise
from data_prep.lexicon.vec_files import at_width, read_vectors
from data_prep.tokenization.tokens import GLUE
from tests.support.base import TestCase

ROWS = "Haus 1 2e-1 -3\n\xa0 4 5 6\nnew york 7 8 9\n12 .5 0 1\nhaus 0 0 1\n, 1 1 1\n"


class VecFilesTest(TestCase):
    def read(self, content, forms=("haus", "new york", "12", f"{GLUE},", "absent")):
        return read_vectors(self.file("a.vec", content), UTF8, forms)

    @TestCase.cases(
        plain=ROWS,
        header="6 3\n" + ROWS,
        trailing_space=ROWS.replace("\n", " \n"),
        windows="\ufeff" + ("6 3\n" + ROWS + "\n").replace("\n", "\r\n"),
    )
    def test_the_last_fields_are_the_vector(self, content):
        expected = [[1, 0.2, -3], [7, 8, 9], [0.5, 0, 1], [1, 1, 1], [0, 0, 0]]
        self.assertAllClose(self.read(content), expected)

    @TestCase.cases(
        short_row=(ROWS + "cut 1 2\n", "line 7 has 2 numbers, not 3"),
        not_finite=("haus 1 2 3\n12 1 nan 3\n", "line 2"),
        huge=("haus 1 2 3\n12 1 1e30 3\n", "line 2"),
        tabs=("haus\t1\t2\t3\n", "spaces between"),
        too_wide=("haus" + " 1" * 10_001, "10,000 numbers"),
        endless_number=("1" * 100_000 + "x", "line 1"),
        zeros=("haus 0 0 0\n12 1 2 3\n", "fewer than two different"),
        other_language=("maison 1 2 3\n", "no word of the text"),
        fasttext_model=(b"\xba\x16\x4f\x2f\x0c\0\0\0", "binary fastText"),
    )
    def test_a_faulty_file_is_refused_with_its_name_and_the_cause(self, case):
        with self.assertRefused("a.vec", case[1]):
            self.read(case[0])

    @TestCase.cases(narrower=4, wider=16)
    def test_another_width_keeps_the_cosines(self, width):
        rng = np.random.default_rng(0)
        vectors = rng.normal(size=(20, 3)) @ rng.normal(size=(3, 8))
        fitted, unit = at_width(np.r_[vectors, np.zeros((1, 8))], width), normalise(vectors)
        self.assertAllClose(fitted[:-1] @ fitted[:-1].T, unit @ unit.T, atol=1e-5)
        self.assertAllEqual(fitted[-1], np.zeros(width))
