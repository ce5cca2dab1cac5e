"""The (source, real target) pairs of Eq. 2, wherever their sources come from.

    ParallelPairs   the user's parallel sentences
    LexiconPairs    the initial lexicon's translations, made in preparation
    LivePairs       the model's back-translations, made inside the step
    CachedPairs     the model's back-translations, made ahead and stored (`cached_pairs.py`)

The last two take the share `back_translation.word_by_word` of their sources from the lexicon.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.id_arrays import Ints
from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.model.batch_layout import Sentence, pad
from unmt_tf.model.transformer import Transformer
from unmt_tf.search.generation import generate
from unmt_tf.training.data.batches import (
    WHOLE_BATCH,
    Batches,
    IdSentences,
    MeanLengths,
    Purpose,
    Shard,
    sentence_batches,
)

_LONG_SOURCE = 0.99  # The quantile of a bucket's parallel sources at which they are cut.


class PairBatch(NamedTuple):
    """The first axis is the language of the target."""

    target: Any  # [2, batch, length]: real sentences
    keys: Any  # [2, batch]: the seed of each pair's noise and dropout
    source: Any  # [2, batch, source length]: the translations that were made before the step


def _max_source_length(target_length: int) -> int:
    """Longer sources are cut. This is tighter than in translation: all rows are padded to it."""
    return target_length + target_length // 8 + 2


class Pairs:
    """All that a translation objective knows about its data. Steps count from 1."""

    def __init__(self, batches: Batches, translations: Sequence[IdSentences] | None) -> None:
        """`translations` are those of the batches' texts, if any were made before training."""
        self.batches, self._translations = batches, translations

    def mean_lengths(self) -> MeanLengths:
        return MeanLengths(self.batches.mean_length(self._translations), self.batches.mean_length())

    def prepare(self, step: int) -> Iterator[None]:
        """Does any slow work that the step needs first. It yields wherever a run may stop."""
        return iter(())

    def read(self, step: int, shard: Shard = WHOLE_BATCH) -> PairBatch:
        real = self.batches.read(step, shard)
        batch_size, source_length = self.batches.shape(step).sentences, self._source_length(step)
        sources = []
        for language in (0, 1):
            numbers = self.batches.sentence_numbers(step, language, shard)
            sources.append(pad([self._source(language, n) for n in numbers], source_length))
        return PairBatch(real.ids, real.keys, shard.filled(np.stack(sources), batch_size))

    def lexicon_first(
        self, batch: Any, draw: tf.Tensor, scheduled: Mapping[str, tf.Tensor]
    ) -> tf.Tensor:
        """A uniform number for each pair, lowest for those whose source is the lexicon's."""
        return draw  # `sources_in_step` chooses by it.

    def sources_in_step(
        self, batch: PairBatch, draw: tf.Tensor, scheduled: Mapping[str, tf.Tensor]
    ) -> tf.Tensor:
        """[2 · batch, source length]: the sources to train on. It runs in the compiled step.

        Here the batch's first two axes are one. `draw` is a uniform number for each pair.
        """
        return batch.source

    def _source_length(self, step: int) -> int:
        return _max_source_length(self.batches.shape(step).length)

    def _source(self, language: int, number: int) -> Sentence:
        """The translation of the real sentence of that language and number, or nothing."""
        return self._translations[language][number] if self._translations else []


class LexiconPairs(Pairs):
    def __init__(self, config: Config, data: Prepared) -> None:
        section = config.back_translation
        batches = sentence_batches(config, section, data, Purpose.BACK_TRANSLATION)
        super().__init__(batches, data.synthetic())


class ParallelPairs(Pairs):
    """Beside back-translation, their batch grows with their number, up to that one's size."""

    def __init__(self, config: Config, data: Prepared) -> None:
        sources, targets = zip(*data.parallel(), strict=True)
        train, tokens = config.train, config.back_translation.batch_tokens
        if config.uses("back_translation.weight"):
            size = np.mean([len(text.ids) + len(text) for text in targets])
            tokens = min(tokens, math.ceil(config.parallel.passes * size / train.steps))
        self.share_of_batch = tokens / config.back_translation.batch_tokens
        seed = [config.seed, Purpose.PARALLEL]
        batches = Batches(targets, tokens, train.buckets, seed, is_stratified=train.packing > 0)
        super().__init__(batches, sources)
        self._source_lengths = [
            max(_long_source(sources[i].lengths()[batches.members(i, bucket)]) for i in (0, 1))
            for bucket in range(train.buckets)
        ]

    def _source_length(self, step: int) -> int:
        return self._source_lengths[self.batches.bucket(step)]


def _long_source(lengths: Ints) -> int:
    return 1 + int(np.quantile(lengths, _LONG_SOURCE, method="higher"))


class LivePairs(LexiconPairs):
    """As in Ai & Fang: greedy, with dropout off, by the weights that the step then updates."""

    def __init__(self, config: Config, data: Prepared, model: Transformer) -> None:
        super().__init__(config, data)
        self._model = model

    def sources_in_step(
        self, batch: PairBatch, draw: tf.Tensor, scheduled: Mapping[str, tf.Tensor]
    ) -> tf.Tensor:
        from_lexicon = draw < scheduled["back_translation.word_by_word"]
        generated = generate(
            self._model,
            batch.target,
            BOTH_DIRECTIONS,
            length=batch.source.shape[1],
            is_wanted=~from_lexicon,
        )
        return tf.where(from_lexicon[:, None], batch.source, tf.stop_gradient(generated))
