import errno
import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

from data_prep.common.files import read_json, write_json, written_atomically
from data_prep.common.locks import locked
from data_prep.common.options import DataOptions
from tests.support.base import ROOT, TestCase


class FilesTest(TestCase):
    def test_a_failed_write_leaves_the_old_file_alone(self):
        path = self.file("a", "old")
        with self.assertRaises(OSError), written_atomically(path) as temporary:
            temporary.write_text("half")
            raise OSError
        self.assertEqual([path.read_text() for path in self.folder.iterdir()], ["old"])

    def test_two_writers_of_one_file_both_succeed(self):
        path = self.folder / "a[1].txt"
        with written_atomically(path) as first:
            first.write_text("first")
            with written_atomically(path) as second:
                second.write_text("second")
            self.assertEqual(path.read_text(), "second")
        self.assertEqual([path.read_text() for path in self.folder.iterdir()], ["first"])

    def test_what_a_killed_writer_left_is_deleted_by_the_next_write(self):
        path = self.folder / "a[1].txt"
        code = f"""import os, pathlib, data_prep.common.files
with data_prep.common.files.written_atomically(pathlib.Path({str(path)!r})) as temporary:
    temporary.touch(), os._exit(0)"""
        subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
        self.assertLen(list(self.folder.glob(".partial.*")), 1)
        write_json(path, 1)
        self.assertEqual(list(self.folder.iterdir()), [path])

    @TestCase.cases(read_only=errno.EROFS, forbidden=errno.EACCES)
    def test_a_place_that_cannot_be_written_is_named(self, number):
        path = self.folder / "runs" / "a"
        error = OSError(number, os.strerror(number), str(path.parent))
        with mock.patch.object(Path, "mkdir", side_effect=error):
            with self.assertRefused(path, error.strerror):
                write_json(path, 1)
            with self.assertRefused(path.parent, error.strerror), locked(path):
                pass

    def test_a_file_that_cannot_be_read_is_not_blamed_on_the_one_being_written(self):
        with self.assertRaises(PermissionError), written_atomically(self.folder / "out"):
            raise PermissionError(errno.EACCES, "Permission denied", str(self.folder / "in"))

    def test_the_default_cache_follows_xdg(self):
        home = Path("~/.cache/unmt_tf").expanduser()
        for caches, expected in [(self.folder, self.folder / "unmt_tf"), ("", home), ("x", home)]:
            with mock.patch.dict(os.environ, XDG_CACHE_HOME=str(caches)):
                self.assertEqual(DataOptions().cache_folder, expected)
                self.assertEqual(DataOptions(cache="mine").cache_folder, Path("mine"))

    def test_a_newer_format_is_refused(self):
        write_json(self.folder / "a", {"format": 2})
        with self.assertRefused("format 2", "upgrade"):
            read_json(self.folder / "a", newest_format=1)
        with self.assertRefused("no format number"):
            read_json(self.file("b", "{}"), newest_format=1)
