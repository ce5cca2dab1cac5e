"""How long a run takes, and how many steps fit `train.minutes`, from a model that is dropped."""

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

_MIN_STEPS = 100
_TIMED_ROUNDS = 5  # over all buckets, spread over the run, since schedules change a step's cost
_TIMED_STEPS = 4  # of a round, at least
_TIMED_LINES = 64
_TIMED_SENTENCES = 1000  # that are back-translated
_TRAINED_LENGTH = 0.6  # of a translation, against an untrained model's, which never stops early
log = logging.getLogger(__name__)


class Costs(NamedTuple):
    """In seconds."""

    start: float  # building the model and compiling the step
    step: float
    line: float  # of translation


def seconds_for(costs: Costs, config: Config, data: Prepared) -> float:
    """Of the run, from its prepared data to its scores. A pre-training step counts as any other."""
    once, a_step = _once_and_a_step(costs, config, data)
    return once + a_step * (config.train.steps + config.pretraining.steps)


def steps_within(seconds: float, costs: Costs, config: Config, data: Prepared) -> int:
    """The most steps that leave time for each validation and for the final scores."""
    once, a_step = _once_and_a_step(costs, config, data)
    return int((seconds - once) / a_step)


def fitted_to(seconds: float, costs: Costs, config: Config, data: Prepared) -> Config:
    steps = steps_within(seconds, costs, config, data)
    if steps < _MIN_STEPS:
        log.warning(
            "%g minutes leave no time to train, so the run takes %d steps: raise --minutes, "
            "which counts preparation too unless that is cached",
            config.train.minutes,
            _MIN_STEPS,
        )
    return config.with_steps(max(steps, _MIN_STEPS))


def _once_and_a_step(costs: Costs, config: Config, data: Prepared) -> tuple[float, float]:
    validated = len(data.validation_lines()[0])
    validation = 2 * (validated + min(validated, ROUND_TRIP_LINES)) * costs.line
    test = sum(map(len, data.lines("test"))) * costs.line
    spot_lines = len(spot_check_steps(config.train)) * 4 * min(validated, SPOT_LINES)
    spot_checks = spot_lines * costs.line / config.search.beam  # They are greedy.
    once = costs.start + validation + test + spot_checks
    return once, costs.step + validation / config.train.validate_every


def fit_to_time(
    config: Config,
    data: Prepared,
    strategy: tf.distribute.Strategy,
    initial_model: Path | None,
    deadline: float,
) -> Config:
    """`deadline` is a value of `time.monotonic`."""
    costs = measure(config, data, strategy, initial_model)
    gc.collect()
    return fitted_to(deadline - time.monotonic(), costs, config, data)


def measure(
    config: Config, data: Prepared, strategy: tf.distribute.Strategy, initial_model: Path | None
) -> Costs:
    log.info("Timing a few steps")
    section, began = config.back_translation, time.monotonic()
    generates_ahead = section.mode != "live" and config.uses("back_translation.weight")
    timed = config
    if generates_ahead:  # Outside a run, the step itself would generate.
        timed = replace(config, back_translation=replace(section, word_by_word=1))
    learner = Learner(timed, data, strategy, initial_model)
    building = time.monotonic() - began

    # First, since a few steps may teach a model to end every sentence at once.
    backend = TensorFlowBackend(learner.state.model, config.search)
    tracing, line = _seconds_a_line(Translator(data.pipeline, backend), data)
    generation = _generation_a_step(config, data, backend) if generates_ahead else 0

    def seconds_a_step(first: int, steps: int) -> float:
        before = time.monotonic()
        for step in range(first, first + steps):
            float(learner.learn(step).gradient_norm)  # waits for the device
        return (time.monotonic() - before) / steps

    buckets = config.train.buckets
    compiling = buckets * seconds_a_step(1, buckets)
    steps = buckets * math.ceil(_TIMED_STEPS / buckets)
    step = statistics.fmean(seconds_a_step(first, steps) for first in _spread_steps(config))
    # Validation and the final scores each trace both directions.
    return Costs(building + compiling + 4 * tracing, step + generation, line)


def _spread_steps(config: Config, count: int = _TIMED_ROUNDS) -> list[int]:
    return [2 + int((number + 0.5) / count * config.train.steps) for number in range(count)]


def _seconds_a_line(translator: Translator, data: Prepared) -> tuple[float, float]:
    """To trace the search, and for each line after that."""
    lines, before = data.validation_lines()[0][:_TIMED_LINES], time.monotonic()
    translator.translate_in_detail(lines[:1], BOTH_DIRECTIONS[0])
    tracing, before = time.monotonic() - before, time.monotonic()
    translator.translate_in_detail(lines, BOTH_DIRECTIONS[0])
    return tracing, _TRAINED_LENGTH * (time.monotonic() - before) / len(lines)


def _generation_a_step(config: Config, data: Prepared, backend: TensorFlowBackend) -> float:
    """The seconds that back-translating ahead adds to a step, on average over the run."""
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
