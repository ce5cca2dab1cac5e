"""Choosing among a word's translations by its neighbours."""

import itertools
import math
import random
from collections import Counter
from unittest import mock

from data_prep.lexicon.spelling import options as options_module
from data_prep.lexicon.spelling.alphabet import Alphabet
from data_prep.lexicon.spelling.choice_tables import build_choice_tables
from data_prep.lexicon.spelling.language import Language
from data_prep.lexicon.spelling.options import select_options
from data_prep.lexicon.spelling.text import SPLIT, Entry, Text
from data_prep.vocabulary import word_choice
from data_prep.vocabulary.word_choice import WordChooser
from tests.support.base import TestCase

TARGET = [["le", "chat"]] * 40 + [["l'", "ami"]] * 30 + [["l'", "air", "du", "chat"]] * 20
TARGET += [["le", "paul"]] * 5 + [["seul", "mot"]]
SOURCE = [["the", "cat"], ["of", "the", "paul"]] * 30
OPTIONS = {
    "the": [("le", 0.7), ("l'", 0.3)],
    "cat": [("chat", 0.6), ("ami", 0.4)],
    "of": [("de", 0.9), ("du", 0.1)],
    "paul": [("paul", 0.6), ("chat", 0.4)],
    "of the": [(SPLIT, 0.5), ("du", 0.5)],
    "the cat": [(SPLIT, 1.0)],
}


def tables(options=OPTIONS, back=(("of the", 0.9), ("of", 0.1))):
    texts = [Text.of_tokens(lines, names=["paul"]) for lines in (SOURCE, TARGET)]
    alphabet = Alphabet([*texts[0].forms, *texts[1].forms])
    entries = {form: Entry(0.1, translations) for form, translations in options.items()}
    selected = select_options(entries, {"du": Entry(0.1, list(back))}, ["paul"], ["paul"], 0.5)
    return build_choice_tables(selected, Language(texts[1], alphabet))


def choose(line, **overruled):
    words = line.split()
    best = {word: translations[0][0] for word, translations in OPTIONS.items()} | overruled
    defaults = [best.get(word, word) for word in words]
    return " ".join(choice.translation for choice in WordChooser(tables()).choose(words, defaults))


class WordChoiceTest(TestCase):
    def test_the_next_word_decides_even_if_the_text_lacks_it(self):
        self.assertEqual([choose("the cat"), choose("the air")], ["le chat", "l' air"])
        self.assertEqual([choose("the chien"), choose("the arbre")], ["le chien", "l' arbre"])

    def test_two_words_become_one(self):
        self.assertEqual(choose("air of the cat"), "air du chat")

    def test_a_name_and_an_overruled_word_keep_their_translations(self):
        self.assertEqual(choose("the paul"), "le paul")
        self.assertEqual(choose("the air", the="der"), "der air")

    def test_two_words_become_one_only_if_the_other_direction_agrees(self):
        self.assertIn("of the", tables()["options"])
        self.assertNotIn("of the", tables(back=[("of", 0.95), ("of the", 0.05)])["options"])

    def test_a_phrase_changes_one_of_its_words_only_if_contexts_are_precise(self):
        entries = {form: Entry(0.1, OPTIONS[form]) for form in ("of", "the")}
        entries["of the"] = Entry(0.1, [(SPLIT, 0.7), ("en le", 0.3)])
        back = {"en le": Entry(0.1, [(SPLIT, 0.7), ("of the", 0.3)])}
        self.assertIn("of the", select_options(entries, back, [], [], precision=0.9))
        self.assertNotIn("of the", select_options(entries, back, [], [], precision=0.7))

    def test_a_name_is_no_option_of_a_word(self):
        options = OPTIONS | {"cat": [("chat", 0.6), ("paul", 0.4)]}
        self.assertNotIn("cat", tables(options)["options"])

    def test_an_empty_segment_gives_nothing(self):
        self.assertEqual(choose(""), "")

    def test_the_tables_hold_no_name_and_no_pair_that_occurs_once(self):
        counts = tables()["counts"]["words"]
        self.assertEqual(counts["pairs"]["le"], {"chat": 40})
        self.assertNoCommonElements(
            ["paul", "seul", "mot"], [*counts["firsts"], *counts["seconds"]]
        )

    def test_a_rare_word_has_no_improbable_option_that_is_unlike_it(self):
        options = OPTIONS | {"cat": [("chat", 0.6), ("chats", 0.2), ("ami", 0.2)]}
        with self.subTest("common"):
            self.assertLen(tables(options)["options"]["cat"], 3)
        self.enter_context(mock.patch.object(options_module, "_COMMON_WORDS", 0))
        self.assertEqual([word for word, _ in tables(options)["options"]["cat"]], ["chat", "chats"])

    def test_the_search_finds_the_best_of_all_translations(self):
        """The reference tries every combination, and counts the pairs of words itself."""
        self.enter_context(mock.patch.object(word_choice, "_WEIGHTS", {"words": 0.5}))
        found = tables()
        del found["options"]["of the"]
        stream = ["", *(word for line in TARGET for word in [*line, ""])]
        pairs = Counter(pair for pair in itertools.pairwise(stream) if "paul" not in pair)

        def score(choices):
            words = ["", *(word for word, _ in choices)]
            total = sum(round(math.log(probability), 2) for _, probability in choices)
            for a, b in itertools.pairwise(words):
                firsts = sum(n for pair, n in pairs.items() if pair[0] == a)
                seconds = sum(n for pair, n in pairs.items() if pair[1] == b)
                expected = firsts * seconds / (len(stream) - 1)
                total += 0.5 * math.log((pairs[a, b] + 0.5) / (expected + 0.5))
            return total

        rng = random.Random(0)
        for _ in range(50):
            words = rng.choices(["the", "cat", "of"], k=rng.randint(1, 6))
            chosen = WordChooser(found).choose(words, [OPTIONS[word][0][0] for word in words])
            own = [(text, dict(OPTIONS[words[position]])[text]) for position, text in chosen]
            best = max(map(score, itertools.product(*(OPTIONS[word] for word in words))))
            self.assertNear(score(own), best, 1e-9)
