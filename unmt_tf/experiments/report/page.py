"""Fills the page's template, which escapes every value."""

import itertools
import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import jinja2

from data_prep.common.options import DataOptions, LanguageFile
from unmt_tf.config.keys import to_flat
from unmt_tf.evaluation.score_table import score_rows
from unmt_tf.experiments.report import charts
from unmt_tf.experiments.report.history import History
from unmt_tf.experiments.report.insight import Insight


def facts(run: History) -> dict[str, str]:
    config, model = run.config, run.config.model
    done = max((step for curve in run.curves.values() for step in curve), default=0)
    found = {
        "Languages": " and ".join(config.languages),
        **_texts(config.data),
        "Model": f"{model.layers} + {model.layers} layers of width {model.width}",
        "Initial weights": config.train.init or config.data.pretrained,
        "Regularizer": config.reg.name,
        "Steps": f"{done:,} of {config.train.steps:,}, with seed {config.seed}",
        "Chosen by": next((scores.get("chosen_by") for scores in run.scores.values()), None),
    }
    return {title: value for title, value in found.items() if value}


def _texts(data: DataOptions) -> dict[str, str | None]:
    def listed(files: Iterable[LanguageFile]) -> str:
        return ", ".join(map(str, files))

    return {
        "Text": listed(data.mono) or f"the {data.corpus or 'demo'} corpus",
        "Dictionary": data.dictionary,
        "Parallel text": listed(data.parallel),
        "Encoder": data.encoder,
        "Word vectors": listed(data.vectors),
        "Dev set": listed(data.dev),
        "Test set": listed(data.test),
    }


def page(runs: Sequence[History], insights: Sequence[Insight | None]) -> str:
    text = Path(__file__).with_name("page.html").read_text("utf-8")
    template = jinja2.Template(text, autoescape=True, undefined=jinja2.StrictUndefined)
    configs = [to_flat(run.config) for run in runs]
    names = [run.path.resolve().name for run in runs]
    if len(set(names)) < len(names):
        names = [str(run.path) for run in runs]
    diagnostics = dict(charts.DIAGNOSTICS)
    if all(run.config.reg.name == "none" for run in runs):
        del diagnostics["schedule/reg.weight"]
    return template.render(
        runs=list(zip(names, itertools.cycle(charts.COLOURS), runs, insights)),
        facts=facts,
        score_rows=score_rows,
        curves=list(charts.charts(runs, charts.BLEU | charts.losses(runs))),
        diagnostics=list(charts.charts(runs, diagnostics)),
        config={
            key: [json.dumps(config[key], ensure_ascii=False) for config in configs]
            for key in configs[0]
        },
    )
