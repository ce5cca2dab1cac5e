"""The training loop: steps, figures, validation and checkpoints."""

import contextlib
import logging
import math
import signal
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path

import tensorflow as tf
from tqdm import tqdm

from data_prep.errors import UserError
from data_prep.stages import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.models.folder import Card, save_model
from unmt_tf.runs.folder import BEST, LAST
from unmt_tf.training.checkpoints import restore_checkpoint, save_checkpoint
from unmt_tf.training.journal import Journal
from unmt_tf.training.learner import Learner
from unmt_tf.training.schedules import scheduled_values
from unmt_tf.training.validation import CRITERIA, validate
from unmt_tf.translator import Translator

_MOST_SKIPPED_IN_A_ROW = 20
_BAR = "{percentage:3.0f}%|{bar}| step {n}/{total}, {elapsed} gone, {remaining} left{postfix}"
log = logging.getLogger(__name__)


@contextlib.contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Collects Ctrl-C and SIGTERM, so that the loop can save before it stops."""
    received: list[int] = []
    earlier = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


class Loop:
    def __init__(
        self, run: Path, config: Config, data: Prepared, strategy: tf.distribute.Strategy
    ) -> None:
        self._run, self._config, self._data = run, config, data
        self._learner = Learner(config, data, strategy)
        self._model = self._learner.state.model
        self._translator = Translator(self._model, data.pipeline, config.search)
        self._progress = restore_checkpoint(run / "checkpoints", self._learner.state)
        self._journal = Journal(run, self._progress.step)
        self._unlogged: list[dict[str, float]] = []
        self._skipped_in_a_row = 0

    def train(self) -> None:
        """Carries on from the last checkpoint to the last step."""
        train, done = self._config.train, self._progress.step
        if done >= train.steps:
            log.info("The run has already taken its %d steps", done)
            return
        start = f"Resuming after step {done}" if done else "Starting"
        log.info("%s; XLA compiles each of the first %d steps", start, train.buckets)
        pause = 0.5 if sys.stderr.isatty() else 30  # A log file keeps every redrawn bar.
        bar = tqdm(initial=done, total=train.steps, bar_format=_BAR, mininterval=pause, miniters=1)
        with bar, _deferred_signals() as received:
            for step in range(done + 1, train.steps + 1):
                self._learn(step)
                bar.update()
                is_last = step == train.steps
                if step % train.log_every == 0 or is_last:
                    bar.set_postfix_str(self._log(step), refresh=False)
                validates = step % train.validate_every == 0 or is_last
                if validates:
                    self._validate(step)
                stops = bool(received)
                if step % train.checkpoint_every == 0 or validates or stops:
                    self._save(LAST, "nothing: these are the last weights")
                    save_checkpoint(self._run / "checkpoints", self._learner.state, self._progress)
                if stops:
                    log.info("Stopped after step %d: the same command carries on", step)
                    raise SystemExit(128 + received[0])

    def _learn(self, step: int) -> None:
        report = self._learner.learn(step)
        self._progress.step, norm = step, float(report.gradient_norm)
        if math.isfinite(norm):
            losses = {f"loss/{name}": float(value) for name, value in report.losses.items()}
            self._unlogged.append(losses | {"gradient_norm": norm})
            self._skipped_in_a_row = 0
            return
        self._progress.skipped += 1
        self._skipped_in_a_row += 1
        log.warning("step %d is skipped: its gradient is not finite", step)
        if self._skipped_in_a_row == _MOST_SKIPPED_IN_A_ROW:
            raise UserError(
                f"{_MOST_SKIPPED_IN_A_ROW} gradients in a row were not finite: "
                "start a run with a lower optimizer.scale"
            )

    def _log(self, step: int) -> str:
        """Records the means since the last record, and gives a summary for the progress bar."""
        steps, self._unlogged = self._unlogged, []
        names = steps[0] if steps else {}
        means = {name: statistics.fmean(each[name] for each in steps) for name in names}
        schedules = {f"schedule/{k}": v for k, v in scheduled_values(self._config, step).items()}
        self._journal.write(step, means | schedules | {"skipped": self._progress.skipped})
        return f"loss {sum(mean for name, mean in means.items() if name.startswith('loss/')):.2f}"

    def _validate(self, step: int) -> None:
        outputs = self._run / "validation" / f"step-{step}"
        result, criterion = (
            validate(self._translator, self._data, outputs),
            self._config.train.select,
        )
        self._journal.write(step, result.figures())
        best, score = self._progress.best_score, result.score(criterion)
        is_best = not result.faults and (best is None or score >= best)
        figures = ", ".join(f"{name} {value:.1f}" for name, value in result.figures().items())
        log.info("Step %d: %s%s", step, figures, is_best * " (best)")
        if result.faults:
            log.warning("the model fails at step %d: %s", step, "; ".join(result.faults))
        if is_best:
            self._save(BEST, CRITERIA[criterion])
            self._progress.best_score = score

    def _save(self, name: str, chosen_by: str) -> None:
        card = Card(self._config.model, self._config.search, self._progress.step, chosen_by)
        save_model(self._run / name, self._model, self._data.pipeline, card)
