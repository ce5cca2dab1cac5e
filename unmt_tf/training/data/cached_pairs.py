"""RWTH's online and batch back-translation: sources are made for a round of steps, and stored.

A round's sentences follow from the seed. They are cut into chunks, which workers take in turn and
a resumed run keeps, and the chief joins them once all are there.
"""

import itertools
import logging
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tqdm import tqdm

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.files import written_atomically
from data_prep.common.id_arrays import Ints, Sentences, write_blocks
from data_prep.stages.prepared import Prepared
from data_prep.vocabulary.symbols import PAD
from unmt_tf.config.schema import Config
from unmt_tf.model.batch_layout import Sentence, pad
from unmt_tf.model.transformer import Transformer
from unmt_tf.storage.runs import CHECKPOINTS, SYNTHETIC
from unmt_tf.training.checkpoints import oldest_step
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.data.batches import WHOLE_BATCH, Purpose, Shard
from unmt_tf.training.data.pairs import LexiconPairs
from unmt_tf.training.schedules import round_of, scheduled_values
from unmt_tf.translation.tensorflow_backend import TensorFlowBackend

CHUNK = 4096  # sentences
_JOINED = "sources"
log = logging.getLogger(__name__)


class SourceCache(NamedTuple):
    """Where back-translations are stored, and who shares the work."""

    run: Path
    cluster: Cluster


class _Chunk(NamedTuple):
    path: Path
    language: int  # of the real sentences
    numbers: Ints


class _RoundSources(NamedTuple):
    """Of one language's real sentences."""

    numbers: Ints  # sorted
    sources: Sentences  # in the same order, each closed by EOS
    from_lexicon: NDArray[np.bool_]  # in the same order


class _CachedBatch(NamedTuple):
    """A `PairBatch`, with the choice that was made for its round."""

    target: Any
    keys: Any
    source: Any
    from_lexicon: Any  # [2, batch]


