"""Fits a run's length to `train.minutes`, by timing a few steps of a model that is then dropped."""

import gc
import logging
import statistics
import time
from pathlib import Path
from typing import NamedTuple

import tensorflow as tf

from data_prep.stages.prepared import Prepared
from data_prep.text.direction import BOTH_DIRECTIONS
from unmt_tf.config.schema import Config
from unmt_tf.inference.tensorflow_backend import TensorFlowBackend
from unmt_tf.inference.translator import Translator
from unmt_tf.training.learner import Learner
from unmt_tf.training.validation import ROUND_TRIP_LINES

_MIN_STEPS = 100
_TIMED_ROUNDS = 5  # over all buckets, spread over the run, since schedules change a step's cost
_TIMED_LINES = 64
_TRAINED_LENGTH = 0.6  # of a translation, against an untrained model's, which never stops early
log = logging.getLogger(__name__)


class Costs(NamedTuple):
    """In seconds."""

    start: float  # building the model and compiling the step
    step: float
    line: float  # of translation


def steps_within(seconds: float, costs: Costs, config: Config, data: Prepared) -> int:
    """The most steps that leave time for each validation and for the final scores."""
    validated = len(data.validation_lines()[0])
    validation = 2 * (validated + min(validated, ROUND_TRIP_LINES)) * costs.line
    test = sum(map(len, data.lines("test"))) * costs.line
    for_steps = seconds - costs.start - validation - test
    return int(for_steps / (costs.step + validation / config.train.validate_every))


def fit_to_time(
    config: Config,
    data: Prepared,
    strategy: tf.distribute.Strategy,
    initial_model: Path | None,
    deadline: float,
) -> Config:
    """`deadline` is a value of `time.monotonic`."""
    log.info("Timing a few steps, to fit the run to %g minutes", config.train.minutes)
    costs = _measure(config, data, strategy, initial_model)
    gc.collect()
    steps = steps_within(deadline - time.monotonic(), costs, config, data)
    if steps < _MIN_STEPS:
        log.warning(
            "%g minutes leave no time to train, so the run takes %d steps: raise --minutes, "
            "which counts preparation too unless that is cached",
            config.train.minutes,
            _MIN_STEPS,
        )
    return config.with_steps(max(steps, _MIN_STEPS))


def _measure(
    config: Config, data: Prepared, strategy: tf.distribute.Strategy, initial_model: Path | None
) -> Costs:
    buckets, began = config.train.buckets, time.monotonic()
    learner = Learner(config, data, strategy, initial_model)

    def seconds_a_step(first: int) -> float:
        before = time.monotonic()
        for step in range(first, first + buckets):
            float(learner.learn(step).gradient_norm)  # waits for the device
        return (time.monotonic() - before) / buckets

    seconds_a_step(first=1)
    start = time.monotonic() - began
    shares = [(number + 0.5) / _TIMED_ROUNDS for number in range(_TIMED_ROUNDS)]
    step = statistics.fmean(seconds_a_step(2 + int(share * config.train.steps)) for share in shares)

    translator = Translator(data.pipeline, TensorFlowBackend(learner.state.model, config.search))
    lines = data.validation_lines()[0][:_TIMED_LINES]
    before = time.monotonic()
    translator.translate_in_detail(lines[:1], BOTH_DIRECTIONS[0])
    tracing, before = time.monotonic() - before, time.monotonic()
    translator.translate_in_detail(lines, BOTH_DIRECTIONS[0])
    line = _TRAINED_LENGTH * (time.monotonic() - before) / len(lines)
    # Validation and the final scores each trace both directions.
    return Costs(start + 4 * tracing, step, line)
