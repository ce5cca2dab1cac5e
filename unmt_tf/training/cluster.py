"""The devices and processes that a run trains on.

A run has one process, or the several workers that TF_CONFIG lists. One of them, the chief,
validates and writes the run folder.
"""

import contextlib
import logging
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf

from data_prep.common.errors import UserError
from unmt_tf.model.processor import has_bfloat16
from unmt_tf.model.startup import is_out_of_memory
from unmt_tf.training.interfaces import require_closed_to_internet
from unmt_tf.training.tf_config import Workers, read_workers

_FIRST_GPUS_WITH_BFLOAT16 = 8  # compute capability
# TensorFlow raises one of these when another worker has stopped.
_LOST_WORKER_ERRORS = (
    tf.errors.UnavailableError,
    tf.errors.AbortedError,
    tf.errors.CancelledError,
    tf.errors.FailedPreconditionError,
    tf.errors.DeadlineExceededError,
)
log = logging.getLogger(__name__)


def local_devices() -> list[str]:
    """Returns the names of all visible GPUs, or else the CPU's. Warns of a GPU that is unusable."""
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
    """Resolves `train.precision`: "auto" is bfloat16 if the devices have instructions for it."""
    if asked != "auto":
        return asked
    if gpus := tf.config.get_visible_devices("GPU"):
        details = map(tf.config.experimental.get_device_details, gpus)
        oldest = min(gpu.get("compute_capability", (0,))[0] for gpu in details)
        is_fast = oldest >= _FIRST_GPUS_WITH_BFLOAT16
    else:
        is_fast = has_bfloat16()
    return "bfloat16" if is_fast else "float32"


class Cluster:
    """This process's view of all the processes of a run.

    Attributes:
        strategy: The distribution strategy that spans all their devices.
        workers: The number of processes.
        rank: This process's number, from 0.
        is_chief: Whether this is the process that writes the run folder.
    """

    def __init__(self) -> None:
        """Connects the workers and logs where training runs. Call it before any TensorFlow op."""
        workers = read_workers()
        self.workers, self.rank = max(1, len(workers.addresses)), workers.rank
        devices = local_devices()
        if self.workers == 1:
            log.info("Training on %s", _describe_devices(devices))
            self.strategy, self.is_chief = tf.distribute.MirroredStrategy(devices), True
        else:
            self.strategy = _connect_workers(workers, devices)
            self.is_chief = self.strategy.extended.should_checkpoint

    def gather(self, value: int) -> list[int]:
        """Waits for all processes, and returns the `value` of each, once for each device."""
        if self.workers == 1:
            return [value]
        values = self.strategy.experimental_distribute_values_from_function(
            lambda _: tf.constant([value], tf.int64)
        )
        return self.strategy.gather(values, axis=0).numpy().tolist()

    def wait(self) -> None:
        """Returns once every process has reached this call."""
        self.gather(0)

    def require_same(self, value: int, what: str) -> None:
        """Refuses to go on unless all processes pass the same `value`, which `what` describes."""
        if len(set(self.gather(value))) > 1:
            raise UserError(
                f"the workers differ in their {what}: start them all with the same command, "
                "and put --run and data.cache on a file system that they share"
            )

    @contextlib.contextmanager
    def named_failures(self) -> Iterator[None]:
        """Turns TensorFlow's errors for a full memory and for a lost worker into `UserError`s."""
        try:
            yield
        except (tf.errors.OpError, MemoryError) as error:
            if is_out_of_memory(error):
                raise UserError(
                    "out of memory: raise train.accumulation, or lower "
                    "back_translation.batch_tokens, denoising.batch_tokens or model.width"
                ) from error
            if self.workers == 1 or not isinstance(error, _LOST_WORKER_ERRORS):
                raise
            raise UserError(
                "another worker has stopped: start them all again with the same command"
            ) from error


def _describe_devices(devices: list[str]) -> str:
    if not devices[0].startswith("GPU"):
        return "the CPU"
    return "1 GPU" if len(devices) == 1 else f"{len(devices)} GPUs"


def _connect_workers(workers: Workers, devices: list[str]) -> tf.distribute.Strategy:
    """Starts this worker's server, and returns the strategy once all the others have started."""
    port = workers.addresses[workers.rank].rpartition(":")[2]
    require_closed_to_internet(port)
    # Others on a private network can still connect, and a cloud may forward a public address.
    log.warning(
        "TensorFlow opens port %s on every network interface of this machine, and runs the code of "
        "anyone who connects: use a firewall that admits only the other workers",
        port,
    )
    log.info(
        "Training on %s as worker %d; waiting until all %d workers have started",
        _describe_devices(devices),
        workers.rank,
        len(workers.addresses),
    )
    # Unless it is asked for NCCL, TensorFlow sends gradients between GPUs through the slower gRPC.
    kinds = tf.distribute.experimental.CommunicationImplementation
    kind = kinds.NCCL if devices[0].startswith("GPU") else kinds.AUTO
    return tf.distribute.MultiWorkerMirroredStrategy(
        tf.distribute.cluster_resolver.TFConfigClusterResolver(),
        tf.distribute.experimental.CommunicationOptions(implementation=kind),
    )
