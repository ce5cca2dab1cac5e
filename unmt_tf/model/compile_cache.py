"""Keeps what XLA compiles for a CPU, so that a later run of the same shape starts at once.

The files are machine code. So they lie in a folder that only this user can write, and never in
`data.cache` or a run, which people share.
"""

import importlib.metadata
import os
import shutil
from pathlib import Path

from data_prep.common.errors import UserError
from data_prep.common.options import DataOptions
from data_prep.stages.cache import short_hash
from unmt_tf.model.processor import instructions

FOLDER_VARIABLE = "UNMT_TF_COMPILE_CACHE"  # An empty one switches the cache off.
KEPT_FILES = 100  # A run adds three for each bucket, of a few megabytes each.
_FREE_BYTES = 2**30  # TensorFlow fails the step if it cannot write.
_WRITABLE_BY_OTHERS = 0o022
_SIGNS_OF_DAMAGE = ("Read less bytes than requested", "Serialized cache key does not match")


def enable_compile_cache() -> None:
    """Must precede the import of TensorFlow, which reads its flags once."""
    flags = os.environ.get("TF_XLA_FLAGS", "")
    if "tf_xla_persistent_cache" in flags or (folder := _usable_folder()) is None:
        return
    quoted = str(folder).replace("\\", "\\\\").replace('"', '\\"')
    os.environ["TF_XLA_FLAGS"] = (
        f'{flags} --tf_xla_persistent_cache_directory="{quoted}" '
        f"--tf_xla_persistent_cache_prefix={_machine()} "
        "--tf_xla_persistent_cache_device_types=CPU"
    )


def refuse_if_damaged(error: BaseException) -> None:
    """A power cut can leave a file short, and TensorFlow's error does not name it."""
    if any(sign in str(error) for sign in _SIGNS_OF_DAMAGE) and (folder := _folder()):
        raise UserError(f"compiled code in {folder} is damaged: delete that folder") from error


def _folder() -> Path | None:
    name = os.environ.get(FOLDER_VARIABLE, DataOptions().cache_folder / "compiled")
    return Path(os.path.expanduser(name)).absolute() if name and instructions() else None


def _usable_folder() -> Path | None:
    if (folder := _folder()) is None:
        return None
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if status.st_uid != os.getuid() or status.st_mode & _WRITABLE_BY_OTHERS:
            return None
        newest_first = sorted(folder.glob("xla-*.pb"), key=os.path.getmtime, reverse=True)
        for path in newest_first[KEPT_FILES:]:
            path.unlink()
    except OSError:  # Compiling again only costs time.
        return None
    has_room = os.access(folder, os.W_OK) and shutil.disk_usage(folder).free > _FREE_BYTES
    return folder if has_room else None


def _machine() -> str:
    """All that shapes the machine code, but is not in TensorFlow's own key: the computation."""
    settings = [os.environ.get(name) for name in ("XLA_FLAGS", "TF_NUM_INTRAOP_THREADS")]
    version, cores = importlib.metadata.version("tensorflow"), len(os.sched_getaffinity(0))
    return f"xla-{short_hash([version, instructions(), cores, settings])}"
