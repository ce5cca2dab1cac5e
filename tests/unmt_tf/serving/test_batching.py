"""How concurrent requests share the model. The tests check the order of events, never times."""

import itertools
import threading
from unittest import mock

from tests.support import scripted
from tests.support.base import TestCase
from tests.support.serving import PATIENCE, TO_ENGLISH, ServerCase, wait_until
from unmt_tf.serving import app, batching

SENTENCE = "Der König sah Brot."  # The gate holds it up.
SENTENCES = 600  # in a long text
LONG_LINE = " ".join([SENTENCE] * SENTENCES)
MANY_LINES = "\n".join([SENTENCE] * SENTENCES)


class BatchingTest(ServerCase):
    def submit(self, q):
        return self.send("POST", "/translate", {"q": q, **TO_ENGLISH})

    def wait_until_idle(self):
        batcher = self.service._batcher
        queues = batcher._short_jobs, batcher._medium_jobs, batcher._oversized_jobs
        wait_until(lambda: not any(queue._workers for queue in queues))

    def test_waiting_requests_share_a_batch_and_those_beyond_the_limit_are_refused(self):
        go = threading.Event()

        def slow_and_fragile(words):
            assert go.wait(PATIENCE) and "bread" not in words
            return words

        self.start(scripted.faithful(rewrite=slow_and_fragile))
        self.addCleanup(go.set)
        self.enterContext(mock.patch.object(app, "MAX_ACTIVE_REQUESTS", 9))
        clients = [self.submit(text) for text in [*(f"Haus {n}" for n in range(8)), "Brot"]]
        wait_until(lambda: self.service._batcher._short_jobs._unfinished_jobs == len(clients))
        self.assertEqual(self.translate("Haus")[0], 429)
        go.set()
        *good, bad = map(self.answer, clients)
        self.assertEqual(good, [(200, {"translatedText": f"House {n}"}) for n in range(8)])
        self.assertEqual(bad[0], 500)
        self.assertGreater(max(map(len, self.translator.backend.batches)), 2)

    @TestCase.cases(one_line=LONG_LINE, many_lines=MANY_LINES, a_list=[SENTENCE] * SENTENCES)
    def test_a_short_request_finishes_before_long_ones_that_came_first(self, q):
        gate = self.start_with_gate()
        clients = [self.submit(q) for _ in range(3)]
        wait_until(lambda: len(gate.held) >= 2)
        self.assertEqual(self.translate("Haus"), (200, {"translatedText": "House"}))
        gate.open()
        for client in clients:
            translated = str(self.answer(client)[1]["translatedText"])
            self.assertEqual(translated.count("The king saw bread."), SENTENCES)

    def test_the_model_gets_a_long_line_in_slices_that_do_not_change_its_translation(self):
        self.start()
        orders = itertools.permutations(["König", "Haus", "Brot", "Männer"], 3)
        line = " ".join(
            f"Er sah {' und '.join(words[: 1 + n % 3])}." for n, words in enumerate(orders)
        )
        with mock.patch.object(batching, "_SLICE_TOKENS", 40):
            found = self.translate(line)[1]["translatedText"]
        self.assertEqual([found], scripted.faithful().translate([line], "en"))
        self.assertLessEqual(max(sum(map(len, x)) for x in self.translator.backend.batches), 40)

    @TestCase.cases(one_line=LONG_LINE, many_lines=MANY_LINES)
    def test_the_work_of_clients_that_have_left_is_dropped(self, q):
        gate = self.start_with_gate()
        self.enterContext(mock.patch.object(app, "MAX_ACTIVE_REQUESTS", 6))
        clients = [self.submit(q) for _ in range(6)]
        wait_until(lambda: len(gate.held) == 2 and self.active_requests() == 6)
        for client in clients:
            client.close()
        wait_until(lambda: self.active_requests() == 0)
        self.assertEqual(self.translate("Haus")[0], 200)
        slices = len(self.translator.backend.batches)
        gate.open()
        self.wait_until_idle()
        self.assertLen(self.translator.backend.batches, slices)
        self.assertEqual(self.translate(q)[0], 200)

    def test_a_client_that_leaves_does_not_disturb_the_others_in_its_batch(self):
        gate = self.start_with_gate()
        clients = [self.submit(f"Brot {number}") for number in range(10)]
        wait_until(lambda: self.service._batcher._short_jobs._unfinished_jobs == len(clients))
        for client in clients[::2]:
            client.close()
        wait_until(lambda: self.active_requests() == 5)
        gate.open()
        found = [self.answer(client)[1]["translatedText"] for client in clients[1::2]]
        self.assertEqual(found, [f"Bread {number}" for number in range(1, 10, 2)])
