"""Measures how fast a CTranslate2 export starts, and compares `serve` with offline translation."""

import asyncio
import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.commands import ENVIRONMENT, TRAIN, measure
from benchmarks.figures import Figures
from data_prep.common.lines import stored_lines, write_lines
from unmt_tf.api import Translator

CLIENTS = 16
_ROUNDS, _SENTENCES, _SHORT_WORDS = 7, 1000, 8
_MEGABYTES = "{:.0f} MB"


class Load(NamedTuple):
    """The outcome of sending many requests."""

    seconds: list[float]  # the time that each request took
    errors: int


async def _client(port: int, bodies: Iterator[bytes], seconds: list[float]) -> int:
    """Sends bodies one after another, appends their times to `seconds`, and counts the errors.

    It writes HTTP by hand to use little CPU time, since it shares the cores with the server.
    """
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    head = b"POST /translate HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    errors = 0
    with contextlib.closing(writer):
        for body in bodies:
            start = time.perf_counter()
            writer.write(b"%bContent-Length: %d\r\n\r\n%b" % (head, len(body), body))
            answer = await reader.readuntil(b"\r\n\r\n")
            length = int(re.findall(rb"(?i)content-length: (\d+)", answer)[0])
            errors += not json.loads(await reader.readexactly(length)).get("translatedText")
            seconds.append(time.perf_counter() - start)
    return errors


def send(port: int, sentences: Sequence[str], source: str, target: str, clients: int) -> Load:
    """Sends each sentence in a request of its own, from `clients` concurrent connections."""
    requests = ({"q": sentence, "source": source, "target": target} for sentence in sentences)
    bodies = iter([json.dumps(request).encode() for request in requests])
    seconds: list[float] = []

    async def run() -> list[int]:
        return await asyncio.gather(*(_client(port, bodies, seconds) for _ in range(clients)))

    errors = sum(asyncio.run(run()))
    return Load(seconds, errors)


def read_port(messages: Iterable[str]) -> int:
    """Reads the stderr lines of `serve` up to the one with its address, and returns the port."""
    for line in messages:
        if found := re.match(r"Serving .*:(\d+)/$", line):
            return int(found[1])
    raise RuntimeError("the server stopped before it was ready")


@contextlib.contextmanager
def _server(export: Path) -> Iterator[tuple[int, int]]:
    """Runs `serve` on the export within the block, and yields its port and its process id."""
    command = [sys.executable, "-m", "unmt_tf.serve", "--model", str(export), "--port=0"]
    with subprocess.Popen(command, env=ENVIRONMENT, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            yield read_port(process.stderr), process.pid
        finally:
            process.terminate()


def _resident_megabytes(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) * 1024 / 1e6


def _cpu_seconds(pid: int) -> float:
    """Returns the CPU time that the process `pid` and this process have used together."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK") + time.process_time()


def serving(figures: Figures, run: Path | None = None) -> None:
    """Exports and measures a run that has a test set. By default it trains a short demo run."""
    with tempfile.TemporaryDirectory() as folder:
        if run is None:
            run = Path(folder, "run")
            measure(folder, *TRAIN, "--set=train.steps=300", "--run", run)
        export = Path(folder, "export")
        flags = ["--format=ctranslate2", "--model", run.resolve(), "--output", export]
        measure(folder, "-m", "unmt_tf.export", *flags)
        source, target = json.loads((export / "export.json").read_text("utf-8"))["languages"]
        sentences = list(filter(None, stored_lines(run / f"test.{source}")))[:_SENTENCES]
        _measure_start(figures, export, sentences[0], target)
        _measure_requests(figures, export, sentences)


def _measure_start(figures: Figures, export: Path, sentence: str, target: str) -> None:
    write_lines(export.with_name("sentence"), [sentence])
    flags = ["--model", export, "--to", target, "--input=sentence"]
    rounds = [measure(str(export.parent), "-m", "unmt_tf.translate", *flags) for _ in range(5)]
    seconds, gigabytes, _ = np.transpose(rounds)
    figures.add("export.seconds", "An export, to its first sentence", seconds, "{:.2f} s")
    figures.add("export.mb", "  its memory", gigabytes * 1000, _MEGABYTES)


def _measure_requests(figures: Figures, export: Path, sentences: list[str]) -> None:
    translator = Translator.load(export)
    source, target = translator.languages
    translator.translate(sentences[:1], target)
    offline, served, cpu_ratios, memory, errors = [], [], [], [], 0
    with _server(export) as (port, pid):
        for _ in range(_ROUNDS):
            start, cpu_start = time.perf_counter(), _cpu_seconds(pid)
            translator.translate(sentences, target)
            middle, cpu_middle = time.perf_counter(), _cpu_seconds(pid)
            errors += send(port, sentences, source, target, CLIENTS).errors
            offline.append(len(sentences) / (middle - start))
            served.append(len(sentences) / (time.perf_counter() - middle))
            cpu_ratios.append((cpu_middle - cpu_start) / (_cpu_seconds(pid) - cpu_middle))
            memory.append(_resident_megabytes(pid))
        short = [" ".join(sentence.split()[:_SHORT_WORDS]) for sentence in sentences[:200]]
        alone = send(port, short, source, target, clients=1)
    figures.add("serve.offline", "Sentences a second, offline", offline, "{:.0f}")
    figures.add("serve.served", f"  served to {CLIENTS} clients", served, "{:.0f}")
    figures.add("serve.share", "  their ratio", np.divide(served, offline), "{:.0%}")
    figures.add("serve.cpu_share", "  by CPU time, the clients' included", cpu_ratios, "{:.0%}")
    figures.add("serve.errors", "  errors", errors + alone.errors, "{:.0f}")
    figures.add("serve.first_mb", "  the server's memory after one round", memory[0], _MEGABYTES)
    figures.add("serve.last_mb", f"  and after {_ROUNDS}", memory[-1], _MEGABYTES)
    milliseconds = np.multiply(alone.seconds, 1000)
    figures.add("serve.alone_ms", "One short sentence alone", milliseconds, "{:.1f} ms")
