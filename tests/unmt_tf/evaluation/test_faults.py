"""The faults for which a model fails validation."""

from data_prep.tokenization.tokens import tokenize
from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.evaluation.faults import find_fault


def fault(sources, outputs, *rest):
    return find_fault(zip(map(tokenize, sources), map(tokenize, outputs), strict=True), *rest)


class FaultTest(TestCase):
    def test_each_failure_is_named_and_a_translation_is_not(self):
        sources, good = (toy.lines("dev", language) for language in toy.LANGUAGES)
        words = [set(toy.dictionary(language).values()) for language in toy.LANGUAGES]
        self.assertIsNone(fault(sources, good, *words))
        for outputs, name in [
            (sources, "copies"),
            ([f"{line} {good[0].split()[0]} {good[0].split()[1]}" for line in sources], "copies"),
            (sources[::-1], "wrong language"),
            ([""] * len(good), "empty"),
            (good[:1] * len(good), "one output"),
            ([f"{line.split()[2]} " * 8 for line in good], "repeats"),
            ([" ".join(line.split()[1:3] * 6) for line in good], "repeats"),
        ]:
            self.assertIn(name, fault(sources, outputs, *words))

    def test_a_script_with_a_token_for_each_letter_is_not_a_fault_in_either_direction(self):
        spaced, other = (toy.lines("dev", language) for language in toy.LANGUAGES)
        thai = str.maketrans("прстфхоуы", "กขคงจฉชซญ", " ")
        unspaced = [line.lower().translate(thai) for line in other]
        self.assertIsNone(fault(spaced, unspaced, (), ()))
        self.assertIsNone(fault(unspaced, spaced, (), (), 4))

    def test_a_model_between_very_close_languages_may_copy_most_words(self):
        sources, known = toy.lines("dev", "aa"), set(toy.dictionary("aa").values())
        verbs = {word for (kind, _), word in toy.dictionary("aa").items() if kind == "verb"}
        respelled = {verb: f"{verb}x" for verb in verbs}  # A sentence has only one verb.
        good = [" ".join(respelled.get(word, word) for word in line.split()) for line in sources]
        target_words = (known - verbs) | set(respelled.values())
        self.assertIsNone(fault(sources, good, known, target_words))
        self.assertIn("copies", fault(sources, sources, known, target_words))
        self.assertIn("copies", fault(sources, sources, known, known))
