"""Tests the cache of Numba's machine code, with a tiny package that each test writes."""

import os
import subprocess
import sys

from tests.support.base import ROOT, TestCase

HEADER = "from data_prep.common.compiled import compiled\n"
OUTER = f"{HEADER}from tiny.inner import inner\n@compiled\ndef outer(): return inner()\n"
INNER = f"{HEADER}from tiny import constants\n@compiled\ndef inner(): return constants.VALUE\n"
RUN = "from tiny.outer import outer; print(outer(), bool(outer.stats.cache_hits))"
# A user who has neither $HOME nor an entry in the password file, as in many containers.
NO_HOME = "import os, pwd; os.environ.pop('HOME', None); pwd.getpwuid = {}.__getitem__\n"


class CompiledTest(TestCase):
    def setUp(self):
        super().setUp()
        (self.folder / "tiny").mkdir()
        self.file("tiny/outer.py", OUTER)
        self.file("tiny/inner.py", INNER)
        self.file("tiny/constants.py", "VALUE = 1\n")

    def call(self, setup="", **variables):
        """Calls `outer` in a new process. Returns its value, and whether its code was cached."""
        ignored = ("NUMBA_", "XDG_CACHE_HOME")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(ignored)}
        result = subprocess.run(
            [sys.executable, "-B", "-c", setup + RUN],
            cwd=self.folder,
            env=environment | {"PYTHONPATH": str(ROOT)} | variables,
            capture_output=True,
            text=True,
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout.strip()

    def test_code_is_reused_until_a_file_that_it_depends_on_changes(self):
        self.assertEqual(self.call(), "1 False")
        self.assertEqual(self.call(), "1 True")
        self.file("tiny/constants.py", "VALUE = 2\n")
        self.assertEqual(self.call(), "2 False")

    def test_it_works_with_no_writable_folder_and_no_home(self):
        self.file("tiny/__pycache__", "")  # A file blocks the folder even for root.
        before = set(self.folder.rglob("*"))
        self.assertEqual(self.call(NO_HOME), "1 False")
        self.assertEqual(set(self.folder.rglob("*")), before)

    def test_a_read_only_install_caches_in_the_home_folder(self):
        self.file("tiny/__pycache__", "")
        self.assertEqual(self.call(HOME=str(self.folder / "home")), "1 False")
        self.assertNotEmpty(list((self.folder / "home").rglob("outer.*.nbc")))

    def test_a_damaged_cache_is_replaced(self):
        self.call()
        cache = self.folder / "tiny/__pycache__"
        for path in [next(cache.glob("outer.*.nbi")), next(cache.glob("inner.*.nbc"))]:
            path.write_bytes(path.read_bytes()[:20])
        self.assertEqual(self.call(), "1 False")
        self.assertEqual(self.call(), "1 True")
