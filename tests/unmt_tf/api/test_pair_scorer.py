from unittest import mock

from data_prep.common.direction import Direction
from tests.support import scripted
from tests.support.base import TestCase
from unmt_tf.api.synthesis import PairScorer


class PairScorerTest(TestCase):
    def round_trip(self, backend):
        """Returns the round-trip score of one line, with a scripted model as `backend`."""
        backend.token_scores = lambda sources, outputs, direction: [[-1.0]] * len(sources)
        loaded = None, scripted.pipeline("moses"), mock.Mock(caveats=())
        with (
            mock.patch("unmt_tf.model.saving.load_model", return_value=loaded),
            mock.patch("unmt_tf.translation.tensorflow_backend.TensorFlowBackend") as make_backend,
        ):
            make_backend.return_value = backend
            scorer = PairScorer(self.folder, Direction.into(1), beam=1)
        return scorer.translate_and_score(["Der König ging in der Haus."])[0].round_trip

    def test_a_translation_survives_its_round_trip_and_a_copy_does_not(self):
        pipeline = scripted.pipeline("moses")
        self.assertGreater(self.round_trip(scripted.Rewrites(pipeline, list)), 90)

        def copy(sources, direction, beam):
            read, write = (pipeline.codecs[language] for language in direction)
            return [write.encode(read.decode(ids)).ids for ids in sources]

        self.assertLess(self.round_trip(mock.Mock(translate=copy)), 10)
