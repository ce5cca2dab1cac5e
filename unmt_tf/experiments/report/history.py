"""What a run folder records about its training."""

import json
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.errors import UserError
from data_prep.common.files import read_json
from data_prep.common.lines import stored_lines
from unmt_tf.config.schema import Config
from unmt_tf.storage import runs

Curve = dict[int, float]  # by step
SAMPLES = 3  # of each direction
_SHOWN_VALIDATIONS = 6  # for a sample


@dataclass(frozen=True)
class SampleTranslation:
    source: str
    outputs: dict[int, str]  # by step
    reference: str  # empty without a dev set


@dataclass(frozen=True)
class History:
    path: Path
    config: Config
    curves: dict[str, Curve]
    samples: dict[str, list[SampleTranslation]]  # by direction
    faults: dict[int, list[str]]  # by step
    result: str  # what the finished run printed
    scores: dict[str, Any]  # on its test set, by direction


def read_history(run: Path) -> History:
    if not (run / runs.RECORD).is_file():
        raise UserError(f"{run} is not a run folder: check the path")
    config = runs.read_config(run)
    curves = _read_curves([run / runs.METRICS, run / runs.SPEED])
    validations = {
        step: run / runs.VALIDATION / f"{kind}-{step}"
        for kind, start in (("spot", "spot_round_trip"), ("step", "round_trip"))
        for name, curve in curves.items()
        if name.startswith(start)
        for step in curve
    }
    steps = sorted(validations)
    has_references = any("dev_bleu" in name for name in curves)
    texts = [_lines(run / runs.VALIDATION / f"source.{label}") for label in config.languages]
    shown_steps = {*steps[:: len(steps) // _SHOWN_VALIDATIONS + 1], *steps[-1:]}

    samples = {}
    for direction in BOTH_DIRECTIONS:
        name = direction.name(config.languages)
        sources = texts[direction.source]
        shown: dict[int, list[str]] = {}
        for step in steps:
            outputs = _lines(validations[step] / f"{name}.txt")
            if outputs and step in shown_steps:
                shown[step] = outputs[:SAMPLES]
            for measure, value in _diagnostics(sources, outputs).items():
                curves[f"{measure}/{name}"][step] = value
        samples[name] = _samples(sources, shown, texts[direction.target] if has_references else [])

    faults = {}
    for step, folder in validations.items():
        if found := _json(folder / "faults.json"):
            faults[step] = found
    result = (_json(run / runs.RESULT) or {}).get("text", "")
    return History(run, config, dict(curves), samples, faults, result, runs.stored_scores(run))


def _samples(
    sources: list[str], outputs_by_step: dict[int, list[str]], references: list[str]
) -> list[SampleTranslation]:
    samples = []
    for index in range(min(map(len, outputs_by_step.values()), default=0)):
        source, reference = ("".join(lines[index : index + 1]) for lines in (sources, references))
        outputs = {step: lines[index] for step, lines in outputs_by_step.items()}
        samples.append(SampleTranslation(source, outputs, reference))
    return samples


def _json(path: Path) -> Any:
    return read_json(path) if path.exists() else None


def _lines(path: Path) -> list[str]:
    return list(stored_lines(path)) if path.exists() else []


def _read_curves(paths: list[Path]) -> defaultdict[str, Curve]:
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
    bags = [
        (Counter(source.lower().split()), Counter(output.lower().split()))
        for source, output in zip(sources, outputs, strict=False)
        if source and output
    ]
    if not bags:
        return {}
    return {
        "copied": statistics.fmean((read & wrote).total() / wrote.total() for read, wrote in bags),
        "length": statistics.fmean(wrote.total() / read.total() for read, wrote in bags),
    }
