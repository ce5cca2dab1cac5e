"""Tests the evidence by which the teacher chooses among a word's candidate translations."""

from unittest import mock

import numpy as np
from scipy import sparse

from data_prep.lexicon.contexts import context_vectors, word_forms
from data_prep.lexicon.contexts.candidates import _similarity_blocks
from data_prep.lexicon.contexts.collocations import collocation_cosines
from data_prep.lexicon.contexts.rescoring import rescore
from data_prep.lexicon.contexts.text import BOUNDARY, ClosedVocabularyText
from data_prep.lexicon.contexts.translation_shares import initial_lexicon
from data_prep.lexicon.similarity import unit
from data_prep.tokenization.tokens import GLUE
from tests.support.base import TestCase
from tests.support.teacher import text_of

KNOWN = {"sky": "nebo", "sea": "morjo", "grass": "trawa", "leaf": "list", "a": "to"}
COLOURS = {"blue": "modry", "green": "zeleny"}
LINES = ["a blue sky", "a blue sea", "a green grass", "a green leaf", "a a a a a a"] * 10


def languages_of(*texts):
    return [ClosedVocabularyText(text_of(lines)) for lines in texts]


def matrix(languages, values):
    """Returns a sparse matrix with a value for each (word, translation)."""
    first, second = languages
    rows = [first.forms.index(word) for word, _ in values]
    columns = [second.forms.index(word) for _, word in values]
    return sparse.coo_array((list(values.values()), (rows, columns)), (first.size, second.size))


def colours():
    """Returns two texts, and candidates that are sure of everything but the colours."""
    translated = [" ".join(map((KNOWN | COLOURS).get, line.split()[::-1])) for line in LINES]
    languages = languages_of(LINES, translated)
    unsure = {(word, other): 0.1 for word in COLOURS for other in COLOURS.values()}
    return languages, matrix(languages, unsure | dict.fromkeys(KNOWN.items(), 0.5))


class RescoringTest(TestCase):
    def test_collocations_tell_two_words_of_one_kind_apart(self):
        languages, plan = colours()
        lemmas = [np.arange(language.size) for language in languages]
        for cosines in collocation_cosines(plan, languages, lemmas):
            blue_modry, blue_zeleny, green_modry, green_zeleny = cosines[:4]
            self.assertAllClose([blue_modry, green_zeleny], [1, 1], atol=0.01)
            self.assertLess(max(blue_zeleny, green_modry), 0.5)  # They share only "a".

    def test_the_lexicon_follows_them_where_the_word_vectors_cannot_decide(self):
        languages, scores = colours()
        vectors = [np.ones((language.size, 1), np.float32) for language in languages]
        lexicon = initial_lexicon(languages, rescore(scores, languages, vectors)).toarray()
        for word, translation in COLOURS.items():
            row = lexicon[languages[0].forms.index(word), 1:]
            self.assertGreater(row[languages[1].forms.index(translation) - 1], 0.99 * row.sum())

    def test_spelling_is_compared_across_scripts_and_not_for_short_words(self):
        languages = languages_of(["teatr to"], ["театр theater to"])
        pairs = {("teatr", "театр"): 1, ("teatr", "theater"): 1, ("to", "to"): 1}
        found = word_forms.shared_spelling(matrix(languages, pairs), languages)
        self.assertAllClose(found, [1, 5 / 7, 0])

    def test_only_words_that_look_alike_gain_when_candidates_are_chosen(self):
        languages = languages_of(["telephone river"], ["telefon fluss telephone"])
        vectors = [np.zeros((language.size, 1), np.float32) for language in languages]
        (block,) = _similarity_blocks(languages, vectors)
        (similar, unrelated, same), river = block[4:, 4:]
        self.assertAllClose([same, unrelated, *river], [0.3, 0, 0, 0, 0])
        self.assertBetween(similar, 0.05, 0.25)

    def test_a_form_gains_from_the_other_forms_of_its_stem_and_not_from_itself(self):
        languages = languages_of(["haus hauses baum"], ["house houses tree"])
        pairs = [("haus", "house"), ("hauses", "houses"), ("hauses", "tree"), ("baum", "tree")]
        votes = word_forms.stem_votes(matrix(languages, dict.fromkeys(pairs, 1.0)), languages)
        self.assertGreater(votes[1], 0.5)
        self.assertAllClose(votes[2:], [0, 0])


class SharesTest(TestCase):
    def test_a_word_that_is_far_commoner_than_its_translation_still_gets_it(self):
        languages = languages_of(["lehrer " * 50 + "hund"], ["teacher " + "dog " * 50])
        scores = {("lehrer", "teacher"): 0.5, ("lehrer", "dog"): 0.2, ("hund", "dog"): 0.5}
        lexicon = initial_lexicon(languages, matrix(languages, scores)).toarray()
        best = 1 + lexicon[languages[0].forms.index("lehrer"), 1:].argmax()
        self.assertEqual(languages[1].forms[best], "teacher")

    def test_a_rare_suffix_may_have_no_counterpart_and_a_rare_word_may_not(self):
        common = " ".join(f"w{number}" for number in range(100))
        languages = languages_of([common, common, f"dom {GLUE}ach"], ["house"])
        lexicon = initial_lexicon(languages, matrix(languages, {("dom", "house"): 0.5})).toarray()
        word, suffix = lexicon[-2:, BOUNDARY]
        self.assertEqual(word, 0)
        self.assertGreater(suffix, 0)


class ContextVectorsTest(TestCase):
    def test_rare_words_are_projected_as_the_plain_formula_has_it(self):
        self.enterContext(mock.patch.object(context_vectors, "_FITTED_WORDS", 20))
        rng = np.random.default_rng(0)
        counts = rng.poisson(30 * rng.random((50, 1)) * rng.random(40) ** 3).astype(np.float32)
        axes = rng.normal(size=(40, 5)).astype(np.float32)
        expected = counts.sum(axis=1, keepdims=True) * counts[:20].sum(axis=0) / counts[:20].sum()
        rows = unit((counts + 0.4) ** 0.375 - (expected + 0.4) ** 0.375)
        found = context_vectors._CentredAssociations(sparse.csr_array(counts)).projected(axes)
        self.assertAllClose(found, unit(rows - rows[:20].mean(axis=0)) @ axes, atol=0.15)
