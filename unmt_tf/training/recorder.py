"""All that the chief does beside the steps: figures, validation, models and checkpoints."""

import logging
import math
import statistics
import time
from pathlib import Path

from data_prep.common.files import write_json
from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.evaluation.faults import divergence
from unmt_tf.model.saving import save_model
from unmt_tf.storage.models import Card, read_card
from unmt_tf.storage.runs import BEST, CHECKPOINTS, INIT, LAST, SPEED, VALIDATION
from unmt_tf.training.checkpoints import Progress, save_checkpoint
from unmt_tf.training.journal import Journal
from unmt_tf.training.schedules import epoch_of, scheduled_values
from unmt_tf.training.state import State
from unmt_tf.training.step import LEFT_OUT, Report
from unmt_tf.training.validation import CRITERIA, SPOT_LINES, spot_check_steps, validate
from unmt_tf.translation.tensorflow_backend import TensorFlowBackend
from unmt_tf.translation.translator import Translator

_TRANSLATION = ("denoising", "back_translation", "parallel")
_SMOOTHED_STEPS = 30
_MUCH_LEFT_OUT = 0.1
_UNTRAINED_SHARE = 0.2  # of a run, in which the model's sources may ramble
log = logging.getLogger(__name__)


class Recorder:
    def __init__(
        self,
        run: Path,
        config: Config,
        data: Prepared,
        state: State,
        progress: Progress,
        validates: bool,
    ) -> None:
        self._run, self._config, self._data = run, config, data
        self._state, self._progress, self._validates = state, progress, validates
        self._translator = Translator(data.pipeline, TensorFlowBackend(state.model, config.search))
        self._greedy_translator = Translator(data.pipeline, TensorFlowBackend(state.model))
        self._journal = Journal(run, progress.step)
        self._caveats = list(data.caveats)
        self._translates = config.uses("back_translation.weight") or config.is_supervised
        if config.train.init is not None:
            card = read_card(run / INIT)
            self._caveats += [
                *card.caveats,
                f"it carries on from a model chosen by {card.chosen_by}",
            ]
            self._translates |= card.translates
        self._saved_step = progress.step
        self._has_warned_of_packing = False
        self._seconds: list[float] = []  # of each step since the last record
        self._since = time.perf_counter()
        self.summary = ""  # for the progress bar

    def after_step(self, report: Report | None) -> None:
        """`report` is None for a skipped step."""
        train, step = self._config.train, self._progress.step
        self._seconds.append(time.perf_counter() - self._since)
        if report:
            losses = {f"loss/{name}": float(value) for name, value in report.losses.items()}
            figures = {"gradient_norm": float(report.gradient_norm)}
            if LEFT_OUT in report.losses:
                figures[LEFT_OUT] = losses.pop(f"loss/{LEFT_OUT}")
            self._progress.unlogged.append(losses | figures)
            self._track_loss(step, losses)
        is_last = step == train.steps
        if step % train.log_every == 0 or is_last:
            self._log(step)
        if self._validates and step in spot_check_steps(train):
            self._spot_check(step)
        validates = self._validates and (step % train.validate_every == 0 or is_last)
        if validates:
            self._validate(step)
        # An epoch's back-translation resumes only from the weights that began it.
        ends_epoch = epoch_of(self._config, step + 1) > epoch_of(self._config, step)
        if step % train.checkpoint_every == 0 or validates or ends_epoch:
            self.checkpoint()
        self._since = time.perf_counter()

    def checkpoint(self) -> None:
        if self._saved_step != self._progress.step:
            self._save(LAST, "nothing (the last weights)")
            kept = self._config.train.checkpoints_kept
            save_checkpoint(self._run / CHECKPOINTS, self._state, self._progress, kept)
            self._saved_step = self._progress.step

    def _trained_losses(self, step: int) -> tuple[str, ...]:
        """How the names of the translation losses begin whose weight is above 0."""
        values = scheduled_values(self._config, step)
        return tuple(f"loss/{name}/" for name in _TRANSLATION if values[f"{name}.weight"] > 0)

    def _track_loss(self, step: int, losses: dict[str, float]) -> None:
        """A loss that is not trained may rise freely, and sums of other losses do not compare."""
        progress, trained = self._progress, self._trained_losses(step)
        if trained != self._trained_losses(max(1, step - 1)):
            progress.recent_loss = progress.lowest_loss = None
        loss = sum(value for name, value in losses.items() if name.startswith(trained))
        earlier = loss if progress.recent_loss is None else progress.recent_loss
        progress.recent_loss = earlier + (loss - earlier) / _SMOOTHED_STEPS
        progress.lowest_loss = min(progress.recent_loss, progress.lowest_loss or math.inf)

    def _log(self, step: int) -> None:
        """Records the means since the last record."""
        steps, self._progress.unlogged = self._progress.unlogged, []
        names = steps[0] if steps else {}
        means = {name: statistics.fmean(figures[name] for figures in steps) for name in names}
        schedules = {f"schedule/{k}": v for k, v in scheduled_values(self._config, step).items()}
        self._journal.write(step, means | schedules | {"skipped": self._progress.skipped})
        self._journal.write(step, {"steps_a_second": 1 / statistics.fmean(self._seconds)}, SPEED)
        self._seconds.clear()
        is_trained = step > _UNTRAINED_SHARE * self._config.train.steps
        is_much = means.get(LEFT_OUT, 0) > _MUCH_LEFT_OUT
        if is_trained and is_much and not self._has_warned_of_packing:
            self._has_warned_of_packing = True
            log.warning(
                "%.0f%% of the tokens find no room in the packed rows, since their synthetic "
                "sources are long: if that lasts, start a run with train.packing=0",
                100 * means[LEFT_OUT],
            )
        total = sum(mean for name, mean in means.items() if name.startswith("loss/"))
        self.summary = f"sum of losses {total:.2f}"

    def _spot_check(self, step: int) -> None:
        outputs = self._run / VALIDATION / f"spot-{step}"
        result = validate(self._greedy_translator, self._data, outputs, SPOT_LINES)
        self._journal.write(step, {f"spot_{name}": v for name, v in result.figures().items()})
        self._journal.write_samples(step, result.samples)

    def _validate(self, step: int) -> None:
        outputs = self._run / VALIDATION / f"step-{step}"
        result = validate(self._translator, self._data, outputs)
        self._journal.write(step, result.figures())
        self._journal.write_samples(step, result.samples)
        criterion, progress = self._config.train.select, self._progress
        progress.faults = [*result.faults, *divergence(progress.recent_loss, progress.lowest_loss)]
        write_json(outputs / "faults.json", progress.faults)
        best, score = progress.best_score, result.score(criterion)
        is_best = not progress.faults and (best is None or score >= best)
        log.info("Step %d: %s%s", step, result, " (best)" if is_best else "")
        if progress.faults:
            log.warning("the model fails at step %d: %s", step, "; ".join(progress.faults))
        if is_best:
            self._save(BEST, CRITERIA[criterion])
            progress.best_score = score

    def _save(self, name: str, chosen_by: str) -> None:
        config, progress = self._config, self._progress
        caveats = (*self._caveats, *(f"the model fails: {fault}" for fault in progress.faults))
        card = Card(
            config.model, config.search, progress.step, chosen_by, caveats, self._translates
        )
        save_model(self._run / name, self._state.model, self._data.pipeline, card)
