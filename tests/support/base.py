"""The base class of every test."""

import contextlib
import tempfile
from pathlib import Path

import tensorflow as tf
from absl.testing import parameterized

from data_prep.common.errors import UserError
from unmt_tf.config.request import DEFAULT_RECIPE, Request

ROOT = Path(__file__).parents[2]


def compose(recipe=DEFAULT_RECIPE, size="small", reg=None, values=None, assignments=()):
    return Request(recipe, size, reg, values or {}, assignments).config


class TestCase(parameterized.TestCase, tf.test.TestCase):
    test_session = None  # TensorFlow's helper of that name is not a test.

    @staticmethod
    def cases(**named):
        """Runs a test once for each keyword, with its value. Put any mark below it."""
        return parameterized.named_parameters(*named.items())

    def setUp(self):
        super().setUp()
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def file(self, name, content):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    @contextlib.contextmanager
    def assertRefused(self, *causes):
        """The block fails with one line that names each of `causes`."""
        with self.assertRaises(UserError) as caught:
            yield
        self.assertNotIn("\n", str(caught.exception))
        for cause in causes:
            self.assertIn(str(cause), str(caught.exception))
