"""The processes of a run: one, or the several that TF_CONFIG lists. Only the chief writes."""

import contextlib
import json
import logging
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf

from data_prep.common.errors import UserError
from unmt_tf.model.processor import has_bfloat16
from unmt_tf.model.startup import is_out_of_memory

log = logging.getLogger(__name__)


def local_devices() -> list[str]:
    """All visible GPUs, or else the CPU. A GPU that TensorFlow cannot use gets a warning."""
    gpus = tf.config.get_visible_devices("GPU")
    if not gpus and (shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists()):
        log.warning(
            "this machine has an NVIDIA driver, but TensorFlow can use no GPU: "
            "check CUDA_VISIBLE_DEVICES, and run %s -m pip install 'tensorflow[and-cuda]==%s'",
            sys.executable,
            tf.__version__,
        )
    return [f"GPU:{index}" for index in range(len(gpus))] or ["CPU:0"]


def choose_precision(asked: str) -> str:
    """`auto` is bfloat16 on devices that have instructions for it."""
    if asked != "auto":
        return asked
    if gpus := tf.config.get_visible_devices("GPU"):
        details = map(tf.config.experimental.get_device_details, gpus)
        is_fast = all(gpu.get("compute_capability", (0,))[0] >= 8 for gpu in details)
    else:
        is_fast = has_bfloat16()
    return "bfloat16" if is_fast else "float32"


_LOST = (
    tf.errors.UnavailableError,
    tf.errors.AbortedError,
    tf.errors.CancelledError,
    tf.errors.FailedPreconditionError,
    tf.errors.DeadlineExceededError,
)


class Cluster:
    def __init__(self) -> None:
        """Must precede every other use of TensorFlow. Says where training will run."""
        resolver, self.workers, self.rank = _read_tf_config()
        devices = local_devices()
        place = f"Training on {', '.join(devices)}"
        if self.workers == 1:
            log.info("%s under MirroredStrategy", place)
            self.strategy, self.is_chief = tf.distribute.MirroredStrategy(devices), True
        else:
            role = "{} {}".format(*_task(resolver))
            waiting = f"waiting until all {self.workers} workers are up"
            log.info("%s under MultiWorkerMirroredStrategy as %s; %s", place, role, waiting)
            options = _communication(devices)
            self.strategy = tf.distribute.MultiWorkerMirroredStrategy(resolver, options)
            self.is_chief = self.strategy.extended.should_checkpoint

    def gather(self, value: int) -> list[int]:
        """The value of every process, once for each of its devices. It waits for them all."""
        if self.workers == 1:
            return [value]
        values = self.strategy.experimental_distribute_values_from_function(
            lambda _: tf.constant([value], tf.int64)
        )
        return self.strategy.gather(values, axis=0).numpy().tolist()

    def wait(self) -> None:
        self.gather(0)

    def require_same(self, value: int, what: str) -> None:
        if len(set(self.gather(value))) > 1:
            raise UserError(
                f"the workers differ in their {what}: give all the same command, "
                "with --run and data.cache on a file system that they share"
            )

    @contextlib.contextmanager
    def named_failures(self) -> Iterator[None]:
        try:
            yield
        except (tf.errors.OpError, MemoryError) as error:
            if is_out_of_memory(error):
                raise UserError(
                    "out of memory: raise train.accumulation, or lower "
                    "back_translation.batch_tokens, denoising.batch_tokens or model.width"
                ) from error
            if self.workers == 1 or not isinstance(error, _LOST):
                raise
            raise UserError(
                "another worker has stopped: start them all again with the same command"
            ) from error


def _communication(devices: list[str]) -> tf.distribute.experimental.CommunicationOptions:
    """Unless asked for NCCL, TensorFlow sends gradients between machines through gRPC."""
    kinds = tf.distribute.experimental.CommunicationImplementation
    kind = kinds.NCCL if devices[0].startswith("GPU") else kinds.AUTO
    return tf.distribute.experimental.CommunicationOptions(implementation=kind)


def _task(resolver: tf.distribute.cluster_resolver.ClusterResolver) -> tuple[str, int]:
    return resolver.task_type, resolver.task_id


def _read_tf_config() -> tuple[tf.distribute.cluster_resolver.ClusterResolver, int, int]:
    """Also the number of processes, and this one's place among them."""
    resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver()
    if not os.environ.get("TF_CONFIG"):
        return resolver, 1, 0
    try:
        if not isinstance(json.loads(os.environ["TF_CONFIG"]), dict):
            raise TypeError
        jobs = resolver.cluster_spec().as_dict()
        tasks = [(job, index) for job, addresses in jobs.items() for index in range(len(addresses))]
        is_valid = not jobs or (jobs.keys() <= {"chief", "worker"} and _task(resolver) in tasks)
    except (ValueError, TypeError, AttributeError):
        is_valid = False
    if not is_valid:
        raise UserError(
            'TF_CONFIG must read {"cluster": {"worker": ["HOST:PORT", ...]}, '
            '"task": {"type": "worker", "index": N}}, with N counted from 0'
        )
    if not tasks:
        return resolver, 1, 0
    return resolver, len(tasks), sorted(tasks).index(_task(resolver))
