"""The (source, real target) pairs of Eq. 2. The classes differ in where the sources come from:

    ParallelPairs   the user's parallel sentences
    LexiconPairs    the translations that preparation made with the initial lexicon
    LivePairs       the model's back-translations, made inside the step
    CachedPairs     the model's back-translations, made ahead and stored (`cached_pairs.py`)

The last two take a share of their sources, `back_translation.word_by_word`, from the lexicon.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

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
    Array,
    Batches,
    IdSentences,
    MeanLengths,
    Purpose,
    Shard,
    sentence_batches,
)

# Parallel sources are cut at this quantile of their bucket's lengths. A higher one cuts fewer, and
# pads every row more.
_SOURCE_LENGTH_QUANTILE = 0.99


class PairBatch(NamedTuple):
    """Sentence pairs in both directions. The first axis is the language of the target."""

    target: Array  # [2, batch, length]: real sentences
    keys: Array  # [2, batch]: the seed of each pair's noise and dropout
    source: Array  # [2, batch, source length]: the translations that were made before the step
    is_generated: Array  # [2, batch]: whether the model made `source`, ahead of the step


def _max_source_length(target_length: int) -> int:
    """Returns the length at which synthetic sources are cut.

    It is tighter than the limit in translation, because every row is padded to it.
    """
    return target_length + target_length // 8 + 2


class Pairs:
    """Provides batches of (source, target) pairs to an objective. Steps count from 1.

    `read` runs in Python. `sources_in_step` and `lexicon_first` run inside the compiled step, where
    the first two axes of the batch have been merged into one of size 2 · batch.
    """

    def __init__(self, batches: Batches, translations: Sequence[IdSentences] | None) -> None:
        """Pairs the targets in `batches` with their `translations`, if there are any yet.

        `translations[language][i]` is the source for sentence i of that language.
        """
        self.batches, self._translations = batches, translations

    def mean_lengths(self) -> MeanLengths:
        """Returns the mean lengths of the sources and the targets."""
        return MeanLengths(self.batches.mean_length(self._translations), self.batches.mean_length())

    def prepare(self, step: int) -> Iterator[None]:
        """Does any slow work that `read` needs, and yields wherever the run may safely stop."""
        return iter(())

    def read(self, step: int, shard: Shard = WHOLE_BATCH) -> PairBatch:
        """Returns one shard of this step's targets, with their stored sources."""
        real = self.batches.read(step, shard)
        batch_size, source_length = self.batches.shape(step).sentences, self._source_length(step)
        sources = []
        for language in (0, 1):
            numbers = self.batches.sentence_numbers(step, language, shard)
            sources.append(pad([self._source(language, n) for n in numbers], source_length))
        source = shard.filled(np.stack(sources), batch_size)
        return PairBatch(real.ids, real.keys, source, np.zeros(real.keys.shape, bool))

    def lexicon_first(
        self, batch: PairBatch, draw: tf.Tensor, scheduled: Mapping[str, tf.Tensor]
    ) -> tf.Tensor:
        """Returns a uniform number for each pair that is lowest where the source is the lexicon's.

        Noise goes to the pairs with the lowest numbers, and so to the lexicon's sources first.
        `draw` is a uniform number for each pair, of shape [2 · batch].
        """
        return draw  # `sources_in_step` gives the lexicon's sources to the lowest draws.

    def sources_in_step(
        self, batch: PairBatch, draw: tf.Tensor, scheduled: Mapping[str, tf.Tensor]
    ) -> tf.Tensor:
        """Returns the sources to train on, of shape [2 · batch, source length].

        `draw` is the result of `lexicon_first`.
        """
        return batch.source

    def _source_length(self, step: int) -> int:
        return _max_source_length(self.batches.shape(step).length)

    def _source(self, language: int, number: int) -> Sentence:
        """Returns the stored source for that target sentence, or an empty one if there is none."""
        return self._translations[language][number] if self._translations else []


class LexiconPairs(Pairs):
    """Pairs of a monolingual sentence and the translation that preparation made of it."""

    def __init__(self, config: Config, data: Prepared) -> None:
        section = config.back_translation
        batches = sentence_batches(config, section, data, Purpose.BACK_TRANSLATION)
        super().__init__(batches, data.synthetic())


class ParallelPairs(Pairs):
    """Pairs from the user's parallel text.

    If the run also back-translates, the batch is sized so that the run makes `parallel.passes`
    passes over the pairs. It is never larger than the back-translation batch, unless
    `parallel.batch_tokens` says so.

    Attributes:
        share_of_batch: The size of this batch relative to the back-translation batch.
    """

    def __init__(self, config: Config, data: Prepared) -> None:
        sources, targets = zip(*data.parallel(), strict=True)
        train, tokens = config.train, config.back_translation.batch_tokens
        if config.parallel.batch_tokens:
            tokens = config.parallel.batch_tokens
        elif config.uses("back_translation.weight"):
            text_tokens = np.mean([len(text.ids) + len(text) for text in targets])
            tokens = min(tokens, math.ceil(config.parallel.passes * text_tokens / train.steps))
        self.share_of_batch = tokens / config.back_translation.batch_tokens
        seed = [config.seed, Purpose.PARALLEL]
        batches = Batches(targets, tokens, train.buckets, seed, is_stratified=train.packing > 0)
        super().__init__(batches, sources)
        self._source_lengths = []  # by bucket
        for bucket in range(train.buckets):
            lengths = [sources[i].lengths()[batches.members(i, bucket)] for i in (0, 1)]
            self._source_lengths.append(max(map(_padded_source_length, lengths)))

    def _source_length(self, step: int) -> int:
        return self._source_lengths[self.batches.bucket(step)]


def _padded_source_length(lengths: Ints) -> int:
    """Returns a length that holds nearly all sources of these lengths, with their EOS."""
    return 1 + int(np.quantile(lengths, _SOURCE_LENGTH_QUANTILE, method="higher"))


class LivePairs(LexiconPairs):
    """Pairs whose sources the model generates inside the step, as in Ai & Fang.

    Generation is greedy, has no dropout, and uses the weights that the step then updates.
    """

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
