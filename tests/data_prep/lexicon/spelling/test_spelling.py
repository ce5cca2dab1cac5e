"""The spelling model, on an invented pair of close languages."""

import functools
import json
from unittest import mock

import numpy as np

from data_prep.lexicon.spelling import language, stored_lexicon
from data_prep.lexicon.spelling.candidates import collect_candidates
from data_prep.lexicon.spelling.foreign import find_foreign
from data_prep.lexicon.spelling.learning import learn
from data_prep.lexicon.spelling.seed import CLOSE, closeness
from data_prep.stages import spelling as spelling_stage
from data_prep.vocabulary.respeller import Respeller
from tests.support.base import TestCase
from tests.support.relatives import (
    CYRILLIC,
    ITS_TRANSLATION,
    NAME,
    UNRELATED_WORD,
    UNSEEN,
    WORDS,
    invent_sentences,
    invent_words,
    shift,
    text_of,
    translate,
    translate_word,
)

ROUNDS = (1000, 1000)
FIRST = text_of(invent_sentences(1))
SECOND_SENTENCES = list(map(translate, invent_sentences(2)))
SECOND = text_of(SECOND_SENTENCES)


@functools.cache
def models():
    return learn(FIRST, SECOND, rounds=ROUNDS)


def best(model, words, is_name=False):
    translations = model.translations(words, np.full(len(words), is_name))
    return [translations[word][0][0] for word in words]


def accuracy(found, wanted):
    return np.mean([a == b for a, b in zip(found, wanted, strict=True)])


class SpellingModelTest(TestCase):
    def test_it_translates_the_words_of_both_texts(self):
        translations = list(map(translate_word, WORDS))
        self.assertGreater(accuracy(best(models()[0], WORDS), translations), 0.97)
        self.assertGreater(accuracy(best(models()[1], translations), WORDS), 0.97)

    def test_it_writes_forms_that_neither_text_has(self):
        self.assertGreater(accuracy(best(models()[0], UNSEEN), map(shift, UNSEEN)), 0.97)

    def test_contexts_find_a_word_that_is_no_cognate(self):
        self.assertEqual(best(models()[0], [UNRELATED_WORD]), [ITS_TRANSLATION])

    def test_a_word_that_the_other_text_lacks_is_not_forced_on_a_stranger(self):
        missing = WORDS[70:90]
        sentences = [[w for w in words if w not in missing] for words in invent_sentences(2)]
        model, _ = learn(FIRST, text_of(map(translate, sentences)), rounds=ROUNDS)
        for word, found in zip(missing, best(model, missing), strict=True):
            self.assertIn(found, (word, shift(word)))

    def test_names_numbers_and_strange_tokens_stay(self):
        self.assertEqual(best(models()[0], [NAME], is_name=True), [NAME])
        tokens = ["500", "3go", "%", "www.gato.org", "日本", "go" * 40]
        self.assertEqual(best(models()[0], tokens), tokens)

    def test_a_rare_name_that_ends_like_a_word_stays_at_the_start_of_a_sentence(self):
        entries = list(map(spelling_stage._entries, models()))
        with mock.patch.object(stored_lexicon, "_word_endings", return_value=[NAME[-3:]]):
            lexicon = stored_lexicon.build_lexicon(models()[0], *entries, known=())
        self.assertEqual(lexicon.translate(NAME.title(), opens_sentence=True), NAME.title())

    def test_it_learns_across_scripts(self):
        second = text_of([w.translate(CYRILLIC) for w in words] for words in SECOND_SENTENCES)
        model, _ = learn(FIRST, second, rounds=ROUNDS)
        wanted = [shift(word).translate(CYRILLIC) for word in UNSEEN]
        self.assertGreater(accuracy(best(model, UNSEEN), wanted), 0.95)
        self.assertGreater(closeness(FIRST, second), CLOSE)

    def test_two_words_become_one_and_back(self):
        phrase, contraction = " ".join(WORDS[1:3]), WORDS[1] + "l"
        first, second = (
            [" ".join(phrase if w == WORDS[9] else w for w in words) for words in sentences]
            for sentences in map(invent_sentences, (1, 2))
        )
        contracted = (translate(line.replace(phrase, contraction).split()) for line in second)
        forward, backward = learn(text_of(map(str.split, first)), text_of(contracted))
        self.assertEqual(best(forward, [phrase]), [shift(contraction)])
        self.assertEqual(best(backward, [shift(contraction)]), [phrase])

    def test_a_dictionary_gives_a_word_that_the_texts_do_not_show(self):
        word = WORDS[-1]
        sentences = [["xyfy" if w == shift(word) else w for w in s] for s in SECOND_SENTENCES]
        second = text_of([*sentences, ["xyfy", "."]])
        forward, backward = learn(FIRST, second, [(word, "xyfy"), ("no", "such")], ROUNDS)
        self.assertEqual([best(forward, [word]), best(backward, ["xyfy"])], [["xyfy"], [word]])

    def test_saved_rules_respell_as_the_model_does(self):
        model = models()[0]
        respeller = Respeller(json.loads(json.dumps(model.letter_rules())))
        found = collect_candidates(model.evidence, UNSEEN, np.zeros(len(UNSEEN), bool))
        self.assertEqual(list(map(respeller.respell, UNSEEN)), found.regular)

    def test_a_long_text_is_sampled(self):
        with mock.patch.object(language, "MAX_TOKENS", 10_000):
            model, _ = learn(FIRST, SECOND, rounds=[1000])
        self.assertLess(len(model.evidence.source.stream), 12_000)
        self.assertGreater(accuracy(best(model, UNSEEN), map(shift, UNSEEN)), 0.9)

    @TestCase.cases(empty=[], marks=[["."]], words=[["ab", "cd"]])
    def test_a_tiny_text_is_refused(self, sentences):
        with self.assertRefused("too few similar words"):
            learn(text_of(sentences), text_of([["ab", "cd", "."]]))

    def test_one_line_is_enough_to_run(self):
        model, _ = learn(text_of([WORDS[:50]]), text_of([translate(WORDS[:50])]), rounds=ROUNDS)
        self.assertGreater(accuracy(best(model, WORDS[:50]), map(shift, WORDS[:50])), 0.8)


class TextComparisonTest(TestCase):
    def test_closeness_separates_close_from_unrelated_and_from_tiny(self):
        stranger = text_of(invent_sentences(2, [word[::-1] for word in invent_words(5)]))
        self.assertGreater(closeness(FIRST, SECOND), 0.7)
        self.assertLess(closeness(FIRST, stranger), CLOSE)
        self.assertLess(closeness(text_of([WORDS[:15]]), text_of([WORDS[:15]])), CLOSE)

    def test_lines_in_the_other_language_are_found(self):
        mixed = text_of(invent_sentences(4, count=300) + SECOND_SENTENCES)
        is_foreign = find_foreign(mixed, FIRST)
        self.assertGreater(is_foreign[:300].mean(), 0.6)
        self.assertLess(is_foreign[300:].mean(), 0.01)
