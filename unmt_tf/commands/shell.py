"""Runs a command: results go to stdout, and all else to stderr, with no traceback for mistakes."""

import contextlib
import logging
import os
import signal
import sys
import textwrap
from collections.abc import Callable, Iterator

from absl import flags
from tqdm import tqdm

from data_prep.errors import UserError


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + record.getMessage(), file=sys.stderr)  # above any progress bar


def run_command(
    usage: str | None,
    define: Callable[[flags.FlagValues], None],
    command: Callable[[flags.FlagValues], None],
) -> None:
    """The flags live in a registry of their own, so importing a command defines none."""
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    for package in ("data_prep", "unmt_tf"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [_Messages()], False
        logger.setLevel(logging.INFO)
    values = flags.FlagValues()
    define(values)
    try:
        if {"-h", "--help"} & set(sys.argv):
            print(_help(usage, values))
        elif extra := values(sys.argv)[1:]:
            raise UserError(f"unexpected argument {extra[0]!r}: see --help")
        else:
            command(values)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except flags.Error as error:
        sys.exit(f"error: {str(error).rstrip('.')} (see --help)")
    except (UserError, OSError) as error:
        sys.exit(f"error: {' '.join(str(error).splitlines())}")


def _help(usage: str | None, values: flags.FlagValues) -> str:
    entries = [
        textwrap.fill(f"  --{name:<17}{values[name].help}", 100, subsequent_indent=" " * 21)
        for name in values
    ]
    return "\n".join([(usage or "").strip(), "", *entries])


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
