"""Writing a model folder again."""

import shutil

from tests.support.base import TestCase
from tests.support.releases import FIXTURES
from unmt_tf.model.saving import load_model, save_model


class SavingTest(TestCase):
    def test_a_users_files_in_a_model_folder_outlast_the_next_save(self):
        folder = shutil.copytree(FIXTURES / "format_1" / "run" / "best", self.folder / "best")
        (folder / "mine").mkdir()
        notes = [self.file("best/notes.txt", "kept"), self.file("best/mine/notes.txt", "kept")]
        save_model(folder, *load_model(folder))
        self.assertEqual([path.read_text() for path in notes], ["kept", "kept"])
        self.assertEqual(load_model(folder).card.step, 1500)
