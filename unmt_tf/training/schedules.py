"""The learning rate and the loss weights at a step. Steps count from 1."""

import numpy as np

from unmt_tf.config.schema import SCHEDULES, Config, Schedule

_LONGEST_WARMUP = 0.2  # share of the run


def value_at(schedule: Schedule, step: int, steps: int) -> float:
    """A constant, or a piecewise-linear curve over the share of the run that is done."""
    if not isinstance(schedule, tuple):
        return schedule
    shares, values = zip(*schedule, strict=True)
    return float(np.interp((step - 1) / steps, shares, values))


def learning_rate(config: Config, step: int) -> float:
    """Vaswani's d^-½ · min(step^-½, step · warmup^-1.5), scaled, with a linear cool-down.

    A run too short for its warm-up goes through the same curve faster, so the peak stays.
    `optimizer.rate` puts a constant in the formula's place.
    """
    optimizer, steps = config.optimizer, config.train.steps
    time = step * max(1, optimizer.warmup / max(1, _LONGEST_WARMUP * steps))
    rate = config.model.width**-0.5 * min(time**-0.5, time * optimizer.warmup**-1.5)
    rate = (optimizer.rate or rate) * value_at(optimizer.scale, step, steps)
    return rate * min(1, (steps + 1 - step) / max(1, optimizer.cooldown * steps))


def epoch_of(config: Config, step: int) -> int:
    """Counted from 1."""
    return (step - 1) * config.train.epochs // config.train.steps + 1


def round_of(config: Config, step: int) -> range:
    """The steps whose synthetic sources are made at one time, before the first of them."""
    own, train = config.back_translation, config.train
    if own.mode == "batch":
        epoch = epoch_of(config, step)
        return range(*(-(-done * train.steps // train.epochs) + 1 for done in (epoch - 1, epoch)))
    size = own.ahead if own.mode == "online" else 1
    first = step - (step - 1) % size
    return range(first, min(first + size, train.steps + 1))


def scheduled_values(config: Config, step: int) -> dict[str, float]:
    times = dict.fromkeys(SCHEDULES, step)
    for key in ("back_translation.word_by_word", "back_translation.noisy"):
        times[key] = round_of(config, step).start
    values = {k: value_at(config.schedule(k), at, config.train.steps) for k, at in times.items()}
    noise = float(not 0 < config.denoising.last_epoch < epoch_of(config, step))
    values["denoising.weight"] *= noise
    return values | {"noise": noise, "learning_rate": learning_rate(config, step)}
