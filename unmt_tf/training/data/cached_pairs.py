"""RWTH's online and batch back-translation, which make the sources ahead of time and store them.

The sources are made for a round of steps at once: `back_translation.ahead` steps, or an epoch. The
round's sentences follow from the seed. They are translated in chunks, which the workers share out
and which a resumed run keeps. The chief joins the chunks once they are all there.
"""

import itertools
import logging
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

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
from unmt_tf.training.data.pairs import LexiconPairs, PairBatch
from unmt_tf.training.schedules import round_of, scheduled_values
from unmt_tf.translation.tensorflow_backend import TensorFlowBackend

CHUNK = 4096  # sentences; larger chunks batch better, and take longer to stop between
_JOINED = "sources"
log = logging.getLogger(__name__)


class SourceCache(NamedTuple):
    """The run folder in which back-translations are stored, and the workers that make them."""

    run: Path
    cluster: Cluster


class _Chunk(NamedTuple):
    """Sentences that one worker translates at a time, and the file for their translations."""

    path: Path
    language: int  # of the real sentences
    numbers: Ints


class _RoundSources(NamedTuple):
    """The sources of one round, for the real sentences of one language."""

    numbers: Ints  # the indices of the real sentences, sorted
    sources: Sentences  # in the same order, each ending with EOS
    from_lexicon: NDArray[np.bool_]  # in the same order


class CachedPairs(LexiconPairs):
    """Pairs whose sources the model generated at the start of the current round."""

    def __init__(
        self, config: Config, data: Prepared, model: Transformer, cache: SourceCache
    ) -> None:
        super().__init__(config, data)
        self._config, self._pipeline = config, data.pipeline
        self._run, self._cluster = cache
        self._backend = TensorFlowBackend(model)
        self._round = range(0)  # the steps of the current round
        self._round_sources: list[_RoundSources] = []  # empty if all sources are the lexicon's

    def _source(self, language: int, number: int) -> Sentence:
        if not self._round_sources:
            return super()._source(language, number)
        numbers, sources, _ = self._round_sources[language]
        return sources[int(np.searchsorted(numbers, number))][:-1]

    def read(self, step: int, shard: Shard = WHOLE_BATCH) -> PairBatch:
        batch = super().read(step, shard)
        for language, found in enumerate(self._round_sources):
            numbers = self.batches.sentence_numbers(step, language, shard)
            positions = np.searchsorted(found.numbers, numbers)
            batch.is_generated[language, : len(numbers)] = ~found.from_lexicon[positions]
        return batch

    def lexicon_first(
        self, batch: PairBatch, draw: tf.Tensor, scheduled: Mapping[str, tf.Tensor]
    ) -> tf.Tensor:
        """Maps `draw` below the lexicon's share for its sources, and above it for the model's."""
        share = tf.minimum(scheduled["back_translation.word_by_word"], 1.0)
        return tf.where(batch.is_generated, share + (1 - share) * draw, share * draw)

    def prepare(self, step: int) -> Iterator[None]:
        """Loads the sources of this step's round, and first makes them if they are not stored."""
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
        """Returns whether each sentence gets the lexicon's source, with probability `share`.

        Each chunk has its own seed, so a chunk alone gets the same choices as within its round.
        """
        draws = []
        for start in range(0, len(numbers), CHUNK):
            seed = [self._config.seed, Purpose.CACHED_SOURCES, self._round[0], numbers[start]]
            draws.append(np.random.default_rng(seed).random(len(numbers[start:][:CHUNK])))
        return np.concatenate(draws) < share

    def _sentence_numbers(self, language: int) -> Ints:
        """Returns the sorted indices of the round's sentences, without repeats."""
        batches = (self.batches.sentence_numbers(step, language) for step in self._round)
        return np.unique(np.fromiter(itertools.chain.from_iterable(batches), np.int64))

    def _remove_unneeded_rounds(self, step: int) -> None:
        """Deletes the rounds before the oldest checkpoint, and those that start after `step`.

        The later ones were made by weights that were lost when the run was interrupted.
        """
        oldest = oldest_step(self._run / CHECKPOINTS)
        for folder in (self._run / SYNTHETIC).glob("*-*"):
            first, last = map(int, folder.name.split("-"))
            if last <= oldest or first > step:
                shutil.rmtree(folder)

    def _translate_round(
        self, folder: Path, numbers: list[Ints], lexicon_share: float
    ) -> Iterator[None]:
        """Translates and joins the chunks that `folder` lacks. Yields after each worker's turn."""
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
            log.info(
                "Back-translating for the epoch that starts at step %d: %d of %d sentences left",
                self._round[0],
                left,
                total,
            )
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
        """Returns the chunk's sources as [sentences, length] ids, each ending with EOS."""
        language, numbers = chunk.language, chunk.numbers
        for_model = numbers[~self._choose_lexicon(numbers, lexicon_share)]
        direction, input_ids = BOTH_DIRECTIONS[language], self._pipeline.input_ids
        real = (self.batches.texts[language][number].tolist() for number in for_model)
        outputs = self._backend.translate([input_ids(ids, direction) for ids in real], direction)
        outputs = [input_ids(ids, direction.reverse) for ids in outputs]
        generated = dict(zip(for_model.tolist(), outputs, strict=True))
        from_lexicon = super()._source
        return pad([generated.get(n, from_lexicon(language, n)) for n in numbers.tolist()])

    def _join(self, folder: Path, chunks: list[_Chunk]) -> None:
        """Merges the chunks into one id array for each language, and deletes their files."""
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
