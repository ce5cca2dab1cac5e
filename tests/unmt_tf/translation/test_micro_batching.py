import itertools
import threading
import time

from tests.support.base import TestCase
from unmt_tf.translation.micro_batching import micro_batches, overlapped
from unmt_tf.translation.turns import out_of_turn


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


class OverlappedTest(TestCase):
    def test_two_batches_run_at_once_and_come_out_in_order(self):
        second_is_done = threading.Event()

        def translate(batch):
            if batch == [0]:
                with out_of_turn():
                    return second_is_done.wait(60)
            second_is_done.set()
            return batch

        self.assertEqual(list(overlapped(translate, [[0], [1], [2]])), [True, [1], [2]])

    def test_only_one_batch_handles_its_text_at_a_time(self):
        handled = []

        def translate(batch):
            handled.append(batch)
            time.sleep(0.01)
            return handled.pop()

        batches = [[number] for number in range(10)]
        self.assertEqual(list(overlapped(translate, batches)), batches)

    def test_an_answer_does_not_wait_for_more_input_and_precedes_a_later_error(self):
        is_answered = threading.Event()

        def batches():
            yield ["a"]
            raise OSError(f"answered: {is_answered.wait(60)}")

        results = overlapped("".join, batches())
        self.assertEqual(next(results), "a")
        is_answered.set()
        with self.assertRaisesRegex(OSError, "answered: True"):
            next(results)

    def test_an_endless_input_is_not_read_far_ahead(self):
        numbers = itertools.count()
        next(overlapped(len, ([number] for number in numbers)))
        self.assertLess(next(numbers), 10)
