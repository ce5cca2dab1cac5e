"""Estimates how long a run takes, and how many steps fit into `train.minutes`.

The estimates come from timing a few steps of a model that is then thrown away.
"""

import gc
import logging
import math
import statistics
import time
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import tensorflow as tf

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.model.batch_layout import Sentence
from unmt_tf.training.data.batches import Purpose, sentence_batches
from unmt_tf.training.learner import Learner
from unmt_tf.training.schedules import scheduled_values
from unmt_tf.training.validation import ROUND_TRIP_LINES, SPOT_LINES, spot_check_steps
from unmt_tf.translation.tensorflow_backend import TensorFlowBackend
from unmt_tf.translation.translator import Translator

_MIN_STEPS = 100  # A run takes at least this many, however little time it is given.
# Higher values of these four give a better estimate, and take longer to measure.
_TIMED_POINTS = 5  # places in the run, since the schedules change what a step costs
_TIMED_STEPS = 4  # at least, at each of those places
_TIMED_LINES = 64  # lines that are translated
_TIMED_SENTENCES = 1000  # sentences that are back-translated
# A trained model's translations are about this long, relative to those of an untrained one, which
# always run to the length limit.
_TRAINED_LENGTH = 0.6
log = logging.getLogger(__name__)


class Costs(NamedTuple):
    """The measured times of a run's parts, in seconds."""

    start: float  # building the model and compiling the step
    step: float  # one training step
    line: float  # translating one line


def seconds_for(costs: Costs, config: Config, data: Prepared) -> float:
    """Returns the time that a run takes, from its prepared data to its final scores.

    A pre-training step is assumed to take as long as any other.
    """
    fixed, per_step = _fixed_and_step_seconds(costs, config, data)
    return fixed + per_step * (config.train.steps + config.pretraining.steps)


def steps_within(seconds: float, costs: Costs, config: Config, data: Prepared) -> int:
    """Returns the most steps that fit into `seconds`, with validation and the final scores."""
    fixed, per_step = _fixed_and_step_seconds(costs, config, data)
    return int((seconds - fixed) / per_step)


def fitted_to(seconds: float, costs: Costs, config: Config, data: Prepared) -> Config:
    """Returns the config with as many steps as fit into `seconds`. Warns if that is too few."""
    steps = steps_within(seconds, costs, config, data)
    if steps < _MIN_STEPS:
        log.warning(
            "%g minutes leave no time to train, so the run takes only %d steps: raise --minutes, "
            "which includes the time to prepare the data",
            config.train.minutes,
            _MIN_STEPS,
        )
    return config.with_steps(max(steps, _MIN_STEPS))


def _fixed_and_step_seconds(costs: Costs, config: Config, data: Prepared) -> tuple[float, float]:
    """Returns the seconds that a run of any length takes, and the seconds that each step adds."""
    validated = len(data.validation_lines()[0])
    validation = 2 * (validated + min(validated, ROUND_TRIP_LINES)) * costs.line
    test = sum(map(len, data.lines("test"))) * costs.line
    spot_lines = len(spot_check_steps(config.train)) * 4 * min(validated, SPOT_LINES)
    spot_checks = spot_lines * costs.line / config.search.beam  # Spot checks use no beam.
    fixed = costs.start + validation + test + spot_checks
    return fixed, costs.step + validation / config.train.validate_every


def fit_to_time(
    config: Config,
    data: Prepared,
    strategy: tf.distribute.Strategy,
    initial_model: Path | None,
    deadline: float,
) -> Config:
    """Times the model, and returns the config with the steps that end by `deadline`.

    `deadline` is a value of `time.monotonic`.
    """
    costs = measure(config, data, strategy, initial_model)
    gc.collect()
    return fitted_to(deadline - time.monotonic(), costs, config, data)


def measure(
    config: Config, data: Prepared, strategy: tf.distribute.Strategy, initial_model: Path | None
) -> Costs:
    """Builds a model, times its steps and its translation, and returns those times."""
    log.info("Timing a few steps, to estimate how long training takes")
    section, started = config.back_translation, time.monotonic()
    generates_ahead = section.mode != "live" and config.uses("back_translation.weight")
    timed = config
    if generates_ahead:  # Without a run folder, the step would generate. That is timed apart.
        timed = replace(config, back_translation=replace(section, word_by_word=1))
    learner = Learner(timed, data, strategy, initial_model)
    building = time.monotonic() - started

    # Translation is timed first, since a few steps may teach the model to write empty sentences.
    backend = TensorFlowBackend(learner.state.model, config.search)
    tracing, line = _translation_seconds(Translator(data.pipeline, backend), data)
    generation = _generation_seconds(config, data, backend) if generates_ahead else 0

    def seconds_per_step(first: int, steps: int) -> float:
        before = time.monotonic()
        for step in range(first, first + steps):
            float(learner.learn(step).gradient_norm)  # waits for the device
        return (time.monotonic() - before) / steps

    buckets = config.train.buckets
    compiling = buckets * seconds_per_step(1, buckets)
    steps = buckets * math.ceil(_TIMED_STEPS / buckets)
    step = statistics.fmean(seconds_per_step(first, steps) for first in _spread_steps(config))
    # Validation and the final scores each trace both directions.
    return Costs(building + compiling + 4 * tracing, step + generation, line)


def _spread_steps(config: Config, count: int = _TIMED_POINTS) -> list[int]:
    """Returns `count` step numbers that are spread evenly over the run."""
    return [2 + int((number + 0.5) / count * config.train.steps) for number in range(count)]


def _translation_seconds(translator: Translator, data: Prepared) -> tuple[float, float]:
    """Returns the seconds to trace the search, and the seconds for each line after that."""
    lines, before = data.validation_lines()[0][:_TIMED_LINES], time.monotonic()
    translator.translate_in_detail(lines[:1], BOTH_DIRECTIONS[0])
    tracing, before = time.monotonic() - before, time.monotonic()
    translator.translate_in_detail(lines, BOTH_DIRECTIONS[0])
    return tracing, _TRAINED_LENGTH * (time.monotonic() - before) / len(lines)


def _generation_seconds(config: Config, data: Prepared, backend: TensorFlowBackend) -> float:
    """Returns the seconds that back-translating ahead adds to an average step of the run."""
    batches = sentence_batches(config, config.back_translation, data, Purpose.BACK_TRANSLATION)
    sentences: list[Sentence] = []
    steps = 0
    while len(sentences) < _TIMED_SENTENCES or steps % config.train.buckets:
        steps += 1
        sentences += [batches.texts[0][number] for number in batches.sentence_numbers(steps, 0)]
    backend.translate(sentences[:1], BOTH_DIRECTIONS[0], beam=1)
    before = time.monotonic()
    backend.translate(sentences, BOTH_DIRECTIONS[0], beam=1)
    both_ways = 2 * _TRAINED_LENGTH * (time.monotonic() - before) / steps
    from_lexicon = (
        min(1, scheduled_values(config, step)["back_translation.word_by_word"])
        for step in _spread_steps(config, 100)
    )
    return both_ways * (1 - statistics.fmean(from_lexicon))
