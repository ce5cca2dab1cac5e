"""`suggest` prefers words that are common in the text and unknown to the model, once each."""

from data_prep.common.direction import Direction
from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.translation.sentence_choice import most_instructive


def chosen(sentences, count):
    indices = most_instructive(scripted.pipeline(), Direction.into(1), sentences, count)
    return [sentences[index] for index in indices]


class SentenceChoiceTest(TestCase):
    def test_the_choice_spreads_over_the_commonest_unknown_words(self):
        frames = ["Er sah {}.", "Der {} ging.", "{} ist gut.", "Er sagte {}."]
        counts = {"Einhorn": 1, "Drache": 4, "Zauberer": 3, "König": 4}
        sentences = [frame.format(word) for word, n in counts.items() for frame in frames[:n]]
        first, second = chosen(sentences, 2)
        self.assertIn("Drache", first)
        self.assertIn("Zauberer", second)

    def test_every_sentence_of_words_is_taken_at_most_once_and_fragments_last(self):
        found = chosen(["Drache", "12 + 3", "Er ist gut.", ""], 9)
        self.assertEqual(found, ["Er ist gut.", "Drache"])
