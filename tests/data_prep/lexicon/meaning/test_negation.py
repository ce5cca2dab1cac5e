"""Negations and answers are found in invented languages, by how they are used."""

import functools

import numpy as np

from data_prep.common.messages import Notices
from data_prep.lexicon.meaning.learning import learn_meaning_words
from tests.support import relatives
from tests.support.base import TestCase
from tests.support.word_lists import named_text

VERBS, NOUNS = relatives.WORDS[60:160], relatives.WORDS[160:400]
PREPOSITIONS, PRONOUNS = ["ul", "ol", "il", "el"], ["ju", "jo", "ja"]
NOT, NEVER, BUT, AND, ANY, AT_ALL, YES, NO, OH = "zu zyx wy wa fe fi yy zo oo".split()
SIGNALS = [ANY, AT_ALL, "fa", "fo", "fu"]


def lines(seed, has_prefix=False, negates=True):
    """Returns statements, contrasts, and questions with their answers."""
    rng = np.random.default_rng(seed)

    def pick(words):
        return words[rng.integers(len(words))]

    def clause(negation, preposition=None):
        verb = pick(VERBS)
        verbs = [negation + verb] if has_prefix and negation == NOT else [verb, negation]
        signal = pick(SIGNALS) * (rng.random() < (0.5 if negation else 0.03))
        words = [pick(PRONOUNS), *verbs, preposition or pick(PREPOSITIONS), pick(NOUNS), signal]
        words += [pick(NOUNS) for _ in range(rng.integers(6))]
        return " ".join(filter(None, words))

    found = []
    for _ in range(5000):
        negation = pick([NOT] * 4 + [NEVER] + [""] * 20) if negates else ""
        preposition, kind = pick(PREPOSITIONS), rng.random()
        text = clause(negation, preposition)
        if kind < (0.4 if negation else 0.02):
            text += f", {BUT} {preposition if negation else pick(PREPOSITIONS)} {pick(NOUNS)}"
        elif kind < 0.6:
            text += f", {AND} {clause('')}"
        elif kind < 0.7:
            found.append(f"{clause('')}?")
            text = f"{NO if negation else YES}{pick([', ', '. '])}{text}"
        elif kind < 0.8:
            text = f"{OH}, {text}"
        found.append(f"{text}.")
    return [line.capitalize() for line in found]


@functools.cache
def learned(has_prefix=False, negates=True, not_becomes=NOT):
    """The two languages have the same words, so the lexicon need only say where it errs."""
    forward = {NOT: f"{NOT}{VERBS[0]}" if has_prefix else not_becomes}
    backward = {NOT + verb: NOT for verb in VERBS} | {NOT: not_becomes}
    texts = [
        named_text(lines(0, negates=negates), forward),
        named_text(lines(1, has_prefix, negates), backward),
    ]
    notices = Notices()
    return *learn_meaning_words(["aa", "bb"], texts, False, True, notices), notices


class NegationTest(TestCase):
    def test_the_main_negation_and_its_substitute_are_found_and_nothing_else(self):
        for words in learned()[:2]:
            self.assertEqual(words.negations[0], NOT)
            self.assertCountEqual(set(words.negations) - {NO}, [NOT, NEVER])

    def test_yes_and_no_are_told_from_each_other_and_from_an_interjection(self):
        for words in learned()[:2]:
            self.assertEqual((words.yes, words.no), (YES, NO))

    def test_a_negative_prefix_is_found(self):
        words = learned(has_prefix=True)[1]
        self.assertEqual(words.negative_prefix, NOT)
        self.assertTrue(words.is_negation(NOT + VERBS[3]))
        self.assertFalse(words.is_negation(VERBS[3]))
        self.assertTrue(words.renders_negation(f"{NOT}unseen"))

    @TestCase.cases(no_negation={"negates": False}, lexicon_disagrees={"not_becomes": ANY})
    def test_nothing_is_guessed_without_evidence_and_the_user_is_told(self, case):
        first, second, notices = learned(**case)
        self.assertEqual(first.negations + second.negations, [])
        self.assertIn("unchecked", notices.info[0])

    def test_labels_that_cldr_lacks_get_no_caveat(self):
        self.assertEmpty(learned()[2].caveats)
