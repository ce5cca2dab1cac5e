"""The model must learn from its own back-translations, which a good lexicon would not show."""

from unittest import mock

import pytest
import tensorflow as tf

from data_prep.stages.prepared import Prepared
from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.evaluation.scores import lower_cased_bleu
from unmt_tf.training.learner import Learner
from unmt_tf.translation.tensorflow_backend import TensorFlowBackend
from unmt_tf.translation.translator import Translator

STEPS = 600


@pytest.mark.slow
class BackTranslationTest(TestCase):
    def setUp(self):
        """The lexicon's pairs teach only aa to bb: each aa target gets another's source."""
        super().setUp()
        of_aa, of_bb = toy.prepared().synthetic()
        mismatched = [of_aa[number] for number in reversed(range(len(of_aa)))]
        self.enterContext(
            mock.patch.object(Prepared, "synthetic", return_value=[mismatched, of_bb])
        )

    def bleu_by_target(self, word_by_word):
        config = toy.config(train__steps=STEPS, back_translation__word_by_word=word_by_word)
        learner = Learner(config, toy.prepared(), tf.distribute.get_strategy())
        for step in range(1, STEPS + 1):
            learner.learn(step)
        translator = Translator(toy.prepared().pipeline, TensorFlowBackend(learner.state.model))
        return {
            target: lower_cased_bleu(
                translator.translate(toy.lines("test", source), target), toy.lines("test", target)
            )
            for source, target in (("aa", "bb"), ("bb", "aa"))
        }

    def test_one_direction_teaches_the_other_what_the_lexicon_cannot(self):
        with_model = self.bleu_by_target(word_by_word=[[0.5, 1], [0.5, 0]])
        self.assertGreater(min(with_model.values()), 80, with_model)
        lexicon_alone = self.bleu_by_target(word_by_word=1)
        self.assertGreater(lexicon_alone["bb"], 80)
        self.assertLess(lexicon_alone["aa"], 50)
