"""Batches as a function of (seed, step), so that a run resumes from its step number alone."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from data_prep.stages import Prepared
from data_prep.store import Ints
from data_prep.text.symbols import END, PAD
from unmt_tf.config.schema import Config

_KEPT = 0.995  # The few longest sentences would pad every row of the last bucket.
# Of random draws.
STREAMS = ("denoising", "back_translation", "pretraining", "agreement", "retranslation")


class Translations(Protocol):
    def __getitem__(self, index: int) -> Ints: ...


class Rows(Translations, Protocol):
    def lengths(self) -> Ints: ...


class Batch(NamedTuple):
    """The first axis is the language. Sentences close with END, and PAD follows."""

    ids: Any  # [2, rows, length]
    keys: Any  # [2, rows]: the seed of each row's noise and dropout
    stored: Any  # [2, rows, synthetic length]: the lexicon's or an earlier translation of `ids`


def pad(sentences: Sequence[Ints | Sequence[int]], length: int) -> Ints:
    """[sentences, length] ids, each closed by END even if that cuts it."""
    ids = np.full((len(sentences), length), PAD, np.int32)
    for row, sentence in zip(ids, sentences, strict=True):
        used = min(len(sentence), length - 1)
        row[:used], row[used] = sentence[:used], END
    return ids


class Batches:
    """Steps take the buckets in turn. Each bucket holds an equal share of a language's tokens.

    With `sentences`, a batch has that many rows, and each bucket an equal share of the sentences.
    """

    def __init__(
        self,
        real: Sequence[Rows],
        stored: Sequence[Translations] | None,
        tokens: int,
        buckets: int,
        seed: Sequence[int],
        sentences: int = 0,
    ) -> None:
        self.real, self.stored, self._seed = real, stored, seed
        lengths = [text.lengths() + 1 for text in real]
        self._members = [_by_length(each, buckets, bool(sentences)) for each in lengths]
        self.shapes = []  # rows and length of each bucket
        for first, second in zip(*self._members, strict=True):
            own = [lengths[0][first], lengths[1][second]]
            rows = sentences or max(1, round(2 * tokens / (own[0].mean() + own[1].mean())))
            self.shapes.append((rows, int(max(own[0].max(), own[1].max()))))
        self._orders: dict[tuple[int, int], tuple[int, Ints]] = {}

    def __call__(self, step: int, part: int = 0, parts: int = 1) -> Batch:
        """Reads one of `parts` equal shares of a step's rows. Rows of PAD make up the last."""
        rows, length = self.shapes[step % len(self.shapes)]
        share = math.ceil(rows / parts)
        own = slice(part * share, (part + 1) * share)
        ids, stored = [], []
        for language in (0, 1):
            chosen = self.sentences(step, language)[own]
            ids.append(pad([self.real[language][i] for i in chosen], length))
            sources: list[Any] = [self.stored[language][i] if self.stored else [] for i in chosen]
            stored.append(pad(sources, length + length // 8 + 2))
        keys = np.random.default_rng([*self._seed, step]).integers(2**32, size=(2, rows))
        arrays = np.stack(ids), keys[:, own].astype(np.uint32), np.stack(stored)
        missing = [(0, 0), (0, share - len(chosen)), (0, 0)]
        return Batch(*(np.pad(array, missing[: array.ndim]) for array in arrays))

    def sentences(self, step: int, language: int) -> list[int]:
        """The numbers of those in a step's batch."""
        turn, bucket = divmod(step, len(self.shapes))
        rows = self.shapes[bucket][0]
        return [self._sentence(language, bucket, turn * rows + row) for row in range(rows)]

    def _sentence(self, language: int, bucket: int, place: int) -> int:
        """The sentence at a place in an endless row of shuffled passes over a bucket."""
        members = self._members[language][bucket]
        epoch, index = divmod(place, len(members))
        if self._orders.get((language, bucket), [None])[0] != epoch:
            rng = np.random.default_rng([*self._seed, epoch, bucket, language + 1])
            self._orders[language, bucket] = epoch, rng.permutation(members)
        return int(self._orders[language, bucket][1][index])


def sentence_batches(config: Config, data: Prepared, objective: str) -> Batches:
    own, seed = getattr(config, objective), [config.seed, STREAMS.index(objective)]
    texts = data.real(), data.word_by_word()
    return Batches(*texts, own.batch_tokens, config.train.buckets, seed, own.batch_sentences)


def _by_length(lengths: Ints, buckets: int, counts_sentences: bool) -> list[Ints]:
    order = np.argsort(lengths, kind="stable")
    order = order[lengths[order] <= np.quantile(lengths, _KEPT, method="higher")]
    so_far = np.arange(len(order)) if counts_sentences else lengths[order].cumsum()
    cuts = np.searchsorted(so_far, so_far[-1] * np.arange(1, buckets) / buckets)
    return [part if len(part) else order[:1] for part in np.split(order, cuts)]
