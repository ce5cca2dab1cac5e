"""The benchmark's arithmetic. Its timings are no part of the tests."""

from unittest import mock

from benchmarks import ours, workload
from tests import toy
from tests.base import TestCase


class WorkloadTest(TestCase):
    def test_only_real_tokens_count_and_ids_fit_the_larger_vocabulary(self):
        size = workload.LARGE
        with mock.patch.object(workload, "demo", toy.prepared):
            batches = workload.batches(size, size.config(), 1)
            tokens = workload.tokens(size.config(), [1])
        self.assertEqual(tokens, tuple((batch.ids > 0).sum() for batch in batches.values()))
        for language, pieces in enumerate(size.pieces):
            ids = batches["back_translation"].ids[language]
            self.assertAllInSet(ids[ids >= size.pieces[0].start], pieces)

    def test_our_contender_writes_as_many_tokens_as_it_reads(self):
        sentences = [[20, 21, 22], [23]]
        with mock.patch.object(workload, "sentences", return_value=sentences):
            outputs = ours.translate(workload.Size(16, 1, 60), beam=1)()
        self.assertEqual(list(map(len, outputs)), [3, 1])
