"""The default recipe's work on the demo, which both sides get. It imports no framework."""

import functools
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from benchmarks import workload
from data_prep.common.id_arrays import Ints
from data_prep.stages.prepared import Prepared
from unmt_tf.config.request import DEFAULT_RECIPE, Request
from unmt_tf.config.schema import Config
from unmt_tf.model.batch_layout import pad
from unmt_tf.training.data.batches import Batches, Purpose, sentence_batches
from unmt_tf.training.schedules import scheduled_values

BASELINE_BUCKETS = 6  # Eager PyTorch compiles nothing, and so can afford many.


class BaselineBatch(NamedTuple):
    """Each is [2 · batch, length], and has the first language's half first."""

    clean: Ints  # to denoise
    real: Ints
    synthetic: Ints  # the lexicon's translations of `real`


class PackedRows(NamedTuple):
    """Counts on the target side."""

    tokens_read: int
    tokens_trained: int  # less the pairs that found no room
    positions: int


def data() -> Prepared:
    return workload.demo(DEFAULT_RECIPE)


def config(*assignments: str) -> Config:
    return Request(assignments=assignments).config


def with_sources_made_ahead(precision: str) -> Config:
    """Cached back-translations reach the step as the lexicon's do. Making them is timed apart."""
    return config("back_translation.word_by_word=1", f"train.precision={precision}")


def share_from_the_model() -> float:
    """Of the whole run's synthetic sources."""
    default = config()
    values = (scheduled_values(default, step + 1) for step in range(default.train.steps))
    return 1 - statistics.fmean(value["back_translation.word_by_word"] for value in values)


@functools.cache
def _readers(of: Config) -> tuple[Batches, Batches]:
    return (
        sentence_batches(of, of.denoising, data(), Purpose.DENOISING),
        sentence_batches(of, of.back_translation, data(), Purpose.BACK_TRANSLATION),
    )


@functools.cache
def baseline_config() -> Config:
    return config("train.packing=0", f"train.buckets={BASELINE_BUCKETS}")


def tokens(of: Config, steps: Sequence[int]) -> int:
    """Real target tokens, with EOS."""
    return sum(int((reader.read(step).ids > 0).sum()) for reader in _readers(of) for step in steps)


def baseline_batch(step: int) -> BaselineBatch:
    denoising, translation = _readers(baseline_config())

    def sentences(reader: Batches, texts: Sequence) -> Ints:
        return pad([texts[i][n] for i in (0, 1) for n in reader.sentence_numbers(step, i)])

    real, synthetic = denoising.texts, data().synthetic()
    return BaselineBatch(
        sentences(denoising, real), sentences(translation, real), sentences(translation, synthetic)
    )


def sentences_of_a_round() -> list[list[list[int]]]:
    """By language, longest first: the real ones of `back_translation.ahead` steps."""
    default = config()
    reader, steps = _readers(default)[1], range(1, default.back_translation.ahead + 1)
    texts = [
        [text[n].tolist() for step in steps for n in reader.sentence_numbers(step, language)]
        for language, text in enumerate(reader.texts)
    ]
    return [sorted(text, key=len, reverse=True) for text in texts]
