"""Cached back-translations, in the real loop with the step mocked."""

import signal
from unittest import mock

import numpy as np
import tensorflow as tf

from data_prep.vocabulary.symbols import BLANK, EOS, FIRST_SUBWORD
from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.data import cached_pairs
from unmt_tf.training.data.batches import WHOLE_BATCH
from unmt_tf.training.learner import Learner
from unmt_tf.training.loop import Loop


class Killed(BaseException):
    """Acts like SIGKILL: no handler saves a checkpoint."""


class CachedPairsTest(TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.object(cached_pairs, "CHUNK", 8))
        self.enterContext(mock.patch.object(cached_pairs, "TensorFlowBackend", self.backend))
        self.enterContext(mock.patch("unmt_tf.training.recorder.Recorder._validate"))
        self.seen, self.chunks, self.mishap = {}, [], lambda: None

    def backend(self, model):
        """A source shows the age of the weights that made it, and its sentence's first id."""

        def translate(sentences, direction):
            self.mishap()
            self.chunks.append(age := int(model.embeddings.bias.numpy()[0]))
            return [[FIRST_SUBWORD + age, ids[0]] for ids in sentences]

        return mock.Mock(translate=translate)

    def learn(self, learner, step):
        self.seen[step] = learner.step.objectives["back_translation"].read(step, WHOLE_BATCH)
        self.objective = learner.step.objectives["back_translation"]
        bias = learner.state.model.embeddings.bias
        bias.assign_add(tf.ones(bias.shape))
        return mock.Mock(losses={}, gradient_norm=1.0)

    def train(self, mode, **overrides):
        keys = {"mode": mode, "ahead": 4, "batch_sentences": 5, "word_by_word": 0} | overrides
        keys = {f"back_translation__{key}": value for key, value in keys.items()}
        config = toy.config(train__steps=12, train__epochs=3, train__checkpoint_every=7, **keys)
        with mock.patch.object(Learner, "learn", lambda *given: self.learn(*given)):
            Loop(self.folder, config, toy.prepared(), Cluster()).train()

    def assertAges(self, expected):
        for step, age in expected.items():
            batch = self.seen[step]
            self.assertAllEqual(batch.source[..., 0], np.full((2, 5), FIRST_SUBWORD + age))
            self.assertAllEqual(batch.source[..., 1], batch.target[..., 0])
            self.assertTrue((batch.source[..., 2] == EOS).all())

    def test_online_sources_are_made_for_the_next_batches_and_old_ones_are_removed(self):
        self.train("online", ahead=3)
        self.assertAges({step: (step - 1) // 3 * 3 for step in range(1, 13)})
        kept = [path.name for path in self.folder.glob("synthetic/*")]
        self.assertCountEqual(kept, ["7-9", "10-12"])

    def test_batch_sources_are_the_lexicons_for_an_epoch_and_then_made_after_each(self):
        self.train("batch", word_by_word=[[0.2, 1], [0.2, 0]])
        self.assertAges({step: (step - 1) // 4 * 4 for step in range(5, 13)})
        for step in range(1, 5):
            self.assertGreater(np.count_nonzero(self.seen[step].source), 50)

    def test_a_share_of_a_rounds_sources_may_be_the_lexicons(self):
        self.train("batch", word_by_word=0.5)
        from_model = [batch.source[..., 2] == EOS for batch in self.seen.values()]
        self.assertBetween(np.mean(from_model), 0.35, 0.65)

    @TestCase.cases(online="online", batch="batch")
    def test_noise_goes_to_the_lexicons_sources_first(self, mode):
        self.train(mode, word_by_word=0.5, noise__blank=0.999999)
        for noisy in (0.25, 0.5, 0.75):
            scheduled = {"word_by_word": 0.5, "noisy": noisy}
            scheduled = {f"back_translation.{k}": v for k, v in scheduled.items()} | {"noise": 1.0}
            from_lexicon, is_noisy = [], []
            for batch in self.seen.values():
                example = self.objective.example(
                    tf.nest.map_structure(tf.constant, batch), scheduled
                )
                from_lexicon += list((batch.source[..., 2] != EOS).ravel())
                is_noisy += list(example.source[:, 0].numpy() == BLANK)
            from_lexicon, is_noisy = np.array(from_lexicon), np.array(is_noisy)
            self.assertNear(is_noisy.mean(), noisy, 0.12)
            if noisy <= 0.5:
                self.assertTrue(from_lexicon[is_noisy].all())
            if noisy >= 0.5:
                self.assertTrue(is_noisy[from_lexicon].all())

    @TestCase.cases(kill=Killed, terminate=SystemExit)
    def test_a_run_stopped_in_retranslation_keeps_its_chunks(self, stop):
        def mishap():
            if self.chunks.count(4) == 4:
                if stop is Killed:
                    raise Killed
                signal.raise_signal(signal.SIGTERM)

        self.mishap = mishap
        with self.assertRaises(stop):
            self.train("batch")
        self.assertEqual(max(self.seen), 4)
        self.mishap = lambda: None
        self.train("batch")
        self.assertAges({step: (step - 1) // 4 * 4 for step in range(1, 13)})
        self.assertEqual(self.chunks, [0] * 6 + [4] * 6 + [8] * 6)

    def test_a_run_that_resumes_within_a_round_gets_the_sources_that_it_had(self):
        def mishap():
            if 10 in self.chunks:
                raise Killed

        self.mishap = mishap
        with self.assertRaises(Killed):
            self.train("online", ahead=5)
        self.seen, self.mishap = {}, lambda: None
        self.train("online", ahead=5)
        self.assertAges({9: 5, 10: 5, 11: 10, 12: 10})
