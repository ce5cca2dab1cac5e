"""From the text to the teacher, and from the teacher to a model's training pairs."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from data_prep.lexicon.contexts.names import shared_names
from data_prep.lexicon.contexts.reading import read_text
from data_prep.lexicon.words import Words
from data_prep.synthetic.phrase_based.placeholder_pairs import encode_pair
from data_prep.tokenization.casing import Casing, case_variant_at
from data_prep.tokenization.tokenizers import Prose
from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.symbols import FIRST_SUBWORD, is_placeholder
from data_prep.vocabulary.word_codec import NAMES, RARE_WORDS
from tests.support import toy
from tests.support.base import TestCase


def read(lines):
    tokenizer = Prose("xx")
    return read_text((" ".join(tokenizer.tokenize(line)) for line in lines), tokenizer)


def books(nouns):
    """A hundred books with a hero each, and a rare name and a rare noun in all of them."""
    rng, lines = np.random.default_rng(0), []
    for book in range(100):
        hero = "H" + "".join("abcdefghij"[int(digit)] for digit in f"{book:02}")
        lines += [f"Then said {hero}, that the {rng.choice(nouns[1:])} fell." for _ in range(40)]
    return lines + [f"Then said Rare, that the {nouns[0]} fell."] * 3


class ReadingTest(TestCase):
    def test_sentences_lose_their_quotes_and_numbers_share_an_id(self):
        text = read(["“Give me 12,” said he. No!", "***"])
        found = " ".join(text.forms[word] for word in text.ids).replace(GLUE, "+")
        self.assertEqual(found, "<s> give me <number> +, <s> said he +. <s> no +! <s>")
        self.assertAllEqual(text.is_complete, [True, False, True])
        self.assertAllEqual(text.counts, np.bincount(text.ids))

    @TestCase.cases(plain_nouns=str.lower, capitalised_nouns=str.title)
    def test_names_are_told_from_nouns(self, case):
        text = read(books([case(noun) for noun in ("yak", "cat", "dog", "cow")]))
        self.assertLen(text.names, 101)
        self.assertContainsSubset(["rare", "haa", "hjj"], text.names)
        self.assertContainsSubset(["yak", "cat", "then"], text.forms)

    def test_a_name_that_every_book_has_is_found_by_its_neighbours(self):
        lines = books(["yak", "cat", "dog", "cow"])
        for number in range(0, len(lines), 10):
            lines[number] = "Then said Mary, that the Lord fell."
        names = read(lines).names
        self.assertIn("mary", names)
        self.assertNotIn("lord", names)

    def test_a_capitalised_word_of_both_texts_is_a_name_unless_one_only_quotes_it(self):
        filler = [f"w{number}" for number in range(300)]
        words = [
            Words([*filler, "paris", "herr", "hand"], np.array([999] * 300 + counts), 0, None)
            for counts in ([50, 900, 50], [90, 9, 50])
        ]
        forms = {"paris": "Paris", "herr": "Herr", "w1": "W1"}
        casings = [Casing(forms | {"hand": "Hand"}, []), Casing(forms, [])]
        self.assertEqual(shared_names(words, casings), {"paris"})

    def test_a_word_has_a_twin_if_its_capital_is_common_in_many_books(self):
        lines = [
            "Sie und sie sehen Sie und sie.",
            "Das sieht ich, und I nicht i I I I I I I.",
        ] * 200
        text = read([*lines, *["Da sagt Braun braun."] * 100, *["und so fort"] * 4000])
        self.assertEqual([form for form in text.forms if form != form.lower()], ["Sie"])
        first = " ".join(text.forms[word] for word in text.ids[1:7])
        self.assertEqual(first, "sie und sie sehen Sie und")

    def test_a_word_that_often_stands_alone_has_a_twin_which_is_read_as_it_was_counted(self):
        lines = ["No, no man has no dog.", "No man, no.", "No!", "Yes, I do.", "I, so I say I do."]
        text = read(lines * 100)
        self.assertEqual([form for form in text.forms if form != form.lower()], ["No"])
        rank_of = {form: rank for rank, form in enumerate(text.forms)}
        sentences = [Prose("en").tokenize(line) for line in lines[:3]]
        self.assertEqual(
            [case_variant_at(tokens, 0, False, rank_of) for tokens in sentences], ["No", "no", "No"]
        )
        openers = text.ids[text.offsets[:3] + 1]
        self.assertEqual([text.forms[word] for word in openers], ["No", "no", "No"])


class RefusalTest(TestCase):
    @TestCase.cases(no_words="123 456 ***", no_stops="ga ba di " * 30, no_short_ones="ga ba " * 20)
    def test_text_that_gives_no_pair_gets_the_reason(self, line):
        files = [f"aa={self.file('mono', f'{line}{chr(10)}' * 50)}", toy.files("mono")[1]]
        keys = {"teacher__rounds": 1, "data__mono_format": ["lines"]}
        with self.assertRefused("aa", "sentence"):
            toy.prepared(toy.config(recipe="teacher", data__mono=files, **keys))


class PairTest(TestCase):
    def test_an_unknown_word_takes_its_partner_into_a_placeholder(self):
        source, target = [20, RARE_WORDS, 22, NAMES], [NAMES, 30, 31, RARE_WORDS]
        pair = encode_pair(source, target, [(0, 1), (1, 2), (2, 3), (3, 0), (2, 0)], 0)
        first, second, name = RARE_WORDS[0], RARE_WORDS[1], NAMES[2]
        self.assertEqual(pair, ([20, first, second, name], [name, 30, first, second]))

    def test_without_a_partner_it_is_left_out_or_spoils_the_pair(self):
        self.assertEqual(encode_pair([NAMES, 20], [30], [(1, 0)], 0), ([20], [30]))
        self.assertIsNone(encode_pair([20], [30, NAMES], [(0, 0)], 0))

    @given(st.data())
    def test_both_sides_have_the_same_placeholders_and_the_source_has_them_in_turn(self, data):
        words = st.lists(st.integers(FIRST_SUBWORD, 99) | st.just(NAMES), min_size=1, max_size=6)
        source, target, first = data.draw(words), data.draw(words), data.draw(st.integers(0, 99))
        link = st.tuples(st.integers(0, len(source) - 1), st.integers(0, len(target) - 1))
        if pair := encode_pair(source, target, data.draw(st.lists(link)), first):
            read, written = (list(filter(is_placeholder, ids)) for ids in pair)
            self.assertCountEqual(read, written)
            self.assertEqual(read, [NAMES[(first + n) % len(NAMES)] for n in range(len(read))])
