"""Fills the report's template, which escapes every value."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import jinja2

from unmt_tf.config.regularizers import NO_REGULARIZER
from unmt_tf.evaluation.baselines import baseline_caveats
from unmt_tf.evaluation.score_table import score_rows
from unmt_tf.experiments.report import charts
from unmt_tf.experiments.report.description import settings, summary
from unmt_tf.experiments.report.history import History
from unmt_tf.experiments.report.insight import Insight


def page(runs: Sequence[History], insights: Sequence[Insight | None]) -> str:
    """Returns the report as one HTML page that needs no other file.

    `insights` has an entry for each of `runs`, which is None for a run that has saved no model.
    """
    text = Path(__file__).with_name("page.html").read_text("utf-8")
    template = jinja2.Template(text, autoescape=True, undefined=jinja2.StrictUndefined)
    configs = [settings(run) for run in runs]
    diagnostics = dict(charts.DIAGNOSTIC_TITLES)
    if all(run.config.reg.name == NO_REGULARIZER for run in runs):
        del diagnostics["schedule/reg.weight"]
    return template.render(
        runs=list(zip(_names(runs), itertools.cycle(charts.COLOURS), runs, insights)),
        summary=summary,
        caveats=_caveats,
        score_rows=score_rows,
        curves=list(charts.charts(runs, charts.BLEU_TITLES | charts.loss_titles(runs))),
        diagnostics=list(charts.charts(runs, diagnostics)),
        config={key: [config[key] for config in configs] for key in configs[0]},
    )


def _names(runs: Sequence[History]) -> list[str]:
    """Returns the name of each run's folder. If two are the same, all are numbered."""
    names = [run.path.resolve().name for run in runs]
    if len(set(names)) == len(names):
        return names
    return [f"{number}: {name}" for number, name in enumerate(names, start=1)]


def _caveats(run: History, insight: Insight | None) -> list[str]:
    """Returns the caveats of the model's card, and those that follow from the run's scores."""
    on_card = insight.caveats if insight else ()
    return list(dict.fromkeys([*on_card, *baseline_caveats(run.scores)]))
