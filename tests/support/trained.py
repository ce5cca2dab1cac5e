"""The base class of the tests that run commands on the trained toy model."""

import functools

import pytest

from tests.support import shell, toy
from tests.support.base import TestCase
from unmt_tf.translation.translator import Translator


@functools.cache
def translator():
    """Returns one translator for all tests, since each new one traces its searches again."""
    return Translator.load(shell.trained()[1])


@pytest.mark.xdist_group("trained")
class TrainedCase(TestCase):
    """Has the toy run as `run_folder`, and `lines` with the kinds of text to translate."""

    def setUp(self):
        super().setUp()
        self.home, self.run_folder, _ = shell.trained()
        self.lines = [*toy.lines("test", "aa"), "", "***", "Müller 3,5 🙂 <unk>"]
        self.lines.append(f"{self.lines[0][:-1]} Merkel. {self.lines[1]}")
        self.lines += toy.lines("test", "bb")[:20]  # Both directions take all the lines.

    def succeed(self, name, *flags):
        result = shell.run(name, *flags, cwd=self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result

    def ours(self, beam=None):
        """Returns the toolkit's own translations of `lines` into bb, and then into aa."""
        return [x for to in ("bb", "aa") for x in translator().translate(self.lines, to, beam)]
