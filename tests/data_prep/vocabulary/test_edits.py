"""Which of a model's edits of a draft are kept."""

import types
from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from data_prep.tokenization.casing import Casing
from data_prep.vocabulary.edits import FreeEdits, LexiconEdits
from data_prep.vocabulary.lexicon import Lexicon
from tests.support.base import TestCase

FORWARD = Lexicon(
    {"the": "le", "of": "de", "his": "le son"},
    choices={"options": {"the": [("le", -0.4), ("l'", -1.2)]}},
)
BACKWARD = Lexicon({"le": "the", "l'": "the", "de": "of", "du": "of the", "son": "his"})
FUNCTION_WORDS = ["le", "l'", "de", "du", "son", *(f"w{number}" for number in range(145))]
CONTENT = ["chat", "chien", "noir", "paul", "paulo"]
CODEC = types.SimpleNamespace(
    words=FUNCTION_WORDS + CONTENT,
    word_ids=set(FUNCTION_WORDS + CONTENT),
    casing=Casing({"paul": "Paul"}, []),
)
SENTENCES = st.lists(st.sampled_from(["le", "l'", "de", "du", *CONTENT, "xq", ",", 7]), max_size=8)


def checked(checker, draft, edited):
    return " ".join(checker.checked(edited.split(), draft.split()))


class LexiconEditsTest(TestCase):
    checker = LexiconEdits(FORWARD, BACKWARD)

    @TestCase.cases(
        option=("le chat", "l' chat"),
        contraction=("chat de le chien", "chat du chien"),
        part_of_a_translation=("le son chat", "son chat"),
    )
    def test_what_the_lexicons_link_is_kept(self, case):
        self.assertEqual(checked(self.checker, *case), case[1])

    @TestCase.cases(
        other_word=("le chat", "le chien"),
        other_function_word=("le chat", "de chat"),
        dropped_negation=("le chat pas noir", "le chat noir"),
        added_word=("le chat", "le chat noir"),
        doubled_word=("le chat", "le le chat"),
        nothing=("le chat", ""),
    )
    def test_any_other_edit_is_undone(self, case):
        self.assertEqual(checked(self.checker, *case), case[0])

    def test_a_good_edit_survives_beside_a_bad_one(self):
        self.assertEqual(checked(self.checker, "le chat noir", "l' chien noir"), "l' chat noir")

    @given(SENTENCES, SENTENCES)
    def test_whatever_the_model_writes_tokens_without_options_stay_in_order(self, draft, edited):
        def fixed(tokens):
            return [token for token in tokens if token not in FUNCTION_WORDS]

        self.assertEqual(fixed(self.checker.checked(edited, draft)), fixed(draft))


class FreeEditsTest(TestCase):
    checker = FreeEdits(CODEC, LexiconEdits(FORWARD, BACKWARD))

    @TestCase.cases(
        other_word=("le chat", "le chien"),
        moved=("le noir chat de paul", "le chat de paul noir"),
        function_words=("le chat de le chien", "chat du chien"),
        ending_of_a_name=("de paul", "de paulo"),
    )
    def test_an_edit_that_keeps_the_content_is_kept(self, case):
        self.assertEqual(checked(self.checker, *case), case[1])

    @TestCase.cases(
        made_up=("le chat", "le chta"),
        dropped=("le chat noir", "le chat"),
        added=("le chat", "le chat noir"),
        content_for_a_function_word=("le chat de paul", "le de de paul"),
        loop=("le chat", "le de de de de chat"),
        other_name=("de paul", "de chien"),
    )
    def test_an_edit_that_loses_or_invents_content_is_undone(self, case):
        self.assertEqual(checked(self.checker, *case), case[0])

    @given(SENTENCES, SENTENCES)
    def test_whatever_the_model_writes_no_word_is_made_up_and_no_name_lost(self, draft, edited):
        before, after = Counter(draft), Counter(self.checker.checked(edited, draft))
        self.assertLessEqual(after["xq"], before["xq"])
        self.assertGreaterEqual(after["paul"] + after["paulo"], min(before["paul"], 1))