class CachedPairs(LexiconPairs):
    def __init__(
        self, config: Config, data: Prepared, model: Transformer, cache: SourceCache
    ) -> None:
        super().__init__(config, data)
        self._config = config
        self._run, self._cluster = cache
        self._backend = TensorFlowBackend(model)
        self._round = range(0)  # its steps
        self._round_sources: list[_RoundSources] = []  # empty while the lexicon gives all

    def _source(self, language: int, number: int) -> Sentence:
        if not self._round_sources:
            return super()._source(language, number)
        numbers, sources, _ = self._round_sources[language]
        return sources[int(np.searchsorted(numbers, number))][:-1]

    def read(self, step: int, shard: Shard = WHOLE_BATCH) -> Any:
        batch = super().read(step, shard)
        from_lexicon = np.ones(batch.keys.shape, bool)
        for language, found in enumerate(self._round_sources):
            numbers = self.batches.sentence_numbers(step, language, shard)
            positions = np.searchsorted(found.numbers, numbers)
            from_lexicon[language, : len(numbers)] = found.from_lexicon[positions]
        return _CachedBatch(*batch, from_lexicon)

    def lexicon_first(
        self, batch: _CachedBatch, draw: tf.Tensor, scheduled: Mapping[str, tf.Tensor]
    ) -> tf.Tensor:
        share = tf.minimum(scheduled["back_translation.word_by_word"], 1.0)
        return tf.where(batch.from_lexicon, share * draw, share + (1 - share) * draw)

    def prepare(self, step: int) -> Iterator[None]:
        if step in self._round:
            return
        self._round, self._round_sources = round_of(self._config, step), []
        lexicon_share = scheduled_values(self._config, step)["back_translation.word_by_word"]
        if lexicon_share >= 1:
            return
        folder = self._run / SYNTHETIC / f"{self._round[0]}-{self._round[-1]}"
        numbers = [self._sentence_numbers(language) for language in (0, 1)]
        if self._cluster.is_chief:
            self._remove_unneeded_rounds(step)
        if not all(self._cluster.gather(int((folder / _JOINED).exists()))):
            yield from self._translate_round(folder, numbers, lexicon_share)
        self._round_sources = [
            _RoundSources(
                numbers[index],
                Sentences(folder / _JOINED / language),
                self._choose_lexicon(numbers[index], lexicon_share),
            )
            for index, language in enumerate(self._config.languages)
        ]

    def _choose_lexicon(self, numbers: Ints, share: float) -> NDArray[np.bool_]:
        """Whether each sentence's source is the lexicon's. Each chunk has a seed of its own."""
        draws = []
        for start in range(0, len(numbers), CHUNK):
            seed = [self._config.seed, Purpose.CACHED_SOURCES, self._round[0], numbers[start]]
            draws.append(np.random.default_rng(seed).random(len(numbers[start:][:CHUNK])))
        return np.concatenate(draws) < share

    def _sentence_numbers(self, language: int) -> Ints:
        """Sorted, and each once, so a round sees one translation of a sentence."""
        batches = (self.batches.sentence_numbers(step, language) for step in self._round)
        return np.unique(np.fromiter(itertools.chain.from_iterable(batches), np.int64))

    def _remove_unneeded_rounds(self, step: int) -> None:
        """Those that no checkpoint needs, and later ones: the weights that made them were lost."""
        oldest = oldest_step(self._run / CHECKPOINTS)
        for folder in (self._run / SYNTHETIC).glob("*-*"):
            first, last = map(int, folder.name.split("-"))
            if last <= oldest or first > step:
                shutil.rmtree(folder)

    def _translate_round(
        self, folder: Path, numbers: list[Ints], lexicon_share: float
    ) -> Iterator[None]:
        cluster = self._cluster
        chunks = [
            _Chunk(folder / f"{label}.{start}.npy", language, numbers[language][start:][:CHUNK])
            for language, label in enumerate(self._config.languages)
            for start in range(0, len(numbers[language]), CHUNK)
        ]
        missing = [chunk for chunk in chunks if not chunk.path.exists()]
        cluster.require_same(len(missing), "cached back-translations")
        total, left = _count_sentences(chunks), _count_sentences(missing)
        is_shown = cluster.is_chief and self._config.back_translation.mode == "batch"
        if is_shown:
            log.info("Retranslating for step %d on: %d of %d to go", self._round[0], left, total)
        with tqdm(
            initial=total - left, total=total, unit=" sentences", leave=False, disable=not is_shown
        ) as bar:
            for start in range(0, len(missing), cluster.workers):
                turn = missing[start : start + cluster.workers]
                if cluster.rank < len(turn):
                    with written_atomically(turn[cluster.rank].path) as aside:
                        np.save(aside, self._translate_chunk(turn[cluster.rank], lexicon_share))
                bar.update(_count_sentences(turn))
                yield
        cluster.wait()
        if cluster.is_chief:
            self._join(folder, chunks)
        cluster.wait()

    def _translate_chunk(self, chunk: _Chunk, lexicon_share: float) -> Ints:
        """[sentences, length], closed by EOS."""
        language, numbers = chunk.language, chunk.numbers
        for_model = numbers[~self._choose_lexicon(numbers, lexicon_share)]
        real = [self.batches.texts[language][number] for number in for_model]
        outputs = self._backend.translate(real, BOTH_DIRECTIONS[language])
        generated = dict(zip(for_model.tolist(), outputs, strict=True))
        from_lexicon = super()._source
        return pad([generated.get(n, from_lexicon(language, n)) for n in numbers.tolist()])

    def _join(self, folder: Path, chunks: list[_Chunk]) -> None:
        with written_atomically(folder / _JOINED) as aside:
            aside.mkdir()
            for language, label in enumerate(self._config.languages):
                arrays = (np.load(chunk.path) for chunk in chunks if chunk.language == language)
                blocks = ((ids[ids != PAD], (ids != PAD).sum(axis=1)) for ids in arrays)
                write_blocks(aside / label, blocks)
        for chunk in chunks:
            chunk.path.unlink()


def _count_sentences(chunks: list[_Chunk]) -> int:
    return sum(len(chunk.numbers) for chunk in chunks)
