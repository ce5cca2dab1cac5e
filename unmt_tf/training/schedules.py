"""The learning rate and the loss weights at a step. Steps count from 1."""

import math

import numpy as np

from unmt_tf.config.schema import SCHEDULES, Config, Schedule

_LONGEST_WARMUP = 0.2  # share of the run
_SET_FOR_A_ROUND = ("back_translation.word_by_word", "back_translation.noisy")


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
    if optimizer.rate:
        rate = optimizer.rate
    else:
        time = step * max(1, optimizer.warmup / max(1, _LONGEST_WARMUP * steps))
        rate = config.model.width**-0.5 * min(time**-0.5, time * optimizer.warmup**-1.5)
    cooldown = min(1, (steps + 1 - step) / max(1, optimizer.cooldown * steps))
    return rate * value_at(optimizer.scale, step, steps) * cooldown


def epoch_of(config: Config, step: int) -> int:
    """Counted from 1."""
    return (step - 1) * config.train.epochs // config.train.steps + 1


def round_of(config: Config, step: int) -> range:
    """The steps whose synthetic sources are made at one time, before the first of them."""
    mode, train = config.back_translation.mode, config.train
    if mode == "batch":
        epoch = epoch_of(config, step)
        steps_before = math.ceil((epoch - 1) * train.steps / train.epochs)
        return range(steps_before + 1, math.ceil(epoch * train.steps / train.epochs) + 1)
    size = config.back_translation.ahead if mode == "online" else 1
    first = step - (step - 1) % size
    return range(first, min(first + size, train.steps + 1))


def scheduled_values(config: Config, step: int) -> dict[str, float]:
    """Each schedule by its config key; "learning_rate"; and "noise", which is 0 once it stops."""
    values = {}
    for key in SCHEDULES:
        time = round_of(config, step).start if key in _SET_FOR_A_ROUND else step
        values[key] = value_at(config.schedule(key), time, config.train.steps)
    values["noise"] = 1.0
    if 0 < config.denoising.last_epoch < epoch_of(config, step):
        values["noise"] = values["denoising.weight"] = 0.0
    return values | {"learning_rate": learning_rate(config, step)}
