"""A table's cells: the mean and spread over seeds, and the difference from the baseline."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from scipy import special, stats

from unmt_tf.experiments.grid import Metric, PairRow

Runs = Mapping[str, Mapping[str, Mapping[str, Any]]]  # scores by job and by direction
LEVEL, POWER = 0.05, 0.8


@dataclass(frozen=True)
class Difference:
    """A row's difference from its baseline, over the seeds that both have.

    Attributes:
        mean: The mean difference. It is all that a single seed gives.
        p: The p-value of the two-sided paired t-test.
        detectable: The smallest true difference that this test finds at LEVEL with chance POWER.
    """

    mean: float
    p: float | None = None
    detectable: float | None = None


@dataclass(frozen=True)
class Cell:
    """One row's scores in one direction and by one metric."""

    row: str
    pair: str
    direction: str
    metric: Metric
    by_seed: list[float | None]  # None stands for a seed that has not run.
    mean: float | None
    spread: float | None  # The sample's standard deviation.
    difference: Difference | None
    published: float | None


def directions(pair: str) -> list[str]:
    """Returns both directions of a pair: "de-en" gives "de-en" and "en-de"."""
    return [pair, "-".join(pair.split("-")[::-1])]


def difference(gains: Sequence[float]) -> Difference | None:
    """Returns the statistics of each seed's gain over the baseline, or None if there are none."""
    if not gains:
        return None
    if len(set(gains)) == 1:
        return Difference(gains[0])
    mean = statistics.fmean(gains)
    error = statistics.stdev(gains) / math.sqrt(len(gains))
    t = stats.t(len(gains) - 1)
    # A gain is found when (Z + gain / error) / S passes the critical value: a noncentral t.
    shift = special.nctdtrinc(len(gains) - 1, 1 - POWER, t.isf(LEVEL / 2))
    return Difference(mean, float(2 * t.sf(abs(mean) / error)), float(shift * error))


def cells(pair_row: PairRow, metric: Metric, runs: Runs) -> list[Cell]:
    """Returns the row's cell for each direction."""
    return [_cell(pair_row, [direction], metric, runs) for direction in directions(pair_row.pair)]


def mean_cell(pair_row: PairRow, metric: Metric, runs: Runs) -> Cell:
    """Returns the cell for the mean of both directions, which varies less than either."""
    return _cell(pair_row, directions(pair_row.pair), metric, runs)


def _cell(pair_row: PairRow, averaged: Sequence[str], metric: Metric, runs: Runs) -> Cell:
    def mean_of(by_direction: Mapping[str, float | None]) -> float | None:
        known = [score for name in averaged if (score := by_direction.get(name)) is not None]
        return statistics.fmean(known) if len(known) == len(averaged) else None

    def by_seed(row: PairRow) -> list[float | None]:
        return [
            mean_of({name: scores.get(metric) for name, scores in runs.get(job.name, {}).items()})
            for job in row.jobs
        ]

    scores, baseline_scores = by_seed(pair_row), by_seed(pair_row.baseline or pair_row)
    done = [score for score in scores if score is not None]
    gains = [
        score - baseline
        for score, baseline in zip(scores, baseline_scores, strict=True)
        if score is not None and baseline is not None
    ]
    return Cell(
        pair_row.row.name,
        pair_row.pair,
        " and ".join(averaged),
        metric,
        scores,
        statistics.fmean(done) if done else None,
        statistics.stdev(done) if len(done) > 1 else None,
        difference(gains) if pair_row.baseline else None,
        mean_of(pair_row.row.published.get(metric, {})),
    )
