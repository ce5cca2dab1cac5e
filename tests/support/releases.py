"""What earlier releases stored. Never regenerate a fixture: add one for each new format."""

import json
import tarfile

import yaml

from tests.support import shell
from tests.support.base import ROOT, TestCase
from unmt_tf.config.keys import flatten
from unmt_tf.storage.migrations import RENAMED_KEYS

FIXTURES = ROOT / "tests" / "fixtures"
INTERFACE = json.loads((FIXTURES / "release_0_1" / "interface.json").read_text("utf-8"))


def upgraded(values):
    """Returns config values after the upgrade steps of the changelog."""
    return {RENAMED_KEYS.get(key, key): values[key] for key in values if key != "recipe_version"}


class ReleaseCase(TestCase):
    """Works in a folder that holds all that a release's `make.sh` made."""

    def unpack(self, release):
        """Unpacks the fixture, and upgrades its recipe files as their user would."""
        with tarfile.open(FIXTURES / f"release_{release}" / "stored.tar.xz") as archive:
            archive.extractall(self.folder, filter="data")
        for path in set(self.folder.glob("*.yaml")) - {self.folder / "table.yaml"}:
            values = upgraded(flatten(yaml.safe_load(path.read_text("utf-8"))))
            path.write_text(yaml.safe_dump(values), "utf-8")

    def lines(self, name):
        return (self.folder / name).read_text("utf-8").splitlines()

    def succeed(self, module, *flags):
        result = shell.run(module, *flags, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result
