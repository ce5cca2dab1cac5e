"""Learning suffixes, and cutting them off words."""

import itertools

from hypothesis import given

from data_prep.common.normalization import normalise
from data_prep.tokenization.suffixes import Suffixes
from data_prep.tokenization.tokenizers import Prose
from data_prep.tokenization.tokens import GLUE
from tests.support import strategies
from tests.support.base import TestCase

STEMS = ["".join(letters) for letters in itertools.product("bdfgklm", "aeo", "rstvz", "aeiou", "n")]
ENDINGS = ["ban", "ból", "nak", "val", "hoz", "t", "ért", "nál", "ig", "ra", "tól", "ról"]


def inflected_counts():
    counts = dict.fromkeys(STEMS, 20) | {"alma": 50, "Martin": 50, "házban": 5000, "ház": 9000}
    return counts | {stem + ending: 4 for stem in STEMS for ending in ENDINGS} | MORE_FORMS


MORE_FORMS = {stem + "ok" + ending: 4 for stem in STEMS for ending in ["", *ENDINGS]}
SUFFIXES = Suffixes.learn(inflected_counts())


class SuffixesTest(TestCase):
    def test_the_endings_of_many_words_are_found(self):
        self.assertContainsSubset([*ENDINGS, "ok"], SUFFIXES.hosts)

    def test_a_language_with_few_forms_has_no_words_cut(self):
        counts = inflected_counts() | {"the": 1_000_000}
        self.assertEqual(Suffixes.learn(counts).split("baranban"), ["baranban"])

    @TestCase.cases(
        rare=("baranban", "baran +ban"),
        first_in_a_sentence=("Baranban", "Baran +ban"),
        unseen=("házért", "ház +ért"),
        two_endings=("háztólig", "ház +tól +ig"),
        accented_stem=("almából", "almá +ból"),
        common=("házban", "házban"),
        inflected_name=("Martinnak", "Martin +nak"),
        another_name=("Martint", "Martint"),
        unseen_name=("Almanak", "Almanak"),
        no_stem=("xyzzyban", "xyzzyban"),
    )
    def test_words_are_cut_into_the_expected_parts(self, case):
        self.assertEqual(" ".join(SUFFIXES.split(case[0])).replace(GLUE, "+"), case[1])

    @given(strategies.lines(["Baranban", "almából", "İbaranban", "házértig", "Martinnak"]))
    def test_cutting_can_be_undone(self, line):
        line, plain, cutting = normalise(line), Prose("xx"), Prose("xx", suffixes=SUFFIXES)
        self.assertEqual(*(t.detokenize(t.tokenize(line)) for t in (plain, cutting)))

    def test_suffixes_are_saved_with_the_tokenizer(self):
        Prose("xx", suffixes=SUFFIXES).save(self.folder)
        self.assertEqual(Prose.load(self.folder, "xx").suffixes, SUFFIXES)
