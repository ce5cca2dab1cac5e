"""Calls a function in a new Python process, so that all that it leaves in memory is freed.

TensorFlow never evicts what XLA has compiled. Each training run leaves a thousand or more memory
mappings, and a process crashes at Linux's limit of about 65,000. Training therefore runs in a
child, whose log records, printed text and exceptions are passed on to the caller.

The child is started with `subprocess`, since `multiprocessing` would run the caller's script again.
"""

import contextlib
import io
import linecache
import logging
import logging.handlers
import marshal
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
import types
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection, Pipe
from typing import Any, NamedTuple, TypeVar

import cloudpickle

from data_prep.common.cores import thread_settings
from data_prep.common.errors import UserError
from data_prep.common.garbage import collect_garbage_rarely

ResultT = TypeVar("ResultT")

_STREAMS = ("stdout", "stderr")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
# The arguments are the connection's file descriptor and the caller's module search path.
_CHILD_PROGRAM = (
    f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(int(sys.argv[1]))"
)
# A terminal sends Ctrl-C to both processes, and the caller passes its own on. Interrupts that are
# closer together than this many seconds count as one.
_SAME_INTERRUPT_SECONDS = 1.0


class _Call(NamedTuple):
    """The one message from the caller to the child."""

    function: Callable[[], object]
    log_levels: dict[str, int]  # by logger name; "" is the root logger
    terminals: list[str]  # the caller's streams that are terminals
    notebook_cells: dict[str, Any]  # the `linecache` entries of source code that has no file


class _Printed(NamedTuple):
    stream: str
    text: str


class _Outcome(NamedTuple):
    """The child's last message: what the function returned, or the exception that it raised."""

    result: object = None
    error: BaseException | None = None


def call_in_child_process(function: Callable[[], ResultT]) -> ResultT:
    """Returns `function()`, called in a new process, or raises the exception that it raised.

    Ctrl-C and SIGTERM are passed on to the child, and the call waits for the child to stop. If the
    caller is killed, the child gets SIGTERM.
    """
    terminals = [name for name in _STREAMS if getattr(sys, name) and getattr(sys, name).isatty()]
    call = pickle_with_code(_Call(function, _log_levels(), terminals, _notebook_cells()))
    ours, theirs = Pipe()
    with theirs:
        command = [sys.executable, "-c", _CHILD_PROGRAM, str(theirs.fileno()), *map(str, sys.path)]
        environment = os.environ | thread_settings()
        child = subprocess.Popen(command, pass_fds=[theirs.fileno()], env=environment)
    with _forwarded_signals(child) as received:
        try:
            outcome = _relay_messages(ours, call)
        finally:
            ours.close()
            child.wait()
    if outcome is not None and outcome.error is not None:
        raise outcome.error
    if received:
        raise KeyboardInterrupt if received[0] == signal.SIGINT else SystemExit(128 + received[0])
    if outcome is None:
        raise UserError(_describe_exit(child.returncode))
    return outcome.result  # type: ignore[return-value]


def pickle_with_code(value: object) -> bytes:
    """Pickles `value` for the child, including functions and classes of a script or a notebook."""
    buffer = io.BytesIO()
    _Pickler(buffer).dump(value)
    return buffer.getvalue()


class _Pickler(cloudpickle.Pickler):
    """Keeps the file names of functions, which tracebacks and AutoGraph need to find the source."""

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, types.CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def _notebook_cells() -> dict[str, Any]:
    """Returns the cached source code that has no modification time, since it is not a file."""
    entries = dict(linecache.cache)  # Each is (size, time, lines, name), or (loader,) until read.
    return {name: entry for name, entry in entries.items() if entry[1:2] == (None,)}


def _log_levels() -> dict[str, int]:
    """Returns the level of every logger that has one set."""
    loggers = dict(logging.root.manager.loggerDict)
    # A logger of a library's own class must be created by that library, so it is left out.
    levels = {name: one.level for name, one in loggers.items() if type(one) is logging.Logger}
    return {"": logging.root.level} | {name: level for name, level in levels.items() if level}


