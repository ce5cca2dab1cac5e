"""A table's cells as a Markdown page."""

from collections.abc import Sequence

import regex

from data_prep.common.text_tables import markdown_table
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


def _grid(pair_rows: Sequence[PairRow], cells_by_row: Sequence[Sequence[Cell]]) -> str:
    rows = [[""]]
    for cell in cells_by_row[0]:
        rows[0] += [_escaped(cell.direction).replace("-", "→"), "Δ", "Detectable", "Published"]
    for pair_row, of_row in zip(pair_rows, cells_by_row, strict=True):
        name = _escaped(pair_row.row.name)
        texts = [text for cell in of_row for text in _columns(cell)]
        rows.append([name if pair_row.baseline else f"**{name}**", *texts])
    used_columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return markdown_table(list(zip(*used_columns, strict=True)))


def _notes(pair_rows: Sequence[PairRow], runs: Runs) -> list[str]:
    """A caveat names its rows, unless it holds for all that have run."""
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
        f"{name}: {caveat}."
        for caveat, names in rows_by_caveat.items()
        for name in (["Every row"] if set(names) == finished else names)
    ]
    return list(dict.fromkeys(criteria + caveats))


def page(table: Table, pair_rows: Sequence[PairRow], runs: Runs, setting: str) -> str:
    parts = [f"# {_escaped(table.title)}", _escaped(setting), _METHOD]
    if any(pair_row.row.published for pair_row in pair_rows):
        parts.append(f"**Published** figures are not ours: {_escaped(table.published_on)}.")
    for pair in dict.fromkeys(pair_row.pair for pair_row in pair_rows):
        of_pair = [pair_row for pair_row in pair_rows if pair_row.pair == pair]
        for metric in table.metrics:
            parts.append(f"## {_escaped(pair)} on {of_pair[0].corpus}: {_METRICS[metric]}")
            parts.append(_grid(of_pair, [cells(row, metric, runs) for row in of_pair]))
            parts.append("The mean of both directions:")
            parts.append(_grid(of_pair, [[mean_cell(row, metric, runs)] for row in of_pair]))
        parts += map(_escaped, _notes(of_pair, runs))
    return "\n\n".join(parts) + "\n"
