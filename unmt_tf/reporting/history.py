"""What a run folder records about its training."""

import json
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_prep.errors import UserError
from data_prep.files import read_json
from data_prep.text.lines import stored_lines
from unmt_tf.config.compose import from_flat
from unmt_tf.config.schema import Config
from unmt_tf.runs import folder

Curve = dict[int, float]  # by step
SAMPLES = 3  # of each direction
_MOMENTS = 6  # validations shown for a sample


@dataclass(frozen=True)
class Sample:
    source: str
    outputs: dict[int, str]  # by step


@dataclass(frozen=True)
class History:
    path: Path
    config: Config
    curves: dict[str, Curve]
    samples: dict[str, list[Sample]]  # by direction
    faults: dict[int, list[str]]  # by step
    result: str  # what the finished run printed


def read_history(run: Path) -> History:
    if not (run / folder.RECORD).is_file():
        raise UserError(f"{run} is not a run folder: check the path")
    config = from_flat(read_json(run / folder.RECORD, folder.FORMAT)["config"])
    curves = _curves([run / folder.METRICS, run / folder.SPEED])
    steps = sorted(
        {s for name, own in curves.items() if name.startswith("round_trip") for s in own}
    )
    moments = {step: run / folder.VALIDATION / f"step-{step}" for step in steps}
    shown, samples = {*steps[:: len(steps) // _MOMENTS + 1], *steps[-1:]}, {}
    for origin, target in (config.languages, config.languages[::-1]):
        direction = f"{origin}-{target}"
        sources = _lines(run / folder.VALIDATION / f"source.{origin}")
        kept: dict[int, list[str]] = {}
        for step, place in moments.items():
            outputs = _lines(place / f"{direction}.txt")
            kept |= {step: outputs[:SAMPLES]} if step in shown and outputs else {}
            for name, value in _diagnostics(sources, outputs).items():
                curves[f"{name}/{direction}"][step] = value
        samples[direction] = [
            Sample(
                "".join(sources[line : line + 1]), {step: own[line] for step, own in kept.items()}
            )
            for line in range(min(map(len, kept.values()), default=0))
        ]
    faults = {step: _json(place / "faults.json") for step, place in moments.items()}
    result = (_json(run / folder.RESULT) or {}).get("text", "")
    return History(
        run, config, dict(curves), samples, {s: f for s, f in faults.items() if f}, result
    )


def _json(path: Path) -> Any:
    return read_json(path) if path.exists() else None


def _lines(path: Path) -> list[str]:
    return list(stored_lines(path)) if path.exists() else []


def _curves(paths: list[Path]) -> defaultdict[str, Curve]:
    curves = defaultdict[str, Curve](dict)
    for path in filter(Path.exists, paths):
        for line in path.read_bytes().split(b"\n")[:-1]:  # A live run may be amid the last.
            try:
                figures = json.loads(line)
            except ValueError as error:
                raise UserError(f"{path} is damaged: {error}") from error
            for name in figures.keys() - {"step"}:
                curves[name][figures["step"]] = figures[name]
    return curves


def _diagnostics(sources: list[str], outputs: list[str]) -> dict[str, float]:
    pairs = [
        (Counter(source.lower().split()), Counter(output.lower().split()))
        for source, output in zip(sources, outputs, strict=False)
        if source and output
    ]
    if not pairs:
        return {}
    return {
        "copied": statistics.fmean((x & y).total() / y.total() for x, y in pairs),
        "length": statistics.fmean(y.total() / x.total() for x, y in pairs),
    }
