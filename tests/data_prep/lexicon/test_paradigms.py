"""Finding a word's inflected forms, and comparing words by the contexts of all of them."""

import itertools
import math

import numpy as np

from data_prep.lexicon.paradigms import EndingModel, related_forms
from data_prep.lexicon.spelling.learning import learn
from tests.support.base import TestCase
from tests.support.relatives import invent_sentences, invent_words, shift, text_of

ENDINGS = ("l", "ny", "wu")
STEMS = invent_words(1, 260)[60:]


def relatives_of(word, forms):
    matrix = related_forms(forms, np.arange(len(forms)))
    return [forms[index] for index in matrix[[forms.index(word)]].nonzero()[1]]


class RelatedFormsTest(TestCase):
    def test_forms_are_related_only_through_endings_that_many_stems_take(self):
        forms = [stem + ending for stem, ending in itertools.product(STEMS, ENDINGS)]
        forms.append(STEMS[0] + "xx")
        self.assertCountEqual(relatives_of(forms[0], forms), forms[1:3])
        self.assertEmpty(relatives_of(forms[-1], forms))

    @TestCase.cases(none=[], short=["a", "b"], one=["word"])
    def test_a_tiny_vocabulary_has_no_related_forms(self, forms):
        self.assertEqual(related_forms(forms, np.arange(len(forms))).nnz, 0)

    def test_a_rare_form_is_nearest_to_the_translation_of_its_other_forms(self):
        stem, other_stem = STEMS[12], "fuxyfy"

        def inflected(seed, spell):
            rng = np.random.default_rng(seed)
            return text_of(
                [spell(word) + rng.choice(ENDINGS, p=[0.6, 0.38, 0.02]) for word in words[:-1]]
                for words in invent_sentences(seed, STEMS, count=3000)
            )

        first = inflected(1, str)
        second = inflected(2, lambda word: other_stem if word == stem else shift(word))
        evidence = learn(first, second, rounds=(1000, 1000))[0].evidence
        rare = evidence.source.id_of[stem + ENDINGS[-1]]
        self.assertLess(first.counts[rare], 15)
        nearest = [evidence.target.forms[n] for n in evidence.source_contexts.neighbours[rare, :3]]
        self.assertCountEqual(nearest, [other_stem + ending for ending in ENDINGS])


class EndingModelTest(TestCase):
    def test_it_gives_the_smoothed_mutual_information_of_two_endings(self):
        model = EndingModel(["xego"] * 30 + ["xymi"] * 10, ["xeho"] * 30 + ["ximi"] * 10)
        rows, columns = model.rows(["ago", "ami", "new"]), model.columns(["aho"] * 3)
        wanted = [math.log((30 + 2.25 + 0.3) / (24.75 + 0.3)), math.log(1.05 / 8.55), 0]
        self.assertAllClose(model.information[rows, columns], wanted)
