"""Runs a command from the shell.

Results go to stdout, and progress and warnings to stderr. A user's mistake gets one line that
starts with "error:", and no traceback.
"""

import logging
import os
import signal
import sys
import textwrap
from collections.abc import Callable

from absl import flags
from tqdm import tqdm

import unmt_tf
from data_prep.common.errors import UserError
from data_prep.common.garbage import collect_garbage_rarely
from unmt_tf.model.startup import is_out_of_memory

VERSION = f"unmt_tf {unmt_tf.__version__}"
_OUT_OF_MEMORY = (
    "out of memory: stop other programs, or lower --beam; if another program fills the GPU, "
    "CUDA_VISIBLE_DEVICES='' runs this one on the CPU"
)


class _StderrHandler(logging.Handler):
    """Prints log messages to stderr, above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        tqdm.write(prefix + record.getMessage(), file=sys.stderr)


def run_command(
    usage: str | None,
    define_flags: Callable[[flags.FlagValues], None],
    command: Callable[[flags.FlagValues], None],
) -> None:
    """Parses `sys.argv` and runs a command, or prints its help. It exits the process on failure.

    Args:
        usage: The text that `--help` prints above the flags.
        define_flags: Defines the command's flags. They go into a new registry, not absl's global
            one, so importing a command defines no flag.
        command: Does the work, given the parsed flags.
    """
    collect_garbage_rarely()
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    for package in ("data_prep", "unmt_tf"):
        logger = logging.getLogger(package)
        logger.handlers, logger.propagate = [_StderrHandler()], False
        logger.setLevel(logging.INFO)
    values = flags.FlagValues()
    define_flags(values)
    try:
        if {"-h", "--help"} & set(sys.argv):
            print(_help(usage, values))
        elif "--version" in sys.argv:
            print(VERSION)
        elif extra := values(sys.argv)[1:]:
            raise UserError(f"unexpected argument {extra[0]!r}: see --help")
        else:
            command(values)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except flags.Error as error:
        sys.exit(f"error: {str(error).rstrip('.')} (see --help)")
    except (UserError, OSError) as error:
        sys.exit(f"error: {' '.join(str(error).splitlines())}")
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        sys.exit(f"error: {_OUT_OF_MEMORY}")


def _help(usage: str | None, values: flags.FlagValues) -> str:
    """Returns the usage text, followed by each flag with its help."""
    entries = [
        textwrap.fill(f"  --{name:<18} {values[name].help}", 100, subsequent_indent=" " * 23)
        for name in values
    ]
    return "\n".join([(usage or "").strip(), "", *entries])
