"""The curves and samples that the trained toy run leaves for the report and TensorBoard."""

import tensorflow as tf

from tests.support import toy
from tests.support.trained import TrainedCase
from unmt_tf.experiments.report.history import read_history


class CurvesTest(TrainedCase):
    def test_curves_have_ten_points_and_tensorboard_has_their_samples_as_plain_text(self):
        history = read_history(self.run_folder)
        curve = history.curves["spot_dev_bleu/aa-bb"]
        self.assertEqual(list(curve), list(range(60, 601, 60)))
        self.assertNear(curve[600], history.curves["dev_bleu/aa-bb"][600], 10)
        (events,) = (self.run_folder / "tensorboard").iterdir()
        texts = [
            value.tensor.string_val[0].decode()
            for event in tf.compat.v1.train.summary_iterator(str(events))
            for value in event.summary.value
            if value.tag == "samples/aa-bb"
        ]
        self.assertIn(f"reference  {toy.lines('dev', 'bb')[0]}", texts[-1])
        self.assertTrue(all(line.startswith("    ") for line in texts[-1].split("\n") if line))
