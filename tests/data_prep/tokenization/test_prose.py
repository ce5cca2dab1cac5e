"""The prose tokenizer and its clitics."""

import itertools
import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from data_prep.common.normalization import NORMALISE_RULES, compile_rules, normalise
from data_prep.tokenization import tokens
from data_prep.tokenization.clitics import Clitics
from data_prep.tokenization.tokenizers import Prose
from data_prep.tokenization.tokens import GLUE
from tests.support import strategies
from tests.support.base import TestCase

PROSE = Prose("en", Clitics(before=["l'"], after=["n't", "-il", "'s"]))
WORDS = ["don’t", "L'eau", "a-t-il", "John's", "well-known", "Mr.", "»", "—", "'s", "l'", "n't"]


def shown(line):
    return " ".join(line).replace(GLUE, "+")


class CliticsTest(TestCase):
    def test_an_apostrophe_goes_with_the_side_that_has_more_partners(self):
        stems = ["".join(letters) for letters in itertools.product("bcdfgh", "aeiou", "rt")]
        words = [f"{stem}'s" for stem in stems] + [f"{stem}n't" for stem in stems]
        words += [f"{head}'a{stem}" for stem in stems for head in ("l", "qu")]
        words += [f"{host}'{tail}" for host in ("i", "we", "he") for tail in ("s", "d", "ll", "ve")]
        words += [f"{stem}-il" for stem in stems] + [f"{stem}-day" for stem in stems]
        counts = dict.fromkeys(words, 5) | {"to-day": 1000, "o'clock": 1000}
        self.assertEqual(
            Clitics.learn(counts, 10_000), Clitics(["l'", "qu'"], ["-il", "n't", "'s"])
        )

    def test_clitics_are_learned_with_any_apostrophe_and_survive_saving(self):
        lines = [f"“{host}’s here,” {host}'s said." for host in ("Al", "Bo", "Cy", "Di", "Ed")]
        Prose.learn("en", lines).save(self.folder)
        self.assertEqual(Prose.load(self.folder, "en").clitics, Clitics([], ["'s"]))


class ProseTest(TestCase):
    @TestCase.cases(
        clitics=("I don’t know L'eau's kind.", "I do +n't know L'+ eau +'s kind +."),
        hyphens=("(a-t-il well-known)", "(+ a-t +-il well-known +)"),
        title=("Mr. Li is in. So am I.", "Mr. Li is in +. So am I +."),
        url=("see https://a.org/l'x-il", "see https://a.org/l'x-il"),
    )
    def test_lines_give_the_expected_tokens(self, case):
        self.assertEqual(shown(PROSE.tokenize(case[0])), case[1])

    def test_separators_and_further_marks_stand_between_the_sentences(self):
        line = PROSE.tokenize("- “No. Mr. Li came!”, he said (twice)...")
        self.assertEqual(
            list(map(shown, PROSE.segments(line, 30))),
            ["- “+", "No +.", "Mr. Li came +!", "+” +,", "he said", "(+", "twice", "+) +. +. +."],
        )

    @given(strategies.lines(WORDS), st.integers(1, 8))
    def test_tokenization_can_be_undone_except_for_the_kind_of_apostrophe(self, line, max_tokens):
        line = normalise(line)
        segments = list(PROSE.segments(PROSE.tokenize(line), max_tokens))
        self.assertTrue(all(segments))
        straight = str.maketrans("’‘ʼ`´", "'''''")
        returned = PROSE.detokenize(itertools.chain(*segments))
        self.assertEqual(returned.translate(straight), line.translate(straight))


class ShortcutTest(TestCase):
    @given(strategies.lines(WORDS) | st.text())
    def test_skipping_the_rules_and_caching_chunks_change_nothing(self, line):
        def rewritten(text, rules):
            for pattern, replacement in compile_rules(rules):
                text = pattern.sub(replacement, text)
            return text

        expected = unicodedata.normalize("NFC", rewritten(line, NORMALISE_RULES))
        self.assertEqual(normalise(line), expected)
        self.assertEqual(
            tokens.tokenize(expected), rewritten(expected, tokens.TOKENIZE_RULES).split()
        )
