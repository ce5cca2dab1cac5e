"""RWTH's online and batch back-translation: sources are made for a round of steps, and stored.

A round's sentences follow from the seed. They are cut into shards, which workers take in turn and
a resumed run keeps, and the chief joins them once all are there.
"""

import itertools
import logging
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from data_prep.files import written_aside
from data_prep.store import Ints, Sentences, write_blocks
from data_prep.text.symbols import PAD
from unmt_tf.config.schema import Config
from unmt_tf.data.batches import STREAMS, Batches, pad
from unmt_tf.models.decoding import Decoding
from unmt_tf.models.transformer import Transformer
from unmt_tf.runs.folder import CHECKPOINTS, SYNTHETIC
from unmt_tf.training.checkpoints import oldest_step
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.schedules import round_of, scheduled_values

SHARD = 4096  # sentences
_JOINED = "sources"
log = logging.getLogger(__name__)


class _Stored:
    """The sources of some of a language's sentences, by each sentence's number in the text."""

    def __init__(self, numbers: Ints, path: Path) -> None:
        self._numbers, self._sources = numbers, Sentences(path)

    def __getitem__(self, index: int) -> Ints:
        return self._sources[int(np.searchsorted(self._numbers, index))][:-1]  # without END


class Retranslation:
    def __init__(
        self, run: Path, config: Config, model: Transformer, batches: Batches, cluster: Cluster
    ) -> None:
        self._run, self._config, self._batches, self._cluster = run, config, batches, cluster
        self._word_by_word = list(batches.stored or ())
        self._decodings = [Decoding(model, to, beam=1, length_penalty=0) for to in (1, 0)]
        self._round = range(0)

    def before_step(self, step: int) -> Iterator[None]:
        """Gives the batches that step's sources. It pauses wherever a run may stop."""
        if step in self._round:
            return
        self._round = steps = round_of(self._config, step)
        share = scheduled_values(self._config, step)["back_translation.word_by_word"]
        if share >= 1:
            self._batches.stored = self._word_by_word
            return
        folder = self._run / SYNTHETIC / f"{steps[0]}-{steps[-1]}"
        numbers = [self._numbers(language) for language in (0, 1)]
        if self._cluster.is_chief:
            self._tidy(step)
        if not all(self._cluster.gather(int((folder / _JOINED).exists()))):
            yield from self._translate(folder, numbers, share)
        self._batches.stored = [
            _Stored(own, folder / _JOINED / language)
            for own, language in zip(numbers, self._config.languages, strict=True)
        ]

    def _numbers(self, language: int) -> Ints:
        """Sorted, and each once, so a round sees one translation of a sentence."""
        chosen = (self._batches.sentences(step - 1, language) for step in self._round)
        return np.unique(np.fromiter(itertools.chain.from_iterable(chosen), np.int64))

    def _tidy(self, step: int) -> None:
        """Removes rounds that no checkpoint needs, and later ones: their weights were lost."""
        oldest = oldest_step(self._run / CHECKPOINTS)
        for folder in (self._run / SYNTHETIC).glob("*-*"):
            first, last = map(int, folder.name.split("-"))
            if last <= oldest or first > step:
                shutil.rmtree(folder)

    def _translate(self, folder: Path, numbers: list[Ints], share: float) -> Iterator[None]:
        shards = {
            folder / f"{self._config.languages[language]}.{at}.npy": (language, own[at:][:SHARD])
            for language, own in enumerate(numbers)
            for at in range(0, len(own), SHARD)
        }
        missing, cluster = [path for path in shards if not path.exists()], self._cluster
        cluster.require_same(len(missing), "stored translations")
        total, left = sum(map(len, numbers)), sum(len(shards[path][1]) for path in missing)
        is_shown = cluster.is_chief and self._config.back_translation.mode == "batch"
        if is_shown:
            log.info("Retranslating for step %d on: %d of %d to go", self._round[0], left, total)
        look = {"unit": " sentences", "leave": False, "disable": not is_shown}
        with tqdm(initial=total - left, total=total, **look) as bar:  # type: ignore[call-overload]
            for start in range(0, len(missing), cluster.workers):
                turn = missing[start : start + cluster.workers]
                for path in turn[cluster.rank :][:1]:
                    with written_aside(path) as aside:
                        np.save(aside, self._sources(*shards[path], share))
                bar.update(sum(len(shards[path][1]) for path in turn))
                yield
        cluster.wait()
        if cluster.is_chief:
            self._join(folder, {path: language for path, (language, _) in shards.items()})
        cluster.wait()

    def _sources(self, language: int, numbers: Ints, share: float) -> Ints:
        """[sentences, length], closed by END. A `share` of them comes from the lexicon."""
        seed = [self._config.seed, STREAMS.index("retranslation"), self._round[0], numbers[0]]
        generated = numbers[np.random.default_rng(seed).random(len(numbers)) >= share].tolist()
        outputs = self._decodings[language]([self._batches.real[language][n] for n in generated])
        own = dict(zip(generated, outputs, strict=True))
        sources = [own.get(n, self._word_by_word[language][n]) for n in numbers.tolist()]
        return pad(sources, max(map(len, sources)) + 1)

    def _join(self, folder: Path, shards: dict[Path, int]) -> None:
        with written_aside(folder / _JOINED) as aside:
            aside.mkdir()
            for index, language in enumerate(self._config.languages):
                arrays = (np.load(path) for path, own in shards.items() if own == index)
                blocks = ((ids[ids != PAD], (ids != PAD).sum(axis=1)) for ids in arrays)
                write_blocks(aside / language, blocks)
        for path in shards:
            path.unlink()
