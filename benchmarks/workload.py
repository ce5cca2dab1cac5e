"""The model shapes and the sentences that every contender gets."""

import functools
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from data_prep.corpora import open_corpus
from data_prep.stages import Prepared
from data_prep.text.symbols import FIRST_PIECE, PAD
from unmt_tf.config.compose import compose
from unmt_tf.config.schema import Config
from unmt_tf.data.batches import Batch, Batches, sentence_batches
from unmt_tf.prepare import prepare_data


@dataclass(frozen=True)
class Size:
    width: int
    layers: int
    tokens: int  # of both languages together

    def config(self, reg: str = "none", *assignments: str) -> Config:
        shape = {
            "model.width": self.width,
            "model.layers": self.layers,
            "model.heads": max(4, self.width // 64),
            "model.feed_forward": 4 * self.width,
            "back_translation.word_by_word": 0,
        }
        return compose("basic", reg=reg, values=shape, assignments=assignments)

    @property
    def pieces(self) -> list[range]:
        middle = (FIRST_PIECE + self.tokens) // 2
        return [range(FIRST_PIECE, middle), range(middle, self.tokens)]


THREADS = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
DEFAULT = Size(128, 2, 8_014)
LARGE = Size(512, 4, 30_000)
LARGEST = Size(1024, 6, 60_000)


@functools.cache
def demo() -> Prepared:
    return prepare_data(Config(), open_corpus(Config().languages, Config().data))


def _renumbered(ids: np.ndarray, size: Size) -> np.ndarray:
    """The second language's ids move to where they start in a vocabulary of that size."""
    second = demo().pipeline.codecs[1].first_id
    return np.where(ids >= second, ids - second + size.pieces[1].start, ids).astype(np.int32)


@functools.cache
def _readers(config: Config) -> dict[str, Batches]:
    return {n: sentence_batches(config, demo(), n) for n in ("denoising", "back_translation")}


def batches(
    size: Size, config: Config, step: int, part: int = 0, parts: int = 1
) -> dict[str, Batch]:
    """The denoising batch and the back-translation batch of a step on the demo corpus."""
    own = {name: read(step, part, parts) for name, read in _readers(config).items()}
    return {name: each._replace(ids=_renumbered(each.ids, size)) for name, each in own.items()}


def tokens(config: Config, steps: Sequence[int]) -> tuple[int, int]:
    """The real tokens of some steps, padding left out: those denoised and those back-translated."""
    first, second = (
        sum((read(s).ids != PAD).sum() for s in steps) for read in _readers(config).values()
    )
    return int(first), int(second)


def padding(config: Config, steps: Sequence[int]) -> float:
    """The share of target positions that hold no token."""
    positions = sum(read(step).ids.size for step in steps for read in _readers(config).values())
    return 1 - sum(tokens(config, steps)) / positions


def sentences(count: int = 1000) -> list[list[int]]:
    """Longest first, which is how every contender batches them."""
    real = demo().real()[0]
    return sorted((real[index].tolist() for index in range(count)), key=len, reverse=True)


def operations(size: Size, steps: Sequence[int]) -> float:
    """Of the products with weights, for real tokens alone: 2 a weight forward and 4 backward."""
    encoder, decoder = 12 * size.layers * size.width**2, 16 * size.layers * size.width**2
    denoised, generated = tokens(size.config(), steps)
    weights = encoder + decoder + size.tokens / 2 * size.width
    return weights * (6 * (denoised + generated) + 2 * generated)
