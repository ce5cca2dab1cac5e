"""The benchmark's arithmetic. Its timings are no part of the tests."""

from unittest import mock

from benchmarks import workload
from tests import toy
from tests.base import TestCase


class WorkloadTest(TestCase):
    def test_only_real_tokens_count_and_ids_fit_the_larger_vocabulary(self):
        size = workload.LARGE
        with mock.patch.object(workload, "demo", toy.prepared):
            batches = workload.batches(size, size.config(), 1)
            tokens = workload.tokens(size.config(), [1])
        self.assertEqual(tokens, tuple((batch.ids > 0).sum() for batch in batches))
        for language, pieces in enumerate(size.pieces):
            ids = batches[1].ids[language]
            self.assertAllInSet(ids[ids >= size.pieces[0].start], pieces)
