import itertools

from tests.base import TestCase
from unmt_tf.commands.arrivals import arrivals


class ArrivalsTest(TestCase):
    def test_lines_come_in_order_in_lists_bounded_by_count_and_by_size(self):
        lines = [str(number) for number in range(50)] + ["x" * 200_000] * 9
        lists = list(arrivals(lines, 10))
        self.assertEqual(list(itertools.chain(*lists)), lines)
        self.assertLessEqual(max(map(len, lists)), 10)
        self.assertLess(max(len("".join(each)) for each in lists), 700_000)

    def test_an_endless_input_is_not_read_far_ahead(self):
        numbers = itertools.count()
        next(arrivals(map(str, numbers), 10))
        self.assertLess(next(numbers), 100)
