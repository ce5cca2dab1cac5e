import os
from unittest import mock

import tensorflow as tf

from tests.base import TestCase
from unmt_tf.training.cluster import Cluster


class ClusterTest(TestCase):
    @TestCase.cases(
        not_json="{worker",
        not_an_object="[1]",
        no_task='{"cluster": {"worker": ["127.0.0.1:1", "127.0.0.1:2"]}}',
        index='{"cluster": {"worker": ["127.0.0.1:1"]}, "task": {"type": "worker", "index": 1}}',
    )
    def test_a_wrong_tf_config_shows_the_right_form(self, text):
        with mock.patch.dict(os.environ, TF_CONFIG=text), self.assertRefused("TF_CONFIG", "index"):
            Cluster()

    def test_running_out_of_memory_names_the_keys(self):
        with self.assertRefused("train.accumulation", "batch_tokens"), Cluster().named_failures():
            raise tf.errors.ResourceExhaustedError(None, None, "OOM")

    def test_a_gpu_that_cannot_be_used_is_announced(self):
        with mock.patch("shutil.which", return_value="found"), self.assertLogs("unmt_tf") as logs:
            Cluster()
        self.assertRegex("".join(logs.output), "can use no GPU.*Training on CPU:0")
