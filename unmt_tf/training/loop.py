"""The training loop, which every worker runs."""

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
from unmt_tf.storage.runs import CHECKPOINTS, defining_keys
from unmt_tf.training.checkpoints import restore_checkpoint
from unmt_tf.training.cluster import Cluster
from unmt_tf.training.data.cached_pairs import SourceCache
from unmt_tf.training.learner import Learner
from unmt_tf.training.recorder import Recorder
from unmt_tf.training.step import Report

_MAX_SKIPPED_IN_A_ROW = 20
_BAR = "{percentage:3.0f}%|{bar}| step {n}/{total}, {elapsed} gone, {remaining} left{postfix}"
log = logging.getLogger(__name__)


@contextlib.contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collects Ctrl-C and SIGTERM, so that the loop can save before it stops."""
    received: list[int] = []
    earlier = {}
    if threading.current_thread() is threading.main_thread():  # Only that one gets signals.
        for number in (signal.SIGINT, signal.SIGTERM):
            earlier[number] = signal.signal(number, lambda number, _: received.append(number))
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _checksum(data: Prepared) -> int:
    """Embeddings differ between caches of the same text, since fastText's threads race."""
    embeddings = data.embeddings()
    return zlib.crc32(data.identity.encode() if embeddings is None else embeddings.tobytes())


class Loop:
    def __init__(
        self,
        run: Path,
        config: Config,
        data: Prepared,
        cluster: Cluster,
        initial_model: Path | None = None,
        validates: bool = True,
    ) -> None:
        self._train, self._cluster = config.train, cluster
        shared = json.dumps([defining_keys(config), config.train.steps, config.train.accumulation])
        cluster.require_same(zlib.crc32(shared.encode()), "config")
        cluster.require_same(_checksum(data), "prepared data")
        cache = SourceCache(run, cluster)
        self._learner = Learner(config, data, cluster.strategy, initial_model, cache)
        state = self._learner.state
        self._progress = restore_checkpoint(run / CHECKPOINTS, state)
        cluster.require_same(self._progress.step, "last checkpoint")
        self._recorder = (
            Recorder(run, config, data, state, self._progress, validates)
            if cluster.is_chief
            else None
        )
        self._skipped_in_a_row = 0

    def train(self) -> None:
        """Carries on from the last checkpoint to the last step."""
        steps, done = self._train.steps, self._progress.step
        if done >= steps:
            log.info("The run has already taken its %d steps", done)
            return
        shapes = ", ".join(f"{size} x {length}" for size, length in self._learner.batch_shapes)
        log.info("The model has %s weights", f"{self._learner.state.model.count_params():,}")
        packed = ", packed into full rows" if self._train.packing else ""
        log.info("Batches of each language, as sentences x tokens: %s%s", shapes, packed)
        start = f"Resuming after step {done}" if done else "Starting"
        precision, buckets = self._learner.step.precision, self._train.buckets
        compiled = f"each of the first {buckets} steps" if buckets > 1 else "the first step"
        log.info("%s, in %s; XLA compiles %s", start, precision, compiled)
        pause = 0.5 if sys.stderr.isatty() else 30  # A log file keeps every redrawn bar.
        bar = tqdm(initial=done, total=steps, bar_format=_BAR, mininterval=pause, miniters=1)
        with bar, _deferred_signals() as received:
            for step in range(done + 1, steps + 1):
                for _ in self._learner.prepare(step):
                    self._stop_if_asked(received)
                report = self._learn(step)
                if step <= done + buckets:
                    bar.unpause()  # Compiling would spoil the estimate of the time left.
                bar.update()
                if self._recorder:
                    self._recorder.after_step(report)
                    bar.set_postfix_str(self._recorder.summary, refresh=False)
                self._stop_if_asked(received)

    def _stop_if_asked(self, received: list[int]) -> None:
        """A signal to any worker stops them all."""
        if number := max(self._cluster.gather(max(received, default=0))):
            if self._recorder:
                self._recorder.checkpoint()
            self._cluster.wait()
            log.info("Stopped after step %d: the same command carries on", self._progress.step)
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    def _learn(self, step: int) -> Report | None:
        report = self._learner.learn(step)
        self._progress.step = step
        if math.isfinite(report.gradient_norm):
            self._skipped_in_a_row = 0
            return report
        self._progress.skipped += 1
        self._skipped_in_a_row += 1
        log.warning("step %d is skipped: its gradient is not finite", step)
        if self._skipped_in_a_row == _MAX_SKIPPED_IN_A_ROW:
            raise UserError(
                f"{_MAX_SKIPPED_IN_A_ROW} gradients in a row were not finite: "
                "start a run with a lower optimizer.scale"
            )
        return None
