"""The learning rate and the loss weights as functions of the step, which counts from 1."""

import math

import numpy as np

from unmt_tf.config.schema import SCHEDULES, Config, Schedule

# The warm-up takes at most this share of a run. A longer one leaves less time at a high rate.
_LONGEST_WARMUP = 0.2
# These keep their value throughout a round, since its synthetic sources are made at its start.
_CONSTANT_IN_A_ROUND = ("back_translation.word_by_word", "back_translation.noisy")


def value_at(schedule: Schedule, step: int, steps: int) -> float:
    """Returns the value of a schedule at `step` of a run of `steps`.

    A schedule is a constant, or the (share of the run, value) points of a piecewise-linear curve.
    """
    if not isinstance(schedule, tuple):
        return schedule
    shares, values = zip(*schedule, strict=True)
    return float(np.interp((step - 1) / steps, shares, values))


def learning_rate(config: Config, step: int) -> float:
    """Returns Vaswani's d^-½ · min(step^-½, step · warmup^-1.5), scaled and cooled down.

    A run that is too short for its warm-up goes through the same curve faster, and so reaches the
    same peak. `optimizer.rate` replaces the formula by a constant. Either is multiplied by
    `optimizer.scale`, and falls linearly to zero over the last `optimizer.cooldown` of the run.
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
    """Returns the epoch of a step, counted from 1. Epochs are equal parts of the run."""
    return (step - 1) * config.train.epochs // config.train.steps + 1


def round_of(config: Config, step: int) -> range:
    """Returns the round that `step` is in: the steps whose synthetic sources are made together.

    A round is an epoch in the "batch" mode of back-translation, `back_translation.ahead` steps in
    the "online" mode, and a single step in the "live" mode.
    """
    mode, train = config.back_translation.mode, config.train
    if mode == "batch":
        epoch = epoch_of(config, step)
        steps_before = math.ceil((epoch - 1) * train.steps / train.epochs)
        return range(steps_before + 1, math.ceil(epoch * train.steps / train.epochs) + 1)
    size = config.back_translation.ahead if mode == "online" else 1
    first = step - (step - 1) % size
    return range(first, min(first + size, train.steps + 1))


def scheduled_values(config: Config, step: int) -> dict[str, float]:
    """Returns the value of every schedule at `step`, by its config key.

    Two more entries are "learning_rate", and "noise", which is 1 until denoising stops and then 0.
    """
    values = {}
    for key in SCHEDULES:
        time = round_of(config, step).start if key in _CONSTANT_IN_A_ROUND else step
        values[key] = value_at(config.schedule(key), time, config.train.steps)
    values["noise"] = 1.0
    if 0 < config.denoising.last_epoch < epoch_of(config, step):
        values["noise"] = values["denoising.weight"] = 0.0
    return values | {"learning_rate": learning_rate(config, step)}
