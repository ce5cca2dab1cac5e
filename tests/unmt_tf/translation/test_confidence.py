"""Each word gets a confidence, and `--mark` brackets the doubtful ones without harming markup."""

from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.translation.documents import Document
from unmt_tf.translation.documents.base import LanguagePair
from unmt_tf.translation.markup.glossary import NO_GLOSSARY


def doubting(word):
    """Returns a translator whose model is sure of every word but one."""
    translator = scripted.faithful()
    doubted = set(translator.pipeline.codecs[1].word_ids[word])
    translator.backend.token_scores = lambda sources, targets, direction: [
        [-40.0 * (token in doubted) for token in (*ids, 0)] for ids in targets
    ]
    return translator


class ConfidenceTest(TestCase):
    def test_the_word_that_the_model_doubts_is_located_and_lowers_its_line(self):
        lines = ["Der König sah 🙂 %s Brot.", "Der König ging.", "42"]
        unsure, sure, no_words = doubting("bread").translate_with_confidence(lines, "en")
        self.assertEqual(unsure.text, "The king saw 🙂 %s bread.")
        words = [unsure.text[start:end] for start, end, _ in unsure.words]
        self.assertEqual(words, ["The", "king", "saw", "bread"])
        self.assertEqual([unsure.text[slice(*place)] for place in unsure.doubtful], ["bread"])
        self.assertEmpty(sure.doubtful)
        self.assertLess(unsure.confidence, sure.confidence)
        self.assertEqual(no_words.confidence, 1)

    def test_the_users_own_terms_and_sentences_are_never_doubted(self):
        translator, line = doubting("bread"), "Er sah Brot."
        for own in ({"glossary": {"Brot": "bread"}}, {"memory": {line: "He saw bread."}}):
            self.assertEmpty(translator.translate_with_confidence([line], "en", **own)[0].doubtful)

    def test_marks_stay_inside_the_markup(self):
        translator = doubting("bread")
        page = Document('<p>Er sah <a href="bread">Brot</a>.</p>', "html", LanguagePair("de", "en"))
        direction = translator.pipeline.direction_into("en")
        found = translator.translate_parsed(page, direction, None, NO_GLOSSARY, marks=True)
        self.assertEqual(found, '<p>He saw <a href="bread">⟦bread⟧</a>.</p>')
