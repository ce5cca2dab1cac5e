"""Sets up TensorFlow and the caches for all tests."""

import os
import tempfile

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
# Each core has a test worker already, so further BLAS threads would only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")


import hypothesis
import tensorflow as tf

# Tests, and the commands that they start, leave the user's own caches alone. Public models are the
# exception, since they take long to download.
_user_caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
os.environ.setdefault("HF_HOME", os.path.join(_user_caches, "huggingface"))
_caches = tempfile.TemporaryDirectory()
os.environ["XDG_CACHE_HOME"] = _caches.name
os.environ.setdefault("UNMT_TF_COMPILE_CACHE", os.path.join(_caches.name, "compiled"))

# Splits the CPU into two devices, before the first op. Tests that name no device use the first.
tf.config.set_visible_devices([], "GPU")
tf.config.set_logical_device_configuration(
    tf.config.list_physical_devices("CPU")[0], [tf.config.LogicalDeviceConfiguration()] * 2
)
hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")
