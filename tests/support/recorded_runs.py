"""Runs that have their data, their record and their result, but take no training step."""

import contextlib
import dataclasses
from unittest import mock

from tests.support import toy
from tests.support.base import TestCase
from unmt_tf.api import training
from unmt_tf.config.request import Request
from unmt_tf.storage import runs


class RecordedRunCase(TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(contextlib.chdir(self.folder))
        self.trained = self.enterContext(mock.patch("unmt_tf.training.phases.train"))
        self.enterContext(mock.patch.object(training, "_score", self._score))
        self.finishes = False
        for language in toy.LANGUAGES:
            self.file(language, "\n".join(toy.lines("mono", language)[:60]))

    def _score(self, run, config, data):
        if not self.finishes:
            raise KeyboardInterrupt
        runs.store_result(run, config, "its scores", {})
        return "its scores"

    def request(self, *assignments, recipe="random", **changes):
        """The recipe `random` needs no lexicon, and so is the quickest to prepare."""
        values = {"pair": "aa-bb", "data.mono": ["aa=aa", "bb=bb"], "data.cache": "cache"}
        return dataclasses.replace(Request(recipe, None, None, values, assignments), **changes)

    def train(self, request=None, run="run"):
        """Returns the record and the data that training was given, or None if it did not run."""
        self.trained.reset_mock()
        with contextlib.suppress(KeyboardInterrupt):
            training.run_training(request or self.request(), run)
        return self.trained.call_args and self.trained.call_args.args[1:3]
