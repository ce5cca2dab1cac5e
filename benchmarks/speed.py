"""Times training and translation against baselines. A ratio divides times of the same round."""

import itertools

import numpy as np

from benchmarks import workload
from benchmarks.figures import SHARE, TIMES, Figures
from benchmarks.race import Contender, race
from benchmarks.workload import LARGE, PEAK_SIDE, PRECISIONS, SMALL, Size
from unmt_tf.config.files import choices

_REGULARIZERS = [name for name in choices("reg") if name != "none"]
_MIDDLE_BUCKET = (2,)  # Steps take the three length buckets in turn.


def training(figures: Figures) -> None:
    """Times the paper's training step on the small model."""
    _training(figures, SMALL, "", steps=(1, 2, 3), rounds=9)


def training_large(figures: Figures) -> None:
    """Times the paper's training step on the large model."""
    _training(figures, LARGE, "_large", steps=_MIDDLE_BUCKET, rounds=5)


def _training(figures: Figures, size: Size, tag: str, steps: tuple[int, ...], rounds: int) -> None:
    """Times our step and the baseline's in each precision. `tag` is added to the figures' keys."""
    contenders: dict[str, Contender] = {}
    for precision in PRECISIONS:
        contenders[f"ours {precision}"] = (
            "ours.train",
            size,
            steps,
            "none",
            f"train.precision={precision}",
        )
        contenders[f"baseline {precision}"] = ("hugging_face.train", size, steps, precision)
        contenders[f"peak {precision}"] = ("ours.matrix_product", PEAK_SIDE, precision)
    contenders["generation"] = ("ours.generation", size, steps)
    seconds = race(contenders, rounds)
    tokens = sum(workload.tokens(size.config(), steps))

    def add(key: str, title: str, values: np.ndarray | float, form: str) -> None:
        group, dot, name = key.partition(".")
        figures.add(f"{group}{tag}{dot}{name}", f"Width {size.width}: {title}", values, form)

    def faster(side: str) -> str:
        return min(PRECISIONS, key=lambda precision: np.median(seconds[f"{side} {precision}"]))

    for side, precision in itertools.product(("ours", "baseline"), PRECISIONS):
        rate = tokens / seconds[f"{side} {precision}"]
        add(
            f"tokens_per_second.{side}_{precision}",
            f"tokens a second, {side}, {precision}",
            rate,
            "{:.0f}",
        )
    for key, ours, baseline in [
        ("train_vs_baseline", faster("ours"), faster("baseline")),
        ("train_vs_float32_baseline", faster("ours"), "float32"),
        ("train_float32_vs_float32", "float32", "float32"),
    ]:
        ratio = seconds[f"baseline {baseline}"] / seconds[f"ours {ours}"]
        add(key, f"ours in {ours} against the baseline in {baseline}", ratio, TIMES)
    for precision in PRECISIONS:
        peak = 2 * PEAK_SIDE**3 / seconds[f"peak {precision}"]
        add(f"peak_gflops.{precision}", f"peak GFLOP/s, {precision}", peak / 1e9, "{:.0f}")
        used = workload.operations(size, steps) / seconds[f"ours {precision}"] / peak
        add(f"share_of_peak.{precision}", f"share of that peak, {precision}", used, SHARE)
    generation = seconds["generation"] / seconds["ours float32"]
    add("generation_share", "generation's share of a float32 step", generation, SHARE)
    add("padding", "padding among target positions", workload.padding(size.config(), steps), SHARE)


def regularizers(figures: Figures) -> None:
    """Measures how much time each regularizer adds to a step of the small model."""
    _regularizers(figures, SMALL, "reg_overhead_default", rounds=60)


def regularizers_large(figures: Figures) -> None:
    """Measures how much time each regularizer adds to a step of the large model."""
    _regularizers(figures, LARGE, "reg_overhead", rounds=25)


def _regularizers(figures: Figures, size: Size, key: str, rounds: int) -> None:
    names = ["none", *_REGULARIZERS]
    seconds = race({name: ("ours.train", size, _MIDDLE_BUCKET, name) for name in names}, rounds)
    refresh = np.median(race({"refresh": ("ours.refresh", size)}, rounds=1)["refresh"])
    for name in _REGULARIZERS:
        with_regularizer = seconds[name]
        if name in ("naive", "gan"):  # These search for neighbours every so many steps.
            with_regularizer = with_regularizer + refresh / size.config().reg.refresh
        title = f"Width {size.width}: cost of {name}"
        figures.add(f"{key}.{name}", title, with_regularizer / seconds["none"] - 1, "{:+.1%}")


def translation(figures: Figures) -> None:
    """Times greedy search and beam search against Hugging Face and CTranslate2."""
    systems = {"hugging_face": "Hugging Face", "ct2": "CTranslate2", "ct2_int8": "CTranslate2 int8"}
    for search, beam, rounds in (("greedy", 1, 7), ("beam_5", 5, 3)):
        contenders = {n: (f"{n}.translate", SMALL, beam) for n in ("ours", "hugging_face")}
        for name, quantization in (("ct2", "float32"), ("ct2_int8", "int8")):
            contenders[name] = ("ct2.translate", SMALL, beam, quantization)
        seconds = race(contenders, rounds)
        title, ours = f"Translation, {search.replace('_', ' ')}", seconds.pop("ours")
        rate = len(workload.sentences()) / ours
        figures.add(
            f"sentences_per_second.{search}", f"{title}: sentences a second", rate, "{:.0f}"
        )
        for name, theirs in seconds.items():
            key = f"translate_vs_{name}.{search}"
            figures.add(key, f"{title}: against {systems[name]}", theirs / ours, TIMES)
