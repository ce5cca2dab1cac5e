"""Batches of sentences, grouped by length.

Each batch is a function of the seed and the step, so a run can resume from its step number alone.
"""

import enum
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

import numpy as np

from data_prep.common.id_arrays import Ints
from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import BackTranslationConfig, Config, DenoisingConfig
from unmt_tf.model.batch_layout import pad

if TYPE_CHECKING:  # Batches can be built without TensorFlow.
    import tensorflow as tf

# A batch is read as NumPy arrays, and reaches the compiled step as tensors.
Array: TypeAlias = "np.ndarray | tf.Tensor"

_GOLDEN_RATIO = (1 + 5**0.5) / 2
# Sentences above this quantile of length are not trained on. Keeping them would add padding to
# every row of the last bucket.
_LENGTH_QUANTILE = 0.995


class Purpose(enum.IntEnum):
    """A number that is added to the run's seed, so that each purpose has its own random draws."""

    DENOISING = 0
    BACK_TRANSLATION = 1
    PRETRAINING = 2
    AGREEMENT = 3
    CACHED_SOURCES = 4
    PARALLEL = 5


class IdSentences(Protocol):
    """The sentences of one language, each an array of ids without EOS."""

    def __getitem__(self, index: int) -> Ints: ...

    def lengths(self) -> Ints: ...


class Shard(NamedTuple):
    """One of `total` equal parts of a step's batch, which a device processes at one time."""

    number: int = 0
    total: int = 1

    def size(self, batch_size: int) -> int:
        """Returns the number of rows in each shard of a batch of `batch_size` rows."""
        return math.ceil(batch_size / self.total)

    def rows(self, batch_size: int) -> slice:
        """Returns the rows of the batch that belong to this shard."""
        size = self.size(batch_size)
        return slice(self.number * size, (self.number + 1) * size)

    def filled(self, array: Ints, batch_size: int) -> Ints:
        """Pads a [2, rows, ...] array with zero rows to the shard's size. The last may be short."""
        padding = [(0, 0)] * array.ndim
        padding[1] = (0, self.size(batch_size) - array.shape[1])
        return np.pad(array, padding)


WHOLE_BATCH = Shard()


class BatchShape(NamedTuple):
    """The shape of the batches of one length bucket."""

    sentences: int  # of each language
    length: int  # of the longest sentence, with EOS


class MeanLengths(NamedTuple):
    """The mean lengths of sources and targets, with EOS, in the language where each is higher."""

    source: float
    target: float


class Batch(NamedTuple):
    """Sentences of both languages, which the first axis selects. Each ends with EOS, then PAD."""

    ids: Array  # [2, batch, length]
    keys: Array  # [2, batch]: the seed of each sentence's noise and dropout


class Batches:
    """An endless sequence of batches from two texts.

    Sentences are grouped into buckets by length, and the steps, counted from 1, take the buckets in
    turn. All batches of a bucket have the same shape, so XLA compiles the step once for each.
    """

    def __init__(
        self,
        texts: Sequence[IdSentences],
        tokens: int,
        buckets: int,
        seed: Sequence[int],
        sentences: int = 0,
        is_stratified: bool = False,
    ) -> None:
        """Divides the texts into buckets.

        Args:
            texts: The sentences of each language.
            tokens: The approximate number of tokens of each language in a batch. Each bucket then
                holds an equal share of the text's tokens.
            buckets: The number of buckets.
            seed: The integers that seed the order of the sentences and their keys.
            sentences: If above 0, the number of sentences in a batch, in place of `tokens`. Each
                bucket then holds an equal share of the sentences.
            is_stratified: Whether each batch draws evenly from the lengths in its bucket, which
                gives all batches nearly the same number of tokens.
        """
        self.texts, self._seed, self._is_stratified = texts, seed, is_stratified
        lengths = [text.lengths() + 1 for text in texts]
        # The indices of the sentences, by language and then by bucket.
        self._members = [_buckets(lengths[language], buckets, sentences > 0) for language in (0, 1)]
        self.shapes = []  # by bucket
        for bucket in range(buckets):
            first, second = (lengths[i][self._members[i][bucket]] for i in (0, 1))
            batch_size = sentences or max(1, round(2 * tokens / (first.mean() + second.mean())))
            self.shapes.append(BatchShape(batch_size, int(max(first.max(), second.max()))))
        # The number and the order of the current pass, by language and bucket.
        self._shuffled: dict[tuple[int, int], tuple[int, Ints]] = {}

    def bucket(self, step: int) -> int:
        """Returns the bucket that this step reads from."""
        return (step - 1) % len(self.shapes)

    def members(self, language: int, bucket: int) -> Ints:
        """Returns the indices of the sentences of that language in that bucket."""
        return self._members[language][bucket]

    def mean_length(self, texts: Sequence[IdSentences] | None = None) -> float:
        """Returns the mean sentence length, with EOS, in the language where it is higher.

        Pass the sentences' translations as `texts` to measure those instead.
        """
        return max(
            float(text.lengths()[np.concatenate(members)].mean()) + 1
            for text, members in zip(texts or self.texts, self._members, strict=True)
        )

    def shape(self, step: int) -> BatchShape:
        """Returns the shape of this step's batch."""
        return self.shapes[self.bucket(step)]

    def read(self, step: int, shard: Shard = WHOLE_BATCH) -> Batch:
        """Returns one shard of this step's batch, with a random key for each sentence."""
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
        """Returns the indices of the sentences of one language in a shard of this step's batch."""
        turn, bucket = divmod(step - 1, len(self.shapes))
        batch_size = self.shapes[bucket].sentences
        positions = range(turn * batch_size, (turn + 1) * batch_size)[shard.rows(batch_size)]
        return [self._sentence_number(language, bucket, position) for position in positions]

    def _sentence_number(self, language: int, bucket: int, position: int) -> int:
        """Returns the sentence at `position` in endless shuffled passes over a bucket."""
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
    """Returns batches of the monolingual text, of the size that this config section asks for."""
    seed = [config.seed, purpose]
    size, train = section.batch_sentences, config.train
    return Batches(data.real(), section.batch_tokens, train.buckets, seed, size, train.packing > 0)


def _stratified(numbers: Ints, lengths: Ints) -> Ints:
    """Reorders sentence indices so that any consecutive stretch covers all lengths evenly.

    The fractional parts of the golden ratio's multiples cover [0, 1) evenly in the same way. So
    position i gets the sentence whose rank by length equals the rank of the i-th multiple.
    """
    by_length = numbers[np.argsort(lengths[numbers], kind="stable")]
    order = np.empty_like(numbers)
    order[np.argsort(np.arange(len(numbers)) * _GOLDEN_RATIO % 1)] = by_length
    return order


def _buckets(lengths: Ints, count: int, by_sentences: bool) -> list[Ints]:
    """Splits the sentence indices into `count` buckets, from short to long.

    The buckets hold equal numbers of tokens, or of sentences if `by_sentences`. One that would be
    empty gets the shortest sentence.
    """
    order = np.argsort(lengths, kind="stable")
    order = order[lengths[order] <= np.quantile(lengths, _LENGTH_QUANTILE, method="higher")]
    cumulative_size = np.arange(len(order)) if by_sentences else lengths[order].cumsum()
    cuts = np.searchsorted(cumulative_size, cumulative_size[-1] * np.arange(1, count) / count)
    return [members if len(members) else order[:1] for members in np.split(order, cuts)]
