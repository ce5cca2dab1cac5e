"""Curves as pictures. A colour stands for a run, and a line style for a language or direction."""

import base64
import io
import itertools
import warnings
from collections.abc import Iterator, Sequence

import matplotlib
from matplotlib.figure import Figure

from unmt_tf.experiments.report.history import History

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555", "#6a3d9a"]
_STYLES = ["-", "--", ":", "-."]
_LOOK = {"svg.fonttype": "none", "text.parse_math": False, "font.family": "sans-serif"}
BLEU = {
    "spot_dev_bleu": "BLEU on a sample of the dev text",
    "spot_round_trip_bleu": "Round-trip BLEU on a sample",
    "dev_bleu": "BLEU on parallel dev text",
    "round_trip_bleu": "Round-trip BLEU",
}
DIAGNOSTICS = {
    "gradient_norm": "Gradient norm",
    "schedule/learning_rate": "Learning rate",
    "schedule/reg.weight": "λ",
    "schedule/back_translation.word_by_word": "Share of word-by-word sources",
    "left_out": "Share of tokens left out of packed rows",
    "copied": "Share of output words copied",
    "length": "Output words for each source word",
    "steps_a_second": "Speed: steps a second",
}


def losses(runs: Sequence[History]) -> dict[str, str]:
    names = {n.split("/")[1] for run in runs for n in run.curves if n.startswith("loss/")}
    order = sorted(names, key=lambda name: (name not in ("back_translation", "denoising"), name))
    return {f"loss/{name}": f"Loss: {name.replace('_', ' ')}" for name in order}


def _has_a_better_curve(runs: Sequence[History], group: str) -> bool:
    """Whether spot checks stand in for each run's few validations."""
    return all(
        any(name.startswith(f"spot_{group}/") for name in run.curves) for run in runs if run.curves
    )


def charts(runs: Sequence[History], titles: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The title and the data URL of each that has a curve. An image can run no script."""
    for group, title in titles.items():
        with matplotlib.rc_context(_LOOK), warnings.catch_warnings():  # type: ignore[arg-type]
            warnings.filterwarnings("ignore", "Glyph")  # The browser's fonts draw the text.
            figure = Figure((4, 2.6), layout="constrained")
            axes, styles = figure.subplots(), dict[str, str]()
            for run, colour in zip(runs, itertools.cycle(COLOURS)):
                for name in sorted(n for n in run.curves if f"{n}/".startswith(f"{group}/")):
                    curve, label = run.curves[name], name[len(group) + 1 :]
                    style = styles.setdefault(label, _STYLES[len(styles) % len(_STYLES)])
                    marker = "." if len(curve) < 15 else ""
                    axes.plot([*curve], [*curve.values()], style, color=colour, marker=marker)
            if not styles or (group in BLEU and _has_a_better_curve(runs, group)):
                continue
            if all(styles):
                keys = [axes.plot([], style, color="black")[0] for style in styles.values()]
                axes.legend(keys, styles, frameon=False)
            axes.set_xlabel("step")
            axes.spines[["top", "right"]].set_visible(False)
            figure.savefig(picture := io.BytesIO(), format="svg", metadata={"Date": None})
        yield title, f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"
