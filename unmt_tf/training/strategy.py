"""Where the step runs."""

import logging
import shutil

import tensorflow as tf

log = logging.getLogger(__name__)


def choose_strategy() -> tf.distribute.Strategy:
    """Mirrors the model on all visible GPUs, or else on the CPU, and says which."""
    devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
    names = [device.name.removeprefix("/device:") for device in devices]
    on_cpu = devices[0].device_type == "CPU"
    log.info("Training on %s under MirroredStrategy%s", ", ".join(names), on_cpu * " (no GPU)")
    if on_cpu and shutil.which("nvidia-smi"):
        log.warning(
            "this machine has an NVIDIA driver, but TensorFlow can use no GPU: "
            "check CUDA_VISIBLE_DEVICES, and pip install 'tensorflow[and-cuda]==%s'",
            tf.__version__,
        )
    return tf.distribute.MirroredStrategy(names)
