"""A table's cells as a Markdown page."""

import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import regex

from data_prep.common.text_tables import markdown_table
from unmt_tf.evaluation.baselines import BASELINE_TITLES, WORD_BY_WORD, baselines_of
from unmt_tf.experiments.grid import PairRow, Table
from unmt_tf.experiments.statistics import LEVEL, POWER, Cell, Runs, cells, mean_cell

_METRICS = {
    "bleu": "BLEU",
    "chrf": "chrF",
    "ter": "TER",
    "bleu_tok": "tokenized BLEU",
    "bleu_tok_lc": "lower-cased BLEU",
    "bleu_paper": "BLEU as the papers score",
}
_METHOD = f"""\
A score is the mean ± the standard deviation over seeds, on the test set. Δ is the difference from
the bold row above, with the p of a t-test that pairs the seeds. No p is corrected for the number of
rows. *Detectable* is the smallest true Δ that this test finds at p < {LEVEL} in {POWER:.0%} of
tries, given the spread seen. With few seeds it is itself a rough figure."""


def _escaped(text: str) -> str:
    return regex.sub(r"[\\`*_<>\[\]|~]|&(?=\S)", r"\\\g<0>", " ".join(text.split()))


def _columns(cell: Cell) -> list[str]:
    """Returns a cell's score, difference, detectable gain and published score as text."""
    seeds = len(cell.by_seed)
    done = seeds - cell.by_seed.count(None)
    score = "not run" if cell.mean is None else f"{cell.mean:.2f}"
    score += "" if cell.spread is None else f" ± {cell.spread:.2f}"
    score += f" ({done} of {seeds} seeds)" if 0 < done < seeds else ""
    change = detectable = ""
    if gain := cell.difference:
        change = f"{gain.mean:+z.2f}" + ("" if gain.p is None else f" (p = {gain.p:.2g})")
        detectable = "" if gain.detectable is None else f"{gain.detectable:.2f}"
    return [score, change, detectable, "" if cell.published is None else f"{cell.published:g}"]


def _baseline_rows(
    pair_rows: Sequence[PairRow], cells: Sequence[Cell], runs: Runs
) -> list[list[str]]:
    """Returns rows for the untranslated source, and for each group's word-by-word translation.

    `cells` are those of any one row, and give the directions and the metric of the columns.
    """
    first_rows = [pair_row for pair_row in pair_rows if not pair_row.baseline]
    rows = {}
    for key, title in BASELINE_TITLES.items():
        for pair_row in first_rows:
            is_per_group = key == WORD_BY_WORD and len(first_rows) > 1
            name = f"{title}, by the lexicon of {pair_row.row.name}" if is_per_group else title
            finished = [runs[job.name] for job in pair_row.jobs if job.name in runs]
            scores = [_baseline_score(key, cell, finished) for cell in cells]
            if any(scores):
                columns = [text for score in scores for text in (score, "", "", "")]
                rows[name] = [f"*{_escaped(name)}*", *columns]
    return list(rows.values())


def _baseline_score(key: str, cell: Cell, finished: Sequence[Mapping[str, Any]]) -> str:
    """Returns a baseline's mean score in a cell's directions, or "" if no run has recorded it."""
    baselines = [
        baselines_of(run.get(direction, {})).get(key, {})
        for run in finished
        for direction in cell.direction.split(" and ")
    ]
    scores = [baseline[cell.metric] for baseline in baselines if cell.metric in baseline]
    return f"{statistics.fmean(scores):.2f}" if scores else ""


def _grid(pair_rows: Sequence[PairRow], cells_by_row: Sequence[Sequence[Cell]], runs: Runs) -> str:
    """Returns one Markdown table, without the columns that no row fills."""
    rows = [[""]]
    for cell in cells_by_row[0]:
        rows[0] += [_escaped(cell.direction).replace("-", "→"), "Δ", "Detectable", "Published"]
    for pair_row, of_row in zip(pair_rows, cells_by_row, strict=True):
        name = _escaped(pair_row.row.name)
        texts = [text for cell in of_row for text in _columns(cell)]
        rows.append([name if pair_row.baseline else f"**{name}**", *texts])
    rows += _baseline_rows(pair_rows, cells_by_row[0], runs)
    used_columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return markdown_table(list(zip(*used_columns, strict=True)))


def _notes(pair_rows: Sequence[PairRow], runs: Runs) -> list[str]:
    """Returns what chose the models, and each caveat with the rows that it holds for."""
    criteria, finished = [], set()
    rows_by_caveat: dict[str, list[str]] = {}
    for pair_row in pair_rows:
        for job in pair_row.jobs:
            for scores in runs.get(job.name, {}).values():
                finished.add(pair_row.row.name)
                criteria.append(f"Models were chosen by {scores['chosen_by']}.")
                for caveat in scores["caveats"]:
                    rows_by_caveat.setdefault(caveat, []).append(pair_row.row.name)
    caveats = [
        f"{'Every row' if set(names) == finished else '; '.join(dict.fromkeys(names))}: {caveat}."
        for caveat, names in rows_by_caveat.items()
    ]
    return list(dict.fromkeys(criteria + caveats))


def page(table: Table, pair_rows: Sequence[PairRow], runs: Runs, setting: str) -> str:
    """Returns the table's page. `setting` is a sentence on the size and the keys of all runs."""
    parts = [f"# {_escaped(table.title)}", _escaped(setting), _METHOD]
    if any(pair_row.row.published for pair_row in pair_rows):
        parts.append(f"**Published** figures are not ours: {_escaped(table.published_on)}.")
    for pair in dict.fromkeys(pair_row.pair for pair_row in pair_rows):
        of_pair = [pair_row for pair_row in pair_rows if pair_row.pair == pair]
        for metric in table.metrics:
            parts.append(f"## {_escaped(pair)} on {of_pair[0].corpus}: {_METRICS[metric]}")
            parts.append(_grid(of_pair, [cells(row, metric, runs) for row in of_pair], runs))
            parts.append("The mean of both directions:")
            parts.append(_grid(of_pair, [[mean_cell(row, metric, runs)] for row in of_pair], runs))
        parts += map(_escaped, _notes(of_pair, runs))
    return "\n\n".join(parts) + "\n"
