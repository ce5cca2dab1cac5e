"""Tests lexicon induction from end to end, on the toy languages."""

import numpy as np

from data_prep.vocabulary.lexicon import Lexicon
from tests.support import toy
from tests.support.base import TestCase


class InductionTest(TestCase):
    def test_unseen_forms_are_translated_by_their_stem_unless_they_may_be_names(self):
        lexicon = Lexicon({"haus": "house"}, {"marke": "brand"}, 5)
        translations = map(lexicon.translate, ["Haus", "markem", "Markel", "42"])
        self.assertEqual(list(translations), ["house", "brand", "Markel", "42"])

    @TestCase.cases(rough="basic", refined="quick")
    def test_the_toy_dictionary_is_found_despite_another_script_and_word_order(self, recipe):
        data = toy.prepared(toy.config(recipe=recipe))
        source, target = map(toy.dictionary, toy.LANGUAGES)
        lexicon = data.pipeline.lexicons[0]
        right = [lexicon.translate(source[concept]) == target[concept] for concept in source]
        self.assertGreater(np.mean(right), 0.95)
        self.assertEmpty(data.caveats)

    @TestCase.cases(mapped=("vectors", 0.8, 1), monolingual=("monolingual", 0, 0.7))
    def test_only_mapped_embeddings_start_close_to_their_translations(self, case):
        embedding_init, least, most = case
        data = toy.prepared(toy.config(model__embedding_init=embedding_init))
        x, y = (
            data.embeddings()[[codec.word_ids[w][0] for w in toy.dictionary(language).values()]]
            for codec, language in zip(data.pipeline.codecs, toy.LANGUAGES, strict=True)
        )
        self.assertBetween(np.mean((x @ y.T).argmax(axis=1) == np.arange(len(x))), least, most)
