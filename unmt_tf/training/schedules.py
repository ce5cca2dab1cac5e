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
    """
    optimizer, steps = config.optimizer, config.train.steps
    time = step * max(1, optimizer.warmup / max(1, _LONGEST_WARMUP * steps))
    rate = config.model.width**-0.5 * min(time**-0.5, time * optimizer.warmup**-1.5)
    return optimizer.scale * rate * min(1, (steps + 1 - step) / max(1, optimizer.cooldown * steps))


def scheduled_values(config: Config, step: int) -> dict[str, float]:
    values = {key: value_at(config.schedule(key), step, config.train.steps) for key in SCHEDULES}
    return values | {"learning_rate": learning_rate(config, step)}
