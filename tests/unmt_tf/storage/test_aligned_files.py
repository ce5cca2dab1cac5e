from unittest import mock

from data_prep.common.files import write_json
from tests.support.base import TestCase
from unmt_tf.storage.aligned_files import AlignedFiles


class AlignedFilesTest(TestCase):
    def open(self, beam=1):
        return AlignedFiles(self.folder, ["a", "b"], {"beam": beam}, input_lines=4)

    def texts(self):
        return [(self.folder / name).read_text("utf-8") for name in "ab"]

    def test_what_an_interrupted_job_left_half_written_is_cut_off(self):
        files = self.open()
        files.append([("1", "ü")], read=3)
        with mock.patch("os.fsync", side_effect=[None, KeyboardInterrupt]):
            self.assertRaises(KeyboardInterrupt, files.append, [("half", "never")], read=1)
        self.assertEqual(self.texts(), ["1\nhalf\n", "ü\n"])
        self.open().append([("2", "x")], read=1)
        self.assertEqual(self.texts(), ["1\n2\n", "ü\nx\n"])
        self.assertEqual((self.open().read, self.open().written), (4, 2))

    def test_lines_that_the_user_added_are_not_cut_off(self):
        self.open().append([("1", "2")], read=1)
        self.file("b", "2\nmine\n")
        with self.assertRefused("after line 1", "would be lost"):
            self.open()
        self.assertEqual(self.texts(), ["1\n", "2\nmine\n"])

    def test_without_a_recorded_limit_only_an_unfinished_job_is_cut_off(self):
        progress = {"format": 1, "job": {"beam": 1}, "written": 1, "bytes": [2, 2]}
        self.file("a", "1\n")
        self.file("b", "2\nmore\n")
        write_json(self.folder / "progress.json", progress | {"read": 4})
        with self.assertRefused("would be lost"):
            self.open()
        write_json(self.folder / "progress.json", progress | {"read": 1})
        self.open()
        self.assertEqual(self.texts(), ["1\n", "2\n"])

    def test_another_job_lost_lines_and_a_foreign_folder_are_refused(self):
        self.open().append([("1", "2")], read=1)
        with self.assertRefused("another --beam"):
            self.open(beam=2)
        self.file("b", "")
        with self.assertRefused("lost lines"):
            self.open()
        self.file("progress.json", '{"format": 1}')
        with self.assertRefused("other files"):
            self.open()
        self.assertEqual(self.texts(), ["1\n", ""])
