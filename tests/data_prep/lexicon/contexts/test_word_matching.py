"""Tests the steps from word vectors to the teacher's initial lexicon."""

import numpy as np
from scipy import sparse

from data_prep.lexicon.bilingual_data import NO_BILINGUAL_DATA
from data_prep.lexicon.contexts.candidates import candidate_pairs
from data_prep.lexicon.contexts.contractions import expand_contractions
from data_prep.lexicon.contexts.smoothing import smooth
from data_prep.lexicon.contexts.text import BOUNDARY, SPECIAL_FORMS, ClosedVocabularyText
from data_prep.lexicon.contexts.translation_shares import initial_lexicon
from data_prep.lexicon.similarity import csls, unit
from data_prep.tokenization.tokens import GLUE
from tests.support.base import TestCase
from tests.support.teacher import text_of


class WordMatchingTest(TestCase):
    def test_a_rare_word_moves_towards_its_relative_and_a_common_one_stays(self):
        language = ClosedVocabularyText(text_of(["wandering house"] * 5000 + ["wanderings"]))
        vectors = np.eye(language.size, dtype=np.float32)
        smoothed = smooth(vectors, language)
        wandering, house, wanderings = smoothed[4:]
        self.assertGreater(wanderings @ wandering, max(0.8, wanderings @ house))
        self.assertLess(wandering @ house, 0.1)

    def test_candidates_are_the_nearest_words_with_their_csls(self):
        lines = [" ".join(f"{letter}{n}" for n in range(70)) for letter in "ab"]
        languages = [ClosedVocabularyText(text_of([line])) for line in lines]
        vectors = [unit(rows) for rows in np.random.default_rng(0).normal(size=(2, 74, 8))]
        for rows in vectors:
            rows[:4] = -unit(np.ones((1, 8)))  # Special forms are spelled alike, and no candidates.
            rows[4:] = np.abs(rows[4:])
        cosines = vectors[0] @ vectors[1].T
        scores = candidate_pairs(
            languages, vectors, NO_BILINGUAL_DATA.matrix(*(x.forms for x in languages))
        )
        self.assertAllClose(scores.data, csls(cosines)[scores.coords], atol=1e-5)
        is_near = (cosines >= np.sort(cosines)[:, [-30]]) | (cosines >= np.sort(cosines, 0)[-30])
        self.assertAllEqual(scores.toarray()[4:, 4:] != 0, is_near[4:, 4:])

    def test_a_contraction_takes_the_candidates_of_its_nearest_full_form(self):
        texts = [text_of([f"nut not {GLUE}n't"]), text_of(["nuss nicht kein"])]
        vectors = np.eye(7)
        vectors[6] = vectors[5]
        scores = sparse.coo_array(([0.5, 0.4, 0.1], ([4, 5, 6], [4, 5, 6])))
        shared = expand_contractions(
            scores, [ClosedVocabularyText(text) for text in texts], [vectors] * 2
        )
        self.assertAllClose(shared.toarray()[4:, 4:], [[0.5, 0, 0], [0, 0.4, 0], [0, 0.35, -0.05]])

    def test_punctuation_matches_itself_however_it_is_spaced(self):
        texts = [text_of([f"yes {GLUE}? {GLUE}!"]), text_of(["oui ? ;"])]
        scores = sparse.coo_array(np.pad(np.full((3, 3), 0.1), (4, 0)))
        lexicon = initial_lexicon([ClosedVocabularyText(text) for text in texts], scores)
        pairs = [pair for pair in zip(*lexicon.nonzero(), strict=True) if BOUNDARY not in pair]
        found = [(texts[0].forms[row], texts[1].forms[column]) for row, column in pairs]
        placeholders = [(form, form) for form in SPECIAL_FORMS[1:]]
        self.assertCountEqual(found, [*placeholders, ("yes", "oui"), (f"{GLUE}?", "?")])