@contextlib.contextmanager
def _forwarded_signals(child: subprocess.Popen[bytes]) -> Iterator[list[int]]:
    """Sends Ctrl-C and SIGTERM on to `child`, and yields the list of those that arrive."""
    received: list[int] = []

    def forward(number: int, frame: object) -> None:
        received.append(number)
        child.send_signal(number)

    earlier = {}
    if threading.current_thread() is threading.main_thread():  # Only it may set handlers.
        earlier = {number: signal.signal(number, forward) for number in _STOP_SIGNALS}
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _relay_messages(connection: Connection, call: bytes) -> _Outcome | None:
    """Sends the call, and logs and prints for the child. Returns None if the child dies."""
    with contextlib.suppress(ConnectionError):
        connection.send_bytes(call)
    while True:
        try:
            message = connection.recv()
        except (EOFError, OSError):
            return None
        if isinstance(message, _Outcome):
            return message
        if isinstance(message, logging.LogRecord):
            logger = logging.getLogger(message.name)
            if logger.isEnabledFor(message.levelno):
                logger.handle(message)
        else:
            print(message.text, end="", file=getattr(sys, message.stream), flush=True)


def _describe_exit(status: int) -> str:
    """Explains why a child ended without an outcome. A negative status is a signal."""
    cause = f"was stopped by signal {-status}" if status < 0 else f"exited with status {status}"
    if status == -signal.SIGKILL:
        cause = "was killed, most likely because memory ran out"
    return f"the training process {cause}: the same call resumes from the last checkpoint"


class _Sender:
    """The child's end of the connection, which any thread may write to."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._lock = connection, threading.RLock()

    def put_nowait(self, message: object) -> None:
        """Sends a message, or drops it if the caller is gone. `QueueHandler` needs this name."""
        with self._lock, contextlib.suppress(ConnectionError):
            self._connection.send_bytes(pickle_with_code(message))


class _ForwardedStream(io.TextIOBase):
    """Replaces the child's stdout or stderr, so that a notebook shows the text in its cell."""

    encoding = "utf-8"

    def __init__(self, name: str, is_terminal: bool, sender: _Sender) -> None:
        self._name, self._is_terminal, self._sender = name, is_terminal, sender
        self._descriptor = getattr(sys, name).fileno()

    def write(self, text: str) -> int:
        self._sender.put_nowait(_Printed(self._name, text))
        return len(text)

    def isatty(self) -> bool:
        return self._is_terminal

    def fileno(self) -> int:
        """Returns the real stream's descriptor, from which progress bars read their width."""
        return self._descriptor


def serve(descriptor: int) -> None:
    """Runs in the child: receives one call through that connection, and sends its outcome."""
    collect_garbage_rarely()
    os.set_inheritable(descriptor, False)  # The caller must see the connection close if we die.
    connection = Connection(descriptor)
    sender = _Sender(connection)
    try:
        signal.signal(signal.SIGINT, _interrupt_handler())
        call: _Call = connection.recv()
        threading.Thread(target=_stop_with_caller, args=[connection], daemon=True).start()
        linecache.cache.update(call.notebook_cells)
        for name in _STREAMS:
            setattr(sys, name, _ForwardedStream(name, name in call.terminals, sender))
        for name, level in call.log_levels.items():
            logging.getLogger(name).setLevel(level)
        logging.root.addHandler(logging.handlers.QueueHandler(sender))  # type: ignore[arg-type]
        outcome = _Outcome(result=call.function())
    except BaseException as error:
        outcome = _Outcome(error=_portable(error))
    for number in _STOP_SIGNALS:  # The process is ending anyway, and should do so cleanly.
        signal.signal(number, signal.SIG_IGN)
    sender.put_nowait(outcome)


def _interrupt_handler() -> Callable[[int, object], None]:
    """Returns a SIGINT handler that raises KeyboardInterrupt once for each press of Ctrl-C."""
    last = -_SAME_INTERRUPT_SECONDS

    def interrupt(number: int, frame: object) -> None:
        nonlocal last
        if time.monotonic() - last >= _SAME_INTERRUPT_SECONDS:
            last = time.monotonic()
            raise KeyboardInterrupt

    return interrupt


def _stop_with_caller(connection: Connection) -> None:
    """Waits until the caller closes the connection or dies, and then asks this process to stop."""
    connection.poll(None)
    os.kill(os.getpid(), signal.SIGTERM)


def _portable(error: BaseException) -> BaseException:
    """Returns `error` in a form that can be pickled, with the traceback of a bug as a note."""
    trace = "".join(traceback.format_exception(error))
    try:
        error = pickle.loads(pickle_with_code(error))
    except Exception:  # It holds an object that cannot be pickled, such as a graph's operation.
        error = RuntimeError(f"{type(error).__name__}: {error}")
    if isinstance(error, Exception) and not isinstance(error, UserError):
        error.add_note(f"In the training process:\n{trace}")
    return error
