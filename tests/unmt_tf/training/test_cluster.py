import json
import os
import socket
import sys
from unittest import mock

import tensorflow as tf

from tests.support.base import TestCase
from unmt_tf.cli.shell import run_command
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.training import interfaces
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.tf_config import read_workers


class ClusterTest(TestCase):
    @TestCase.cases(
        not_json="{worker",
        not_an_object="[1]",
        no_task='{"cluster": {"worker": ["127.0.0.1:1", "127.0.0.1:2"]}}',
        no_port='{"cluster": {"worker": ["a", "b"]}, "task": {"type": "worker", "index": 0}}',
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
        self.assertRegex("".join(logs.output), "can use no GPU.*Training on the CPU")

    @TestCase.cases(gpus=(["GPU:0", "GPU:1"], "NCCL"), cpu=(["CPU:0"], "AUTO"))
    def test_gpus_of_several_machines_talk_through_nccl(self, case):
        workers = '{"worker": ["127.0.0.1:1", "127.0.0.1:2"]}'
        text = f'{{"cluster": {workers}, "task": {{"type": "worker", "index": 0}}}}'
        with (
            mock.patch.dict(os.environ, TF_CONFIG=text),
            mock.patch("unmt_tf.training.cluster.local_devices", return_value=case[0]),
            mock.patch.object(interfaces, "_own_addresses", return_value=[]),
            mock.patch.object(tf.distribute, "MultiWorkerMirroredStrategy") as strategy,
            self.assertLogs("unmt_tf", "WARNING") as logs,
        ):
            Cluster()
        self.assertIn("port 1 on every network interface", logs.output[0])
        self.assertEqual(strategy.call_args.args[1].implementation.name, case[1])


class WorkerAddressTest(TestCase):
    """Name resolution is mocked, and no socket is opened."""

    def read(self, ips_of_second_host):
        def resolve(host, *_, **__):
            ips = {"first": ["10.0.0.1"], "second": ips_of_second_host}[host]
            if not ips:
                raise socket.gaierror
            return [(None, None, 0, "", (ip, 0)) for ip in ips]

        cluster = {"worker": ["second:2222"], "chief": ["first:2222"]}
        text = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": 0}})
        with (
            mock.patch.dict(os.environ, TF_CONFIG=text),
            mock.patch.object(socket, "getaddrinfo", resolve),
        ):
            return read_workers()

    @TestCase.cases(
        ipv4=["8.8.8.8"],
        ipv6=["2600::1"],
        ipv4_in_ipv6=["::ffff:8.8.8.8"],
        one_of_two=["10.0.0.2", "8.8.8.8"],
    )
    def test_a_public_address_is_refused(self, ips):
        with self.assertRefused("second:2222", "public address", "private network"):
            self.read(ips)

    def test_private_addresses_are_accepted(self):
        workers = self.read(["192.168.1.2", "100.64.0.1", "127.0.0.1", "fd00::1", "::1"])
        self.assertEqual(workers, (["first:2222", "second:2222"], 1))

    def test_an_unknown_host_is_refused(self):
        with self.assertRefused("second:2222", "cannot be found"):
            self.read([])


class OwnAddressTest(TestCase):
    """The kernel's tables and TensorFlow's server are mocked, and no socket is opened."""

    def start_worker(self, ipv4, ipv6=None, firewall=""):
        table = "Local:\n  +-- 0.0.0.0/0 3 0 5\n     |-- 9.9.9.0\n        /24 link UNICAST\n"
        for ip in ipv4:
            table += f"     |-- {ip}\n        /32 link UNICAST\n        /32 host LOCAL\n"
        ipv6_table = self.file("if_inet6", f"{ipv6} 02 40 00 00 eth0\n") if ipv6 else None
        cluster = {"worker": ["127.0.0.1:1", "127.0.0.1:2"]}
        text = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": 1}})
        with (
            mock.patch.dict(os.environ, TF_CONFIG=text, UNMT_TF_BEHIND_FIREWALL=firewall),
            mock.patch.object(interfaces, "_IPV4_TABLE", self.file("fib_trie", table)),
            mock.patch.object(interfaces, "_IPV6_TABLE", ipv6_table or self.folder / "absent"),
            mock.patch.object(tf.distribute, "MultiWorkerMirroredStrategy") as self.server,
        ):
            Cluster()

    @TestCase.cases(
        ipv4=(["10.0.0.1", "8.8.8.8"], None, "public address (8.8.8.8)"),
        ipv6=(["10.0.0.1"], f"2600{1:028x}", "public address (2600::1)"),
        unknown=([], None, "cannot be listed"),
    )
    def test_a_public_interface_is_refused_unless_the_user_vouches_for_a_firewall(self, case):
        with self.assertRefused(case[2], "port 2", "UNMT_TF_BEHIND_FIREWALL=1"):
            self.start_worker(*case[:2], firewall="0")
        self.server.assert_not_called()
        self.start_worker(*case[:2], firewall="1")
        self.server.assert_called_once()

    def test_private_interfaces_are_accepted(self):
        self.start_worker(["127.0.0.1", "10.0.0.1", "100.64.0.1"], f"fe80{1:028x}")
        self.server.assert_called_once()


class StartupTest(TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ))

    def test_gpu_memory_grows_unless_the_user_says_otherwise(self):
        os.environ.pop("TF_FORCE_GPU_ALLOW_GROWTH", None)
        for expected in ("true", "false"):
            start_tensorflow()
            self.assertEqual(os.environ["TF_FORCE_GPU_ALLOW_GROWTH"], expected)
            os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] = "false"

    @TestCase.cases(with_a_quota=(1, "1"), without=(64, None))
    def test_threads_follow_the_cpu_quota_of_a_container(self, case):
        os.environ.pop("TF_NUM_INTRAOP_THREADS", None)
        tf.constant(0)  # Fixes this process's own threads first.
        with (
            mock.patch("os.sched_getaffinity", return_value=set(range(64))),
            mock.patch("unmt_tf.model.startup.usable_cores", return_value=case[0]),
            mock.patch("unmt_tf.model.startup.enable_compile_cache"),
        ):
            start_tensorflow()
        self.assertEqual(os.environ.get("TF_NUM_INTRAOP_THREADS"), case[1])

    def test_a_gpu_that_is_newer_than_the_wheel_is_announced(self):
        self.enterContext(mock.patch.object(tf.config, "get_visible_devices", return_value=["GPU"]))
        details = self.enterContext(mock.patch.object(tf.config.experimental, "get_device_details"))
        details.return_value = {"compute_capability": (9, 0), "device_name": "H100"}
        with self.assertNoLogs("unmt_tf"):
            start_tensorflow()
        details.return_value = {"compute_capability": (12, 0), "device_name": "RTX 5090"}
        with self.assertLogs("unmt_tf", "WARNING") as logs:
            start_tensorflow()
        self.assertIn("RTX 5090", logs.output[0])

    def run_failing(self, error):
        with (
            mock.patch.object(sys, "argv", ["translate"]),
            mock.patch.object(sys, "stdout"),
            mock.patch("unmt_tf.cli.shell.logging"),
        ):
            run_command("", lambda values: None, mock.Mock(side_effect=error))

    def test_running_out_of_memory_is_one_line_and_other_errors_keep_their_traceback(self):
        for error in (
            MemoryError(),
            tf.errors.ResourceExhaustedError(None, None, "OOM when allocating"),
            tf.errors.InternalError(None, None, "CUDA_ERROR_OUT_OF_MEMORY"),
        ):
            with self.assertRaisesRegex(SystemExit, "^error: out of memory.*CUDA_VISIBLE_DEVICES"):
                self.run_failing(error)
        with self.assertRaises(tf.errors.InternalError):
            self.run_failing(tf.errors.InternalError(None, None, "other"))
