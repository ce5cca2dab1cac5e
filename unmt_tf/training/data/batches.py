"""Batches as a function of (seed, step), so that a run resumes from its step number alone."""

import enum
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from data_prep.common.id_arrays import Ints
from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import BackTranslationConfig, Config, DenoisingConfig
from unmt_tf.model.batch_layout import pad

_GOLDEN_RATIO = (1 + 5**0.5) / 2
_KEPT = 0.995  # The few longest sentences would pad every row of the last bucket.


class Purpose(enum.IntEnum):
    """Joins the run's seed, so that each purpose has random draws of its own."""

    DENOISING = 0
    BACK_TRANSLATION = 1
    PRETRAINING = 2
    AGREEMENT = 3
    CACHED_SOURCES = 4
    PARALLEL = 5


class IdSentences(Protocol):
    """One language's sentences, as ids."""

    def __getitem__(self, index: int) -> Ints: ...

    def lengths(self) -> Ints: ...


class Shard(NamedTuple):
    """The part of a step's batch that one device takes at a time: one of `total` equal ones."""

    number: int = 0
    total: int = 1

    def size(self, batch_size: int) -> int:
        return math.ceil(batch_size / self.total)

    def rows(self, batch_size: int) -> slice:
        size = self.size(batch_size)
        return slice(self.number * size, (self.number + 1) * size)

    def filled(self, array: Ints, batch_size: int) -> Ints:
        """[2, rows, ...] with rows of zeros added, since the last shards may be short."""
        padding = [(0, 0)] * array.ndim
        padding[1] = (0, self.size(batch_size) - array.shape[1])
        return np.pad(array, padding)


WHOLE_BATCH = Shard()


class BatchShape(NamedTuple):
    sentences: int  # of each language
    length: int


class MeanLengths(NamedTuple):
    """Of a batch's pairs, with EOS, in the direction where each is longer."""

    source: float
    target: float


class Batch(NamedTuple):
    """The first axis is the language. Sentences close with EOS, and PAD follows."""

    ids: Any  # [2, batch, length]
    keys: Any  # [2, batch]: the seed of each sentence's noise and dropout


class Batches:
    """Steps, which count from 1, take the length buckets in turn."""

    def __init__(
        self,
        texts: Sequence[IdSentences],
        tokens: int,
        buckets: int,
        seed: Sequence[int],
        sentences: int = 0,
        is_stratified: bool = False,
    ) -> None:
        """A batch has about `tokens` of each language, and each bucket an equal share of tokens.

        With `sentences`, a batch has that many, and each bucket an equal share of the sentences.
        If `is_stratified`, each batch draws evenly from the lengths of its bucket.
        """
        self.texts, self._seed, self._is_stratified = texts, seed, is_stratified
        lengths = [text.lengths() + 1 for text in texts]
        # The numbers of the sentences in each bucket, by language.
        self._members = [_buckets(lengths[language], buckets, sentences > 0) for language in (0, 1)]
        self.shapes = []  # by bucket
        for bucket in range(buckets):
            first, second = (lengths[i][self._members[i][bucket]] for i in (0, 1))
            batch_size = sentences or max(1, round(2 * tokens / (first.mean() + second.mean())))
            self.shapes.append(BatchShape(batch_size, int(max(first.max(), second.max()))))
        self._shuffled: dict[tuple[int, int], tuple[int, Ints]] = {}  # each bucket's current pass

    def bucket(self, step: int) -> int:
        return (step - 1) % len(self.shapes)

    def members(self, language: int, bucket: int) -> Ints:
        """The numbers of its sentences."""
        return self._members[language][bucket]

    def mean_length(self, texts: Sequence[IdSentences] | None = None) -> float:
        """With EOS, in the language where it is greater. `texts` may be the translations."""
        return max(
            float(text.lengths()[np.concatenate(members)].mean()) + 1
            for text, members in zip(texts or self.texts, self._members, strict=True)
        )

    def shape(self, step: int) -> BatchShape:
        return self.shapes[self.bucket(step)]

    def read(self, step: int, shard: Shard = WHOLE_BATCH) -> Batch:
        batch_size, length = self.shape(step)
        ids = [
            pad([text[number] for number in self.sentence_numbers(step, language, shard)], length)
            for language, text in enumerate(self.texts)
        ]
        rng = np.random.default_rng([*self._seed, step - 1])
        keys = rng.integers(2**32, size=(2, batch_size))
        keys = keys[:, shard.rows(batch_size)].astype(np.uint32)
        return Batch(shard.filled(np.stack(ids), batch_size), shard.filled(keys, batch_size))

    def sentence_numbers(self, step: int, language: int, shard: Shard = WHOLE_BATCH) -> list[int]:
        turn, bucket = divmod(step - 1, len(self.shapes))
        batch_size = self.shapes[bucket].sentences
        positions = range(turn * batch_size, (turn + 1) * batch_size)[shard.rows(batch_size)]
        return [self._sentence_number(language, bucket, position) for position in positions]

    def _sentence_number(self, language: int, bucket: int, position: int) -> int:
        """At that position of an endless sequence of shuffled passes over a bucket."""
        members = self._members[language][bucket]
        pass_number, index = divmod(position, len(members))
        shuffled_pass, order = self._shuffled.get((language, bucket), (None, members))
        if shuffled_pass != pass_number:
            rng = np.random.default_rng([*self._seed, pass_number, bucket, language + 1])
            order = rng.permutation(members)
            if self._is_stratified:
                order = _stratified(order, self.texts[language].lengths())
            self._shuffled[language, bucket] = pass_number, order
        return int(order[index])


def sentence_batches(
    config: Config,
    section: DenoisingConfig | BackTranslationConfig,
    data: Prepared,
    purpose: Purpose,
) -> Batches:
    seed = [config.seed, purpose]
    size, train = section.batch_sentences, config.train
    return Batches(data.real(), section.batch_tokens, train.buckets, seed, size, train.packing > 0)


def _stratified(numbers: Ints, lengths: Ints) -> Ints:
    """Reordered so that any run of them is spread evenly over the lengths.

    So are the multiples of the golden ratio over [0, 1), and their ranks give the order.
    """
    by_length = numbers[np.argsort(lengths[numbers], kind="stable")]
    order = np.empty_like(numbers)
    order[np.argsort(np.arange(len(numbers)) * _GOLDEN_RATIO % 1)] = by_length
    return order


def _buckets(lengths: Ints, count: int, by_sentences: bool) -> list[Ints]:
    """The sentences' numbers, from short to long, in equal shares of tokens or of sentences."""
    order = np.argsort(lengths, kind="stable")
    order = order[lengths[order] <= np.quantile(lengths, _KEPT, method="higher")]
    so_far = np.arange(len(order)) if by_sentences else lengths[order].cumsum()
    cuts = np.searchsorted(so_far, so_far[-1] * np.arange(1, count) / count)
    return [members if len(members) else order[:1] for members in np.split(order, cuts)]
