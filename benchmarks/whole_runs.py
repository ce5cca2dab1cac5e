"""Measures preparation and the default run from the raw files, against an earlier revision.

Each command starts as a user's first does, with nothing prepared and nothing compiled.
"""

import contextlib
import json
import statistics
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.commands import ROOT, Usage, generated_lines, measure
from benchmarks.figures import TIMES, Figures
from benchmarks.throughput import System, handling_seconds
from data_prep.common.lines import stored_lines, write_lines
from data_prep.common.options import DataOptions

_SECONDS, _GIGABYTES = "{:.0f} s", "{:.2f} GB"
_SMALL_LANGUAGE_FACTOR, _BIG_LANGUAGE_FACTOR = 10, 100


@contextlib.contextmanager
def _checkout(revision: str) -> Iterator[Path]:
    """Yields a folder that holds the project's files at that git revision."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(
            ["git", "archive", revision], cwd=ROOT, capture_output=True, check=True
        )
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        yield Path(folder)


def _first_use(folder: str, code: Path, command: str, *flags: str) -> Usage:
    """Runs a command of the project in `code`, with a cache in `folder` that has only downloads."""
    downloads, cache = DataOptions().cache_folder / "downloads", Path(folder, "cache")
    downloads.mkdir(parents=True, exist_ok=True)
    cache.mkdir()
    (cache / "downloads").symlink_to(downloads)
    arguments = "-m", f"unmt_tf.{command}", *flags, f"--set=data.cache={cache}"
    return measure(folder, *arguments, PYTHONPATH=str(code), NUMBA_CACHE_DIR=str(cache / "numba"))


def _preparation(code: Path, flags: Sequence[str]) -> Usage:
    with tempfile.TemporaryDirectory() as folder:
        return _first_use(folder, code, "prepare", *flags)


def preparation(figures: Figures, revision: str, name: str, flags: Sequence[str]) -> None:
    """Compares the default preparation of the text that `flags` name with that at `revision`."""
    with _checkout(revision) as earlier:
        before, now = _preparation(earlier, flags), _preparation(ROOT, flags)
    key = f"preparation_{name}"
    figures.add(f"{key}.seconds", f"Preparing the {name} text", now.seconds, _SECONDS)
    figures.add(f"{key}.cpu_seconds", "  its CPU time", now.cpu_seconds, _SECONDS)
    figures.add(f"{key}.gb", "  its memory", now.gigabytes, _GIGABYTES)
    figures.add(
        f"{key}.ratio", f"  its time against {revision}", now.seconds / before.seconds, TIMES
    )
    figures.add(
        f"{key}.cpu_ratio", "  and its CPU time", now.cpu_seconds / before.cpu_seconds, TIMES
    )


def _demo_run(code: Path) -> tuple[Usage, float]:
    """Trains on the demo, and returns what that took and the final mean BLEU on the dev set."""
    with tempfile.TemporaryDirectory() as folder:
        usage = _first_use(folder, code, "train", "--run=run")
        records = list(map(json.loads, stored_lines(Path(folder, "run", "metrics.jsonl"))))
    scores = [[bleu for key, bleu in r.items() if key.startswith("dev_bleu/")] for r in records]
    return usage, statistics.fmean(list(filter(None, scores))[-1])


def demo(figures: Figures, revision: str) -> None:
    """Compares the whole default run on the demo with that at `revision`."""
    with _checkout(revision) as earlier:
        (before, earlier_bleu), (now, bleu) = _demo_run(earlier), _demo_run(ROOT)
    figures.add("demo.seconds", "The default run on the demo", now.seconds, _SECONDS)
    figures.add("demo.ratio", f"  against {revision}", now.seconds / before.seconds, TIMES)
    figures.add("demo.dev_bleu", "  its mean BLEU on the dev set", bleu)
    figures.add("demo.earlier_dev_bleu", f"  and that of {revision}", earlier_bleu)
    figures.add("demo.cores", "  the cores that it keeps busy", now.cpu_seconds / now.seconds)
    figures.add("demo.earlier_cores", f"  and {revision}", before.cpu_seconds / before.seconds)


def text_handling(
    figures: Figures, revision: str, runs: Sequence[Path], text: Path, to: str
) -> None:
    """Compares the time that `translate` spends outside the model with that at `revision`.

    `runs` are one that `revision` trained, and a new one, which also checks the meaning.
    """
    with _checkout(revision) as earlier:
        systems = [System(earlier, runs[0]), System(ROOT, runs[0]), System(ROOT, runs[1])]
        baseline, *seconds = handling_seconds(systems, list(stored_lines(text)), to)
    for name, times in zip(("earlier", "new"), seconds, strict=True):
        title = f"Handling a megabyte of text for the {name} model"
        figures.add(f"text_handling.{name}", title, times, "{:.1f} s")
        figures.add(f"text_handling.{name}_ratio", f"  against {revision}", times / baseline, TIMES)


def scale(figures: Figures, small: Path, big: Path) -> None:
    """Prepares ten times a small language's text and a hundred times its big relative's.

    The lines are invented from the real ones in the two files.
    """
    words = 0
    with tempfile.TemporaryDirectory() as folder:
        for label, path, factor in (
            ("small", small, _SMALL_LANGUAGE_FACTOR),
            ("big", big, _BIG_LANGUAGE_FACTOR),
        ):
            real = list(stored_lines(path))
            wanted = factor * sum(len(line.split()) for line in real)
            mean = statistics.fmean(len(line.split()) for line in generated_lines(real, 10_000))
            write_lines(Path(folder, label), generated_lines(real, round(wanted / mean)))
            words += wanted
        flags = "--pair=big-small", "--mono=big=big", "--mono=small=small"
        usage = _first_use(folder, ROOT, "prepare", *flags)
    figures.add("scale.seconds", f"Preparing {words:,} invented words", usage.seconds, _SECONDS)
    figures.add("scale.gb", "  its memory", usage.gigabytes, _GIGABYTES)
