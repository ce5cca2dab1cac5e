"""The training loop, which every worker runs: it resumes, takes steps, and stops safely."""

import contextlib
import json
import logging
import math
import signal
import sys
import threading
import zlib
from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from data_prep.common.errors import UserError
from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.storage.runs import CHECKPOINTS, LAST, defining_keys
from unmt_tf.training.checkpoints import restore_checkpoint
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.data.cached_pairs import SourceCache
from unmt_tf.training.learner import Learner
from unmt_tf.training.recorder import Recorder
from unmt_tf.training.step import Report

# A higher limit survives longer spells of bad gradients, and wastes more time on a diverged model.
_MAX_SKIPPED_IN_A_ROW = 20
_BAR = "{percentage:3.0f}%|{bar}| step {n}/{total}, {elapsed} elapsed, {remaining} left{postfix}"
log = logging.getLogger(__name__)


@contextlib.contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Yields a list that collects Ctrl-C and SIGTERM, so that the loop can save before it stops."""
    received: list[int] = []
    earlier = {}
    if threading.current_thread() is threading.main_thread():  # Only it may set handlers.
        for number in (signal.SIGINT, signal.SIGTERM):
            earlier[number] = signal.signal(number, lambda number, _: received.append(number))
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _checksum(data: Prepared) -> int:
    """Returns a number that differs between workers whose prepared data differs.

    It covers the word vectors if there are any: fastText's threads race, so two caches of the same
    text hold different vectors.
    """
    embeddings = data.embeddings()
    return zlib.crc32(data.identity.encode() if embeddings is None else embeddings.tobytes())


class Loop:
    """Trains one phase of a run, from its last checkpoint to its last step."""

    def __init__(
        self,
        run: Path,
        config: Config,
        data: Prepared,
        cluster: Cluster,
        initial_model: Path | None = None,
        validates: bool = True,
    ) -> None:
        """Builds the model and restores the newest checkpoint in the folder `run`, if there is one.

        Args:
            initial_model: A model folder whose weights a new run starts from.
            validates: Whether the model is validated. Pre-training turns this off.
        """
        self._train, self._cluster = config.train, cluster
        shared = json.dumps([defining_keys(config), config.train.steps, config.train.accumulation])
        cluster.require_same(zlib.crc32(shared.encode()), "config")
        cluster.require_same(_checksum(data), "prepared data")
        cache = SourceCache(run, cluster)
        self._learner = Learner(config, data, cluster.strategy, initial_model, cache)
        state = self._learner.state
        self._progress = restore_checkpoint(run / CHECKPOINTS, state)
        cluster.require_same(self._progress.step, "last checkpoint")
        if self._progress.step < config.train.steps:
            self._require_same_shards(run)
            self._progress.shards = self._learner.step.shards
        self._recorder = (
            Recorder(run, config, data, state, self._progress, validates)
            if cluster.is_chief
            else None
        )
        self._skipped_in_a_row = 0

    def train(self) -> None:
        """Takes the remaining steps. Ctrl-C and SIGTERM save a checkpoint and then stop it."""
        steps, done = self._train.steps, self._progress.step
        if done >= steps:
            log.info("The run has already taken its %d steps", done)
            return
        self._announce()
        pause = 0.5 if sys.stderr.isatty() else 30  # A log file keeps every redrawn bar.
        bar = tqdm(initial=done, total=steps, bar_format=_BAR, mininterval=pause, miniters=1)
        with bar, _deferred_signals() as received:
            for step in range(done + 1, steps + 1):
                for _ in self._learner.prepare(step):
                    self._stop_if_asked(received)
                report = self._learn(step)
                if step <= done + self._train.buckets:
                    bar.unpause()  # Leaves compilation out of the estimate of the time left.
                bar.update()
                if self._recorder:
                    self._recorder.after_step(report)
                    bar.set_postfix_str(self._recorder.summary, refresh=False)
                self._stop_if_asked(received)

    def _require_same_shards(self, run: Path) -> None:
        """Refuses to resume with batches split in another way, if that would change the updates."""
        step, earlier = self._learner.step, self._progress.shards
        if earlier is None or earlier == step.shards or not step.shard_dependent_keys:
            return
        devices = self._cluster.strategy.num_replicas_in_sync
        fix = f"--set train.accumulation={earlier // devices}"
        if earlier % devices:
            fix = f"one device (CUDA_VISIBLE_DEVICES=0) and --set train.accumulation={earlier}"
        raise UserError(
            f"the number of devices times train.accumulation was {earlier} in {run} and is now "
            f"{step.shards}, which changes the updates of a run with "
            f"{' and '.join(step.shard_dependent_keys)}: resume with {fix}, "
            f"or start another --run with --init {run / LAST}"
        )

    def _announce(self) -> None:
        """Logs the sizes of the model and its batches, and where training starts."""
        step, done, buckets = self._learner.step, self._progress.step, self._train.buckets
        weights = f"{self._learner.state.model.count_params():,}"
        log.info("The model has %s weights, and computes in %s", weights, step.precision)
        sizes = sorted({shape.sentences for shape in self._learner.batch_shapes})
        size = f"{sizes[0]} to {sizes[-1]}" if len(sizes) > 1 else sizes[0]
        log.info("Each step trains on a batch of %s sentences from each language", size)
        if step.shards > 1 and step.shard_dependent_keys:
            log.info(
                "Each batch is split into %d parts (the number of devices times "
                "train.accumulation). With %s, the result depends on that number",
                step.shards,
                " and ".join(step.shard_dependent_keys),
            )
        start = f"Resuming after step {done}" if done else "Starting to train"
        slow_steps = f"{buckets} steps are" if buckets > 1 else "step is"
        log.info("%s. The first %s slow, while the model is compiled", start, slow_steps)

    def _stop_if_asked(self, received: list[int]) -> None:
        """Saves a checkpoint and stops all workers, if any of them has received a signal."""
        if number := max(self._cluster.gather(max(received, default=0))):
            if self._recorder:
                self._recorder.checkpoint()
            self._cluster.wait()
            log.info("Stopped after step %d: run the same command to resume", self._progress.step)
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    def _learn(self, step: int) -> Report | None:
        """Takes one step. Returns its report, or None if its gradient was not finite."""
        report = self._learner.learn(step)
        self._progress.step = step
        if math.isfinite(report.gradient_norm):
            self._skipped_in_a_row = 0
            return report
        self._progress.skipped += 1
        self._skipped_in_a_row += 1
        log.warning("step %d was skipped, because its gradient is infinite or NaN", step)
        if self._skipped_in_a_row == _MAX_SKIPPED_IN_A_ROW:
            raise UserError(
                f"{_MAX_SKIPPED_IN_A_ROW} gradients in a row were infinite or NaN: "
                "start a new run with a lower optimizer.scale, which scales the learning rate"
            )
        return None
