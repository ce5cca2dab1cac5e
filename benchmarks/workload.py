"""The model shapes and the sentences that every contender gets. It imports no framework."""

import functools
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from data_prep.stages.prepared import Prepared
from data_prep.vocabulary.symbols import FIRST_SUBWORD, PAD
from unmt_tf.api.preparation import prepare_data
from unmt_tf.config.request import Request
from unmt_tf.config.schema import Config
from unmt_tf.model.processor import has_bfloat16
from unmt_tf.training.data.batches import (
    WHOLE_BATCH,
    Batch,
    Batches,
    Purpose,
    Shard,
    sentence_batches,
)


@dataclass(frozen=True)
class Size:
    """The shape of a model that is measured."""

    width: int
    layers: int
    vocabulary_size: int  # of both languages together

    def config(self, reg: str = "none", *assignments: str) -> Config:
        """Returns the `basic` recipe at this size, with a regularizer and `key=value` changes."""
        shape = {
            "model.width": self.width,
            "model.layers": self.layers,
            "model.heads": max(4, self.width // 64),
            "model.feed_forward": 4 * self.width,
            "back_translation.word_by_word": 0,
        }
        return Request("basic", reg=reg, values=shape, assignments=assignments).config

    @property
    def subword_ids(self) -> list[range]:
        """Returns the ids of each language, which has half of the vocabulary."""
        middle = (FIRST_SUBWORD + self.vocabulary_size) // 2
        return [range(FIRST_SUBWORD, middle), range(middle, self.vocabulary_size)]


THREADS = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
PRECISIONS = ("float32", "bfloat16") if has_bfloat16() else ("float32",)
SMALL = Size(128, 2, 8_014)
LARGE = Size(512, 4, 30_000)
LARGEST = Size(1024, 6, 60_000)
PEAK_SIDE = 3072  # the side of the square matrices whose product shows the CPU's peak speed


@functools.cache
def demo(recipe: str = "basic") -> Prepared:
    """Returns the demo corpus as the recipe prepares it."""
    return prepare_data(Request(recipe).config)


def _renumbered(ids: np.ndarray, size: Size) -> np.ndarray:
    """Returns the ids with the second language's moved to its range in that size's vocabulary."""
    second = demo().pipeline.codecs[1].first_id
    return np.where(ids >= second, ids - second + size.subword_ids[1].start, ids).astype(np.int32)


@functools.cache
def _readers(config: Config) -> dict[str, Batches]:
    return {
        "denoising": sentence_batches(config, config.denoising, demo(), Purpose.DENOISING),
        "back_translation": sentence_batches(
            config, config.back_translation, demo(), Purpose.BACK_TRANSLATION
        ),
    }


def batches(size: Size, config: Config, step: int, shard: Shard = WHOLE_BATCH) -> dict[str, Batch]:
    """Returns the demo sentences that a step denoises and back-translates, by objective."""
    read = {name: reader.read(step, shard) for name, reader in _readers(config).items()}
    return {name: batch._replace(ids=_renumbered(batch.ids, size)) for name, batch in read.items()}


def tokens(config: Config, steps: Sequence[int]) -> tuple[int, int]:
    """Returns how many tokens the steps denoise and how many they back-translate, less padding."""
    denoised, back_translated = (
        sum(int((reader.read(step).ids != PAD).sum()) for step in steps)
        for reader in _readers(config).values()
    )
    return denoised, back_translated


def padding(config: Config, steps: Sequence[int]) -> float:
    """Returns the share of the steps' target positions that hold padding."""
    readers = _readers(config).values()
    positions = sum(reader.read(step).ids.size for step in steps for reader in readers)
    return 1 - sum(tokens(config, steps)) / positions


def sentences(count: int = 1000) -> list[list[int]]:
    """Returns the ids of some demo sentences, longest first, as every contender batches them."""
    real = demo().real()[0]
    return sorted((real[index].tolist() for index in range(count)), key=len, reverse=True)


def operations(size: Size, steps: Sequence[int]) -> float:
    """Returns the floating-point operations of the steps' products of weights with real tokens.

    Each weight costs 2 operations forward and 4 backward, and 2 more for a generated token.
    """
    encoder, decoder = 12 * size.layers * size.width**2, 16 * size.layers * size.width**2
    denoised, generated = tokens(size.config(), steps)
    weights = encoder + decoder + size.vocabulary_size / 2 * size.width
    return weights * (6 * (denoised + generated) + 2 * generated)
