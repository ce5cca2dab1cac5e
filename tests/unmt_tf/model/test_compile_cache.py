import os
from unittest import mock

import pytest

from tests.support import shell
from tests.support.base import TestCase
from unmt_tf.model.compile_cache import (
    FOLDER_VARIABLE,
    KEPT_FILES,
    enable_compile_cache,
    record_checksums,
    remove_damaged_code,
)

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

    def test_a_later_process_reuses_only_the_code_of_the_same_computation(self):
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

    def test_files_that_changed_or_have_no_checksum_are_deleted(self):
        files = {name: self.file(f"xla-{name}.pb", "code") for name in ("intact", "cut", "zeroed")}
        with mock.patch.dict(os.environ, {FOLDER_VARIABLE: str(self.folder), "TF_XLA_FLAGS": ""}):
            enable_compile_cache()
            record_checksums()
            files["cut"].write_bytes(b"co")
            files["zeroed"].write_bytes(bytes(4))
            self.file("xla-unchecked.pb", "code")
            remove_damaged_code()
        self.assertEqual({path.stem for path in self.folder.iterdir()}, {"xla-intact"})

    @pytest.mark.slow
    def test_training_compiles_again_what_was_damaged_and_reuses_the_rest(self):
        folder = self.folder / "compiled"

        def train(run):
            flags = [*shell.toy_flags("train.steps=1", sets=["mono"]), "--run", run]
            with shell.start("train", *flags, cwd=self.folder, **{FOLDER_VARIABLE: folder}) as job:
                messages = job.communicate()[1]
            self.assertEqual(job.returncode, 0, messages)

        train("first")
        cut, empty, intact = folder.glob("*.pb")
        written = intact.stat().st_mtime_ns
        os.truncate(cut, 500)
        os.truncate(empty, 0)
        train("second")
        self.assertGreater(min(cut.stat().st_size, empty.stat().st_size), 500)
        self.assertEqual(intact.stat().st_mtime_ns, written)

    def test_old_files_are_deleted_and_the_users_flags_are_kept(self):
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
