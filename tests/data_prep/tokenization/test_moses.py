"""The Moses tokenizer, which the papers use."""

from data_prep.tokenization.tokenizers import Moses
from tests.support.base import TestCase


class MosesTest(TestCase):
    @TestCase.cases(
        en=("en", "“It’s Mr. Li’s…” & <b>", "\" It 's Mr. Li 's ... \" & < b >"),
        de=("de", "„Am 3. Mai“ – so.", '" Am 3. Mai " - so .'),
        fr=("fr", "L'eau, c'est ça ?", "L' eau , c' est ça ?"),
        ro=("ro", "Şi Țara înşală, Âă!", "Si Tara insala , Aa !"),
        ru=("ru", "Да, ёлка.", "Да , ёлка ."),
    )
    def test_lines_give_the_expected_tokens(self, case):
        self.assertEqual(Moses(case[0]).tokenize(case[1]), case[2].split())

    def test_tokens_become_a_line_again(self):
        line, moses = 'He said: "It\'s 3.5% (or so) &amp; more."', Moses("en")
        self.assertEqual(moses.detokenize(moses.tokenize(line)), line.replace("&amp;", "& amp;"))
