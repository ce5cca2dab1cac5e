import os
from unittest import mock

import pytest

from tests.support import shell
from tests.support.base import TestCase
from unmt_tf.model.compile_cache import FOLDER_VARIABLE, KEPT_FILES, enable_compile_cache

COMPILES = """
import os
os.environ[{variable!r}] = {folder!r}
from unmt_tf.model.startup import start_tensorflow
start_tensorflow()
import tensorflow as tf
for term in {terms}:
    constant = tf.constant([term] * 100)
    print(int(tf.function(lambda x: x + constant, jit_compile=True)(tf.ones(100, tf.int32))[0]))
"""


class CompileCacheTest(TestCase):
    def flags(self, folder):
        with mock.patch.dict(os.environ, {FOLDER_VARIABLE: str(folder), "TF_XLA_FLAGS": "--own"}):
            enable_compile_cache()
            return os.environ["TF_XLA_FLAGS"]

    def test_a_later_process_reuses_the_code_of_the_same_computation_alone(self):
        folder = self.folder / 'my "cache"'

        def results(*terms):
            code = COMPILES.format(variable=FOLDER_VARIABLE, folder=str(folder), terms=terms)
            printed = shell.python(code, self.folder, without=())
            return printed.split(), {path: path.stat().st_mtime_ns for path in folder.iterdir()}

        first, files = results(1)
        second, later_files = results(1, 5)
        self.assertEqual((first, second), (["2"], ["2", "6"]))
        self.assertEqual((len(files), len(later_files)), (1, 2))
        self.assertContainsSubset(files.items(), later_files.items())

    @pytest.mark.slow
    def test_a_damaged_file_is_named(self):
        folder = self.folder / "compiled"

        def train(run):
            flags = [*shell.toy_flags("train.steps=1", sets=["mono"]), "--run", run]
            with shell.start("train", *flags, cwd=self.folder, **{FOLDER_VARIABLE: folder}) as job:
                return job.communicate()[1]

        train("first")
        for size in (500, 0):
            for path in folder.iterdir():
                os.truncate(path, size)
            self.assertEndsWith(
                train(f"cut to {size}"), f"{folder} is damaged: delete that folder\n"
            )

    def test_only_the_newest_files_stay_and_the_users_flags_too(self):
        for number in range(KEPT_FILES + 2):
            os.utime(self.file(f"xla-{number}.pb", ""), (number, number))
        other = self.file("notes.pb", "")
        os.utime(other, (0, 0))
        self.assertRegex(self.flags(self.folder), "^--own .*persistent_cache_directory")
        kept = [self.folder / f"xla-{number + 2}.pb" for number in range(KEPT_FILES)]
        self.assertCountEqual(self.folder.iterdir(), [*kept, other])

    def test_it_is_off_on_request_and_where_others_could_plant_code(self):
        self.folder.chmod(0o777)
        for folder in ("", self.folder, self.file("a file", "") / "below"):
            self.assertEqual(self.flags(folder), "--own")
