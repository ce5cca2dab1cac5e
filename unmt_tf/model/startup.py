"""Starting TensorFlow. It takes seconds, so commands check all that they were given first."""

import contextlib
import logging
import os
from collections.abc import Iterator


@contextlib.contextmanager
def _without_stderr() -> Iterator[None]:
    kept = os.dup(2)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def start_tensorflow() -> None:
    """Imports TensorFlow without its start-up log. TF_CPP_MIN_LOG_LEVEL=0 brings that back."""
    # A pool keeps a step's buffers. With plain malloc, every step faults all their pages in again.
    os.environ.setdefault("TF_CPU_ALLOCATOR_USE_BFC", "true")
    os.environ.setdefault("TF_CPU_BFC_MEM_LIMIT_IN_MB", str(2**24))  # or it would stop at 64 GB
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "3":
        with _without_stderr():  # Some lines come before TensorFlow reads that variable.
            import tensorflow as tf

            tf.get_logger().setLevel(logging.ERROR)
            tf.config.list_physical_devices()
    import tensorflow as tf

    tf.config.experimental.enable_tensor_float_32_execution(False)  # Keeps float32 exact on GPUs.
