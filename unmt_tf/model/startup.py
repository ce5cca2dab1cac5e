"""Starts TensorFlow. That takes seconds, so commands check their arguments first."""

import contextlib
import logging
import os
import re
import sys
from collections.abc import Iterator

from data_prep.common.cores import usable_cores
from unmt_tf.model.compile_cache import enable_compile_cache

_NEWEST_GPUS = 9  # the compute capability up to which TensorFlow 2.22's wheel has kernels
log = logging.getLogger(__name__)


@contextlib.contextmanager
def _without_stderr() -> Iterator[None]:
    """Discards all that is written to the stderr descriptor, by native code too."""
    kept = os.dup(2)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def start_tensorflow() -> None:
    """Configures and imports TensorFlow. Its own log is hidden unless TF_CPP_MIN_LOG_LEVEL=0."""
    # A memory pool reuses a step's buffers. With plain malloc, each step would fault them in again.
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    os.environ.setdefault("TF_CPU_BFC_MEM_LIMIT_IN_MB", str(2**24))  # The default is 64 GB.
    # Otherwise the first process takes a GPU's whole memory, and no command can run beside it.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    _limit_threads_to_quota()
    enable_compile_cache()
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "3":
        with _without_stderr():  # Some lines come before TensorFlow reads that variable.
            import tensorflow as tf

            tf.get_logger().setLevel(logging.ERROR)
            tf.config.list_physical_devices()
    import tensorflow as tf

    tf.config.experimental.enable_tensor_float_32_execution(False)  # Keeps float32 exact on GPUs.
    _warn_of_new_gpus()


def _limit_threads_to_quota() -> None:
    """Keeps TensorFlow from starting a thread for each of the host's cores in a small container.

    TensorFlow respects the CPU affinity, but not a cgroup's CPU quota.
    """
    cores = usable_cores()
    if hasattr(os, "sched_getaffinity") and cores < len(os.sched_getaffinity(0)):
        os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(cores))


def _warn_of_new_gpus() -> None:
    """Warns of a GPU that is too new for this TensorFlow, whose own warning is hidden."""
    import tensorflow as tf

    built = tf.sysconfig.get_build_info().get("cuda_compute_capabilities", [])
    newest = max((int(re.sub(r"\D", "", name)) // 10 for name in built), default=_NEWEST_GPUS)
    for gpu in tf.config.get_visible_devices("GPU"):
        details = tf.config.experimental.get_device_details(gpu)
        if details.get("compute_capability", (0,))[0] > newest:
            log.warning(
                "this TensorFlow may have no kernels for the %s, and then takes half an hour to "
                "start, or fails: use a build for that GPU, or set CUDA_VISIBLE_DEVICES=''",
                details.get("device_name", "GPU"),
            )
            return


def is_out_of_memory(error: BaseException) -> bool:
    """Returns whether `error` means that main memory or a GPU's memory ran out.

    A GPU that is full from the start raises other errors than one that fills up later.
    """
    if isinstance(error, MemoryError):
        return True
    if (tf := sys.modules.get("tensorflow")) is None:
        return False
    if isinstance(error, tf.errors.ResourceExhaustedError):
        return True
    signs = ("out of memory", "out_of_memory", "dst tensor is not initialized")
    is_from_a_device = isinstance(error, tf.errors.OpError | RuntimeError)
    return is_from_a_device and any(sign in str(error).lower() for sign in signs)
