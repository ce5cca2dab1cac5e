"""Draws curves as pictures. A colour stands for a run, and a line style for a direction."""

import base64
import io
import itertools
import warnings
from collections.abc import Iterator, Sequence

import matplotlib
from matplotlib.figure import Figure

from unmt_tf.experiments.report.history import Curve, History

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#6a3d9a"]
_LINE_STYLES = ["-", "--", ":", "-."]
_FEW_POINTS = 15  # A curve with fewer points marks each of them.
_STYLE = {"svg.fonttype": "none", "text.parse_math": False, "font.family": "sans-serif"}

# A chart shows a group of curves: those whose name is the group's, or starts with it and a slash.
BLEU_TITLES = {
    "spot_dev_bleu": "BLEU on a sample of the dev text",
    "spot_round_trip_bleu": "Round-trip BLEU on a sample",
    "dev_bleu": "BLEU on parallel dev text",
    "round_trip_bleu": "Round-trip BLEU",
}
DIAGNOSTIC_TITLES = {
    "gradient_norm": "Gradient norm",
    "schedule/learning_rate": "Learning rate",
    "schedule/reg.weight": "Weight of the regularizer, λ",
    "schedule/back_translation.word_by_word": "Share of word-by-word sources",
    "left_out": "Share of tokens left out of packed rows",
    "copied": "Share of output words copied",
    "length": "Output words for each source word",
    "steps_a_second": "Steps per second",
}


def loss_titles(runs: Sequence[History]) -> dict[str, str]:
    """Returns a chart's title for each loss that any run recorded, the two main losses first."""
    names = {name.split("/")[1] for run in runs for name in run.curves if name.startswith("loss/")}
    order = sorted(names, key=lambda name: (name not in ("back_translation", "denoising"), name))
    return {f"loss/{name}": f"Loss: {name.replace('_', ' ')}" for name in order}


def charts(runs: Sequence[History], titles: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Yields the title and the picture of each group in `titles` that has a curve to show.

    A picture is an SVG in a data URL. Shown as an image, it cannot run any script.
    """
    for group, title in titles.items():
        has_curves = any(_curves_in(run, group) for run in runs)
        if has_curves and not (group in BLEU_TITLES and _has_spot_checks(runs, group)):
            picture = base64.b64encode(_draw(runs, group)).decode()
            yield title, f"data:image/svg+xml;base64,{picture}"


def _curves_in(run: History, group: str) -> dict[str, Curve]:
    """Returns the run's curves in a group, by the rest of their name, such as the direction."""
    return {
        name.removeprefix(group).removeprefix("/"): run.curves[name]
        for name in sorted(run.curves)
        if name == group or name.startswith(f"{group}/")
    }


def _has_spot_checks(runs: Sequence[History], group: str) -> bool:
    """Returns whether every started run has spot checks, whose curve has more points."""
    return all(_curves_in(run, f"spot_{group}") for run in runs if run.curves)


def _draw(runs: Sequence[History], group: str) -> bytes:
    """Returns the SVG of one group's curves in all the runs."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # The browser's fonts draw the text.
        figure = Figure((4, 2.6), layout="constrained")
        axes = figure.subplots()
        styles: dict[str, str] = {}  # by label
        for run, colour in zip(runs, itertools.cycle(COLOURS)):
            for label, curve in _curves_in(run, group).items():
                style = styles.setdefault(label, _LINE_STYLES[len(styles) % len(_LINE_STYLES)])
                marker = "." if len(curve) < _FEW_POINTS else ""
                axes.plot([*curve], [*curve.values()], style, color=colour, marker=marker)
        if all(styles):  # A group with a single curve has an empty label, and needs no legend.
            keys = [axes.plot([], style, color="black")[0] for style in styles.values()]
            axes.legend(keys, styles, frameon=False)
        axes.set_xlabel("step")
        axes.spines[["top", "right"]].set_visible(False)
        picture = io.BytesIO()
        figure.savefig(picture, format="svg", metadata={"Date": None})
    return picture.getvalue()
