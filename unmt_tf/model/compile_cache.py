"""Stores the code that XLA compiles for a CPU, so that a later run of the same shape starts fast.

The files are machine code. They are therefore kept in a folder that only this user can write to,
and never in `data.cache` or in a run folder, which people share.

TensorFlow reads and writes the files itself, and fails the step if one is damaged. So each file
gets a checksum beside it, and a file that does not match is deleted before it can be read.
"""

import contextlib
import importlib.metadata
import os
import shutil
from pathlib import Path

from data_prep.common.files import sha256
from data_prep.common.options import DataOptions
from data_prep.stages.cache import short_hash
from unmt_tf.model.processor import instructions

FOLDER_VARIABLE = "UNMT_TF_COMPILE_CACHE"  # An empty value switches the cache off.
# More files take more disk and save more compilations. A run adds three for each length bucket,
# of a few megabytes each.
KEPT_FILES = 100
_MIN_FREE_BYTES = 2**30  # TensorFlow fails the step if it cannot write a file.
_WRITABLE_BY_OTHERS = 0o022
_CODE_FILES = "xla-*.pb"


def enable_compile_cache() -> None:
    """Tells TensorFlow to use the cache. Call it before the import, which reads the flags once."""
    flags = os.environ.get("TF_XLA_FLAGS", "")
    folder = _configured_folder()
    if "tf_xla_persistent_cache" in flags or folder is None or not _prepare_folder(folder):
        return
    os.environ["TF_XLA_FLAGS"] = (
        f"{flags} {_folder_flag(folder)} --tf_xla_persistent_cache_prefix={_machine_prefix()} "
        "--tf_xla_persistent_cache_device_types=CPU"
    )


def remove_damaged_code() -> None:
    """Deletes the files whose checksum is wrong or missing, so that XLA compiles them again."""
    for path in _files_in_use():
        try:
            is_intact = _checksum_file(path).read_bytes() == sha256(path).encode()
        except OSError:
            is_intact = False
        if not is_intact:
            _remove(path)


def record_checksums() -> None:
    """Writes the checksum of each file that has none yet. Call it after XLA has compiled."""
    for path in _files_in_use():
        with contextlib.suppress(OSError):  # A file without a checksum is only compiled again.
            if not _checksum_file(path).exists():
                _checksum_file(path).write_bytes(sha256(path).encode())


def _files_in_use() -> list[Path]:
    """Returns the cache's code files, or none if this process does not use the cache."""
    folder = _configured_folder()
    if folder is None or _folder_flag(folder) not in os.environ.get("TF_XLA_FLAGS", ""):
        return []
    return list(folder.glob(_CODE_FILES))


def _checksum_file(path: Path) -> Path:
    return path.with_suffix(".sha256")


def _remove(path: Path) -> None:
    """Deletes a code file and its checksum. Another process may be doing the same."""
    path.unlink(missing_ok=True)
    _checksum_file(path).unlink(missing_ok=True)


def _configured_folder() -> Path | None:
    """Returns the cache's folder, or None if the cache is off or the CPU's kind is unknown."""
    name = os.environ.get(FOLDER_VARIABLE, DataOptions().cache_folder / "compiled")
    return Path(os.path.expanduser(name)).absolute() if name and instructions() else None


def _folder_flag(folder: Path) -> str:
    escaped = str(folder).replace("\\", "\\\\").replace('"', '\\"')
    return f'--tf_xla_persistent_cache_directory="{escaped}"'


def _prepare_folder(folder: Path) -> bool:
    """Creates the folder and deletes its oldest files. Returns whether it is safe to use."""
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if status.st_uid != os.getuid() or status.st_mode & _WRITABLE_BY_OTHERS:
            return False
        newest_first = sorted(folder.glob(_CODE_FILES), key=os.path.getmtime, reverse=True)
        for path in newest_first[KEPT_FILES:]:
            _remove(path)
    except OSError:  # Compiling again only costs time.
        return False
    return os.access(folder, os.W_OK) and shutil.disk_usage(folder).free > _MIN_FREE_BYTES


def _machine_prefix() -> str:
    """Returns a file name prefix that stands for this machine and its settings.

    TensorFlow's own key covers only the computation. The machine code also depends on the version,
    the CPU's instructions and the number of threads.
    """
    settings = [os.environ.get(name) for name in ("XLA_FLAGS", "TF_NUM_INTRAOP_THREADS")]
    version, cores = importlib.metadata.version("tensorflow"), len(os.sched_getaffinity(0))
    return f"xla-{short_hash([version, instructions(), cores, settings])}"
