"""All that the chief does beside the steps: figures, validation, models and checkpoints."""

import logging
import statistics
from pathlib import Path

from data_prep.stages import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.models.folder import Card, save_model
from unmt_tf.runs.folder import BEST, CHECKPOINTS, LAST
from unmt_tf.training.checkpoints import Progress, save_checkpoint
from unmt_tf.training.journal import Journal
from unmt_tf.training.schedules import scheduled_values
from unmt_tf.training.step import Report, State
from unmt_tf.training.validation import CRITERIA, validate
from unmt_tf.translator import Translator

log = logging.getLogger(__name__)


class Recorder:
    def __init__(
        self, run: Path, config: Config, data: Prepared, state: State, progress: Progress
    ) -> None:
        self._run, self._config, self._data = run, config, data
        self._state, self._progress = state, progress
        self._translator = Translator(state.model, data.pipeline, config.search)
        self._journal = Journal(run, progress.step)
        self._unlogged: list[dict[str, float]] = []
        self.summary = ""  # for the progress bar

    def after_step(self, report: Report | None, stops: bool) -> None:
        """`report` is None for a skipped step."""
        train, step = self._config.train, self._progress.step
        if report:
            losses = {f"loss/{name}": float(value) for name, value in report.losses.items()}
            self._unlogged.append(losses | {"gradient_norm": float(report.gradient_norm)})
        is_last = step == train.steps
        if step % train.log_every == 0 or is_last:
            self._log(step)
        validates = step % train.validate_every == 0 or is_last
        if validates:
            self._validate(step)
        if step % train.checkpoint_every == 0 or validates or stops:
            self._save(LAST, "nothing: these are the last weights")
            save_checkpoint(self._run / CHECKPOINTS, self._state, self._progress)

    def _log(self, step: int) -> None:
        """Records the means since the last record."""
        steps, self._unlogged = self._unlogged, []
        names = steps[0] if steps else {}
        means = {name: statistics.fmean(each[name] for each in steps) for name in names}
        schedules = {f"schedule/{k}": v for k, v in scheduled_values(self._config, step).items()}
        self._journal.write(step, means | schedules | {"skipped": self._progress.skipped})
        total = sum(mean for name, mean in means.items() if name.startswith("loss/"))
        self.summary = f"loss {total:.2f}"

    def _validate(self, step: int) -> None:
        result = validate(self._translator, self._data, self._run / "validation" / f"step-{step}")
        self._journal.write(step, result.figures())
        criterion = self._config.train.select
        best, score = self._progress.best_score, result.score(criterion)
        is_best = not result.faults and (best is None or score >= best)
        log.info("Step %d: %s%s", step, result, is_best * " (best)")
        if result.faults:
            log.warning("the model fails at step %d: %s", step, "; ".join(result.faults))
        if is_best:
            self._save(BEST, CRITERIA[criterion])
            self._progress.best_score = score

    def _save(self, name: str, chosen_by: str) -> None:
        card = Card(self._config.model, self._config.search, self._progress.step, chosen_by)
        save_model(self._run / name, self._state.model, self._data.pipeline, card)
