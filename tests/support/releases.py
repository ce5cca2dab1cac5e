"""What release 0.1 stored, and the names that it offered. Never regenerate these fixtures."""

import json
import tarfile

from tests.support import shell
from tests.support.base import ROOT, TestCase

FIXTURES = ROOT / "tests" / "fixtures"
INTERFACE = json.loads((FIXTURES / "release_0_1" / "interface.json").read_text("utf-8"))


class ReleaseCase(TestCase):
    """Works in a folder that holds all that `release_0_1/make.sh` made."""

    def setUp(self):
        super().setUp()
        with tarfile.open(FIXTURES / "release_0_1" / "stored.tar.xz") as archive:
            archive.extractall(self.folder, filter="data")

    def lines(self, name):
        return (self.folder / name).read_text("utf-8").splitlines()

    def succeed(self, module, *flags):
        result = shell.run(module, *flags, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result
