"""The batches of the `quick` recipe on the demo, for every system. It imports no framework."""

import functools
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from benchmarks import workload
from data_prep.common.id_arrays import Ints
from data_prep.stages.prepared import Prepared
from unmt_tf.config.request import Request
from unmt_tf.config.schema import Config
from unmt_tf.model.batch_layout import pad
from unmt_tf.training.data.batches import Batches, Purpose, sentence_batches
from unmt_tf.training.schedules import scheduled_values

RECIPE = "quick"
BASELINE_BUCKETS = 6  # Eager PyTorch compiles nothing, so it can afford many length buckets.


class BaselineBatch(NamedTuple):
    """A step's ids. Each array is [2 · batch, length], with the first language's rows first."""

    clean: Ints  # the sentences to denoise
    real: Ints  # the targets of back-translation
    synthetic: Ints  # the lexicon's translations of `real`


class PackedRows(NamedTuple):
    """How well some steps fill their packed rows, counted on the target side."""

    tokens_read: int
    tokens_trained: int  # those read, without the pairs that did not fit in a row
    positions: int  # the size of all rows, with their padding


def data() -> Prepared:
    """Returns the demo corpus as the recipe prepares it."""
    return workload.demo(RECIPE)


def config(*assignments: str) -> Config:
    """Returns the recipe's config, changed by assignments of the form `key=value`."""
    return Request(RECIPE, assignments=assignments).config


def config_without_generation(precision: str) -> Config:
    """Returns the config in which the lexicon makes every synthetic source.

    Its step costs the same as one on cached back-translations, whose generation is timed apart.
    """
    return config("back_translation.word_by_word=1", f"train.precision={precision}")


def back_translated_share() -> float:
    """Returns the share of a whole run's synthetic sources that the model makes."""
    default = config()
    values = (scheduled_values(default, step + 1) for step in range(default.train.steps))
    return 1 - statistics.fmean(value["back_translation.word_by_word"] for value in values)


@functools.cache
def _readers(run_config: Config) -> tuple[Batches, Batches]:
    """Returns the batch readers for denoising and for back-translation."""
    return (
        sentence_batches(run_config, run_config.denoising, data(), Purpose.DENOISING),
        sentence_batches(run_config, run_config.back_translation, data(), Purpose.BACK_TRANSLATION),
    )


@functools.cache
def baseline_config() -> Config:
    """Returns the config whose batches the PyTorch baseline reads: bucketed instead of packed."""
    return config("train.packing=0", f"train.buckets={BASELINE_BUCKETS}")


def tokens(run_config: Config, steps: Sequence[int]) -> int:
    """Returns the number of target tokens that these steps read, with EOS but without padding."""
    batches = (reader.read(step) for reader in _readers(run_config) for step in steps)
    return sum(int((batch.ids > 0).sum()) for batch in batches)


def baseline_batch(step: int) -> BaselineBatch:
    """Returns the baseline's batch for a step, padded only to its longest sentences."""
    denoising, translation = _readers(baseline_config())

    def sentences(reader: Batches, texts: Sequence) -> Ints:
        return pad([texts[i][n] for i in (0, 1) for n in reader.sentence_numbers(step, i)])

    real, synthetic = denoising.texts, data().synthetic()
    return BaselineBatch(
        sentences(denoising, real), sentences(translation, real), sentences(translation, synthetic)
    )


def sentences_of_a_round() -> list[list[list[int]]]:
    """Returns the ids of the sentences that one round of generation translates, by language.

    A round covers `back_translation.ahead` steps. The longest sentence comes first.
    """
    default = config()
    reader, steps = _readers(default)[1], range(1, default.back_translation.ahead + 1)
    texts = [
        [text[n].tolist() for step in steps for n in reader.sentence_numbers(step, language)]
        for language, text in enumerate(reader.texts)
    ]
    return [sorted(text, key=len, reverse=True) for text in texts]
