"""A table's cells: the mean and spread over seeds, and the difference from the baseline."""

import math
import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from scipy import special, stats

from unmt_tf.tables.grid import Line, Metric

Runs = Mapping[str, Mapping[str, Mapping[str, Any]]]  # scores by job and by direction
LEVEL, POWER = 0.05, 0.8


@dataclass(frozen=True)
class Difference:
    """From the baseline, over the seeds that both have. One seed gives only the mean."""

    mean: float
    p: float | None = None  # of the paired t-test, two-sided
    detectable: float | None = None  # what that test would find at LEVEL, with chance POWER


@dataclass(frozen=True)
class Cell:
    row: str
    pair: str
    direction: str
    metric: Metric
    by_seed: list[float | None]  # None has not run
    mean: float | None
    spread: float | None  # the sample's standard deviation
    difference: Difference | None
    published: float | None


def directions(pair: str) -> list[str]:
    return [pair, "-".join(pair.split("-")[::-1])]


def difference(gains: Sequence[float]) -> Difference | None:
    if len(gains) < 2 or not (spread := statistics.stdev(gains)):
        return Difference(gains[0]) if gains else None
    mean, error, t = (
        statistics.fmean(gains),
        spread / math.sqrt(len(gains)),
        stats.t(len(gains) - 1),
    )
    # A gain is found when (Z + gain / error) / S passes the critical value: a noncentral t.
    shift = special.nctdtrinc(len(gains) - 1, 1 - POWER, t.isf(LEVEL / 2))
    return Difference(mean, float(2 * t.sf(abs(mean) / error)), float(shift * error))


def cells(line: Line, metric: Metric, runs: Runs) -> Iterator[Cell]:
    for direction in directions(line.pair):
        own, base = (
            [runs.get(job.name, {}).get(direction, {}).get(metric) for job in each.jobs]
            for each in (line, line.baseline or line)
        )
        done = [score for score in own if score is not None]
        gains = [x - y for x, y in zip(own, base, strict=True) if x is not None and y is not None]
        yield Cell(
            line.row.name,
            line.pair,
            direction,
            metric,
            own,
            statistics.fmean(done) if done else None,
            statistics.stdev(done) if len(done) > 1 else None,
            difference(gains) if line.baseline else None,
            line.row.published.get(metric, {}).get(direction),
        )
