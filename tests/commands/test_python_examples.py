"""The manual's Python examples run on the trained toy model."""

import shutil

import h5py
import numpy as np
import pytest

from tests.support import manual, shell
from tests.support.trained import TrainedCase


class PythonExamplesTest(TrainedCase):
    @pytest.mark.slow
    def test_the_manuals_python(self):
        shutil.copytree(self.run_folder, self.folder / self.run_folder.relative_to(self.home))
        # The regularizer's example trains the run, so the second example finds it finished.
        translating, training = manual.python("reference.md")
        code = [translating, *manual.python("papers.md"), training.replace("gan", "centroid")]
        translation, bleu = shell.python("\n".join(code), self.folder, without=()).splitlines()
        self.assertEqual(translation, str(self.ours()[:1]))
        self.assertBetween(float(bleu), 0, 20)
        run = self.folder / "runs" / "own-aa-bb-quick-small-centroid-1"
        self.assertIn("loss/centroid/aa-bb", (run / "metrics.jsonl").read_text())
        self.assertNotEmpty(_moved_by_adam(run))


def _moved_by_adam(run):
    """Returns the entries of the example layer's bias that have moved from their start at zero."""
    with h5py.File(max(run.glob("checkpoints/*/*.h5"))) as file:
        return np.flatnonzero(file["layers/centroid/layers/dense/vars/1"])
