"""Fits the shape and the dropout of a supervised model to its parallel text and its time."""

import dataclasses
import logging
import math
from collections.abc import Container
from typing import NamedTuple

from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import Config

# A fixed amount of computation is best spent on a model that sees about this many tokens for each
# weight of its layers (Hoffmann et al. 2022).
_TOKENS_PER_WEIGHT = 20
_DROPOUT_BY_PASSES = ((12, 0.2), (4, 0.1))  # Fewer passes than these leave nothing to overfit.
log = logging.getLogger(__name__)


class _Shape(NamedTuple):
    width: int
    layers: int
    feed_forward: int

    @property
    def weights(self) -> int:
        """The number of weights in the layers of the encoder and the decoder."""
        return self.layers * (12 * self.width**2 + 4 * self.width * self.feed_forward)


_SHAPES = (_Shape(128, 2, 512), _Shape(128, 3, 512), _Shape(192, 3, 768), _Shape(256, 4, 1024))


def follows_parallel_text(config: Config) -> bool:
    """Returns whether the run trains a new model mainly on parallel text."""
    is_new = config.train.init is None
    return is_new and config.is_supervised and config.lexicon.method == "alignment"


def with_fitting_shape(config: Config, data: Prepared, explicit: Container[str]) -> Config:
    """Returns the config with the shape that makes the most of the time that its steps take.

    The layers never get more weights than the pairs have tokens. If the user has set a part of the
    shape, which `explicit` would then hold, or the shape is not the smallest, it stays.
    """
    own = _Shape(config.model.width, config.model.layers, config.model.feed_forward)
    if own != _SHAPES[0] or any(f"model.{key}" in explicit for key in (*own._fields, "heads")):
        return config
    tokens_a_step = 2 * (config.parallel.batch_tokens + config.back_translation.batch_tokens)
    best = math.sqrt(own.weights * config.train.steps * tokens_a_step / _TOKENS_PER_WEIGHT)
    fitting = [shape for shape in _SHAPES if shape.weights <= 2 * _tokens(data)] or [own]
    shape = min(fitting, key=lambda shape: abs(math.log(shape.weights / best)))
    if shape != own:
        log.info("The text and the time allow %d layers of width %d", shape.layers, shape.width)
    return dataclasses.replace(config, model=dataclasses.replace(config.model, **shape._asdict()))


def with_fitting_dropout(config: Config, data: Prepared, explicit: Container[str]) -> Config:
    """Returns the config with more dropout the more often it passes over the pairs."""
    passes = config.train.steps * config.parallel.batch_tokens / _tokens(data)
    dropout = next((rate for fewest, rate in _DROPOUT_BY_PASSES if passes >= fewest), 0)
    if "model.dropout" in explicit or dropout <= config.model.dropout:
        return config
    log.info("With that many passes, the model gets a dropout of %g", dropout)
    return dataclasses.replace(config, model=dataclasses.replace(config.model, dropout=dropout))


def _tokens(data: Prepared) -> int:
    """Returns the number of tokens on the longer side of the pairs."""
    return max(len(targets.ids) + len(targets) for _, targets in data.parallel())
