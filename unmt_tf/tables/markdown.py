"""A table's cells as a Markdown page."""

from collections.abc import Iterator, Sequence

import regex

from unmt_tf.tables.grid import Line, Metric, Table
from unmt_tf.tables.summary import LEVEL, POWER, Cell, Runs, cells, directions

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


def _plain(text: str) -> str:
    return regex.sub(r"[\\`*_<>\[\]|~]|&(?=\S)", r"\\\g<0>", " ".join(text.split()))


def _columns(cell: Cell) -> list[str]:
    done, seeds = sum(each is not None for each in cell.by_seed), len(cell.by_seed)
    score = "not run" if cell.mean is None else f"{cell.mean:.2f}"
    score += "" if cell.spread is None else f" ± {cell.spread:.2f}"
    score += f" ({done} of {seeds} seeds)" if 0 < done < seeds else ""
    change = detectable = ""
    if own := cell.difference:
        change = f"{own.mean:+.2f}" + ("" if own.p is None else f" (p = {own.p:.2g})")
        detectable = "" if own.detectable is None else f"{own.detectable:.2f}"
    return [score, change, detectable, "" if cell.published is None else f"{cell.published:g}"]


def _grid(lines: Sequence[Line], metric: Metric, runs: Runs) -> str:
    rows = [[""]]
    for direction in directions(lines[0].pair):
        rows[0] += [_plain(direction).replace("-", "→"), "Δ", "Detectable", "Published"]
    for line in lines:
        name = _plain(line.row.name)
        own = [text for cell in cells(line, metric, runs) for text in _columns(cell)]
        rows.append([name if line.baseline else f"**{name}**", *own])
    heads, *body = zip(*(own for own in zip(*rows, strict=True) if any(own[1:])), strict=True)
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *body])


def _notes(lines: Sequence[Line], runs: Runs) -> Iterator[str]:
    found = [
        (x.row, own) for x in lines for job in x.jobs for own in runs.get(job.name, {}).values()
    ]
    for criterion in dict.fromkeys(scores["chosen_by"] for _, scores in found):
        yield f"Models were chosen by {criterion}."
    yield from dict.fromkeys(f"{row.name}: {x}." for row, own in found for x in own["caveats"])


def page(table: Table, lines: Sequence[Line], runs: Runs, setting: str) -> str:
    parts = [f"# {_plain(table.title)}", _plain(setting), _METHOD]
    if any(line.row.published for line in lines):
        parts.append(f"**Published** figures are not ours: {_plain(table.published_on)}.")
    for pair in dict.fromkeys(line.pair for line in lines):
        own = [line for line in lines if line.pair == pair]
        for metric in table.metrics:
            parts.append(f"## {_plain(pair)} on {own[0].corpus}: {_METRICS[metric]}")
            parts.append(_grid(own, metric, runs))
        parts += map(_plain, _notes(own, runs))
    return "\n\n".join(parts) + "\n"
