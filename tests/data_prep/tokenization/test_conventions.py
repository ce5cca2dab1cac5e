"""Abbreviations, sentence starters and inverted marks are learned from a text."""

import random

from data_prep.tokenization.conventions import Conventions
from data_prep.tokenization.tokenizers import TOKENIZERS
from tests.support.base import TestCase

WORDS = "the a he we king town came went saw gave to in of and bread water house no son".split()
NAMES = ["Baker", "Miller", "Anna", "Tom"]


def text(question="{}?"):
    """Returns lines with two abbreviations, and with short words that only end sentences."""
    rng, lines = random.Random(0), []
    for number in range(400):
        first, second = (" ".join(rng.choices(WORDS, k=8)).capitalize() for _ in range(2))
        rare = [f" Prof. {rng.choice(NAMES)} came.", " approx. five.", ". Amen.", " Ai.", " no."]
        lines += [f"{first}{rare[number % 5] if number % 2 else '.'} {question.format(second)}"]
    return lines


class ConventionsTest(TestCase):
    def test_an_abbreviation_is_a_word_whose_stop_seldom_ends_a_sentence(self):
        learned = Conventions.learn(text())
        self.assertEqual(learned.abbreviations, ["approx", "prof"])
        self.assertEqual(learned.starters, sorted(WORDS))

    def test_inverted_marks_are_a_habit_only_if_most_questions_have_them(self):
        self.assertTrue(Conventions.learn(text("¿{}?")).inverts_marks)
        self.assertFalse(Conventions.learn([*text(), "¿Qué?"]).inverts_marks)

    def test_a_text_without_stops_teaches_nothing(self):
        self.assertEqual(Conventions.learn(["你好。", ""]).abbreviations, [])
        self.assertEqual(Conventions.learn([]), Conventions([], [], False))

    @TestCase.cases(**{name: name for name in TOKENIZERS})
    def test_they_are_stored_with_the_tokenizer_and_are_optional(self, name):
        tokenizer = TOKENIZERS[name]("en")
        for conventions in (None, Conventions(["prof"], ["the"], True)):
            tokenizer.conventions = conventions
            tokenizer.save(self.folder)
            self.assertEqual(TOKENIZERS[name].load(self.folder, "en").conventions, conventions)
