import itertools

from tests.support.base import TestCase
from unmt_tf.translation.micro_batching import micro_batches


class MicroBatchingTest(TestCase):
    def test_lines_come_in_order_in_batches_bounded_by_count_and_by_size(self):
        lines = [str(number) for number in range(50)] + ["x" * 200_000] * 9
        batches = list(micro_batches(lines, 10))
        self.assertEqual(list(itertools.chain(*batches)), lines)
        self.assertLessEqual(max(map(len, batches)), 10)
        self.assertLess(max(len("".join(batch)) for batch in batches), 700_000)

    def test_an_endless_input_is_not_read_far_ahead(self):
        numbers = itertools.count()
        next(micro_batches(map(str, numbers), 10))
        self.assertLess(next(numbers), 100)
