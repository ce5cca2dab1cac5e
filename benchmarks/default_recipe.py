"""Times the training step of `quick`, the recipe that the demo uses by default.

It is compared with the same work in PyTorch, and with itself without its shortcuts.
"""

import numpy as np

from benchmarks import default_workload
from benchmarks.figures import SHARE, TIMES, Figures
from benchmarks.race import Contender, in_own_process, race
from benchmarks.workload import PEAK_SIDE, PRECISIONS
from unmt_tf.config.schema import Config

_STEPS = tuple(range(1, 1 + default_workload.BASELINE_BUCKETS))
_COUNTED_STEPS = range(1, 101)
_ROUNDS = 7
# The recipe without packed rows, the sampled softmax or back-translation ahead of the step.
_WITHOUT_SHORTCUTS = (
    "back_translation.mode=live",
    "back_translation.ahead=10",
    "train.steps=900",
    "train.buckets=2",
    "train.packing=0",
    "train.sampled_softmax=0",
    "train.validate_every=450",
    "train.checkpoint_every=150",
)


def default(figures: Figures) -> None:
    """Measures the tokens a second of each system, and where our step spends its time."""
    plain_config = default_workload.config(*_WITHOUT_SHORTCUTS)
    # Only the second half of that run generates inside the step. Each half has two length buckets,
    # so the four steps around the middle stand for the whole run.
    half = plain_config.train.steps // 2
    both_halves = (half - 1, half, half + 1, half + 2)
    contenders: dict[str, Contender] = {
        "without shortcuts": ("ours.default_steps", plain_config, both_halves)
    }
    for precision in PRECISIONS:
        config = default_workload.config_without_generation(precision)
        contenders |= {
            f"ours {precision}": ("ours.default_steps", config, _STEPS),
            f"peak {precision}": ("ours.matrix_product", PEAK_SIDE, precision),
        }
        for kind in ("eager", "compiled", "sampled"):
            theirs = ("hugging_face.default_steps", _STEPS, precision, kind)
            contenders[f"{kind} {precision}"] = theirs
    contenders["our generation"] = ("ours.default_generation", config)
    contenders["their generation"] = ("hugging_face.default_generation",)
    seconds = race(contenders, _ROUNDS)

    rows = in_own_process(("ours.packed_rows", config, _COUNTED_STEPS))
    our_tokens = default_workload.tokens(config, _STEPS) * rows.tokens_trained / rows.tokens_read
    their_tokens = default_workload.tokens(default_workload.baseline_config(), _STEPS)
    plain_tokens = default_workload.tokens(plain_config, both_halves)
    rounds_of_generation = (
        len(_STEPS) * default_workload.back_translated_share() / config.back_translation.ahead
    )

    def faster_precision(side: str) -> str:
        return min(PRECISIONS, key=lambda precision: np.median(seconds[f"{side} {precision}"]))

    def with_generation(side: str, generation: str) -> np.ndarray:
        steps = seconds[f"{side} {faster_precision(side)}"]
        return steps + rounds_of_generation * seconds[generation]

    our_seconds = with_generation("ours", "our generation")
    rates = {
        "ours": our_tokens / our_seconds,
        "sampled_baseline": their_tokens / with_generation("sampled", "their generation"),
        "compiled_sampled_baseline": their_tokens / with_generation("compiled", "their generation"),
        "baseline": their_tokens / with_generation("eager", "their generation"),
        "ours_without_shortcuts": plain_tokens / seconds["without shortcuts"],
    }
    for name, rate in rates.items():
        words = name.replace("_", " ")
        title = f"Default: tokens a second, {words}"
        figures.add(f"default_tokens_per_second.{name}", title, rate, "{:.0f}")
        if name != "ours":
            figures.add(f"default_vs_{name}", "  ours against it", rates["ours"] / rate, TIMES)

    precision = faster_precision("ours")
    peak = 2 * PEAK_SIDE**3 / seconds[f"peak {precision}"]
    used = rates["ours"] * _operations_per_token(config) / peak
    figures.add("default_share_of_peak", f"Default: share of the {precision} peak", used, SHARE)
    generation = rounds_of_generation * seconds["our generation"] / our_seconds
    figures.add("default_generation_share", "Default: generation's share", generation, SHARE)
    padding, left_out = (1 - rows.tokens_trained / n for n in (rows.positions, rows.tokens_read))
    figures.add("default_padding", "Default: padding among target positions", padding, SHARE)
    figures.add("default_left_out", "Default: tokens left out of full rows", left_out, SHARE)


def _operations_per_token(config: Config) -> float:
    """Returns the floating-point operations for a token: 2 per weight forward, and 4 backward."""
    shape = config.model
    blocks = shape.layers * (12 * shape.width**2 + 4 * shape.width * shape.feed_forward)
    return 6 * (blocks + config.train.sampled_softmax * shape.width)
