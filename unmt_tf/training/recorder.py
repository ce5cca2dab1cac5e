"""What the chief worker does between steps: it logs, validates, and saves models and state."""

import logging
import math
import statistics
import time
from pathlib import Path

from data_prep.common.files import read_json, write_json
from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.evaluation.caveats import (
    LATEST_WEIGHTS,
    NOT_VALIDATED,
    about_training,
    combined_caveats,
)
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

_TRANSLATION_LOSSES = ("denoising", "back_translation", "parallel")  # watched for divergence
_SMOOTHED_STEPS = 30  # A longer average ignores more noise, and notices divergence later.
_MAX_LEFT_OUT = 0.1  # the share of tokens that packing may skip without a caveat
_UNTRAINED_SHARE = 0.2  # In this first part of a run, overlong synthetic sources are normal.
_COMPARISONS = "comparisons.json"  # in a validation's folder
log = logging.getLogger(__name__)


class Recorder:
    """Records a run in its folder. The loop calls `after_step` once for each step.

    It reads and updates `progress`, which the checkpoints store. With `validates` false, as in
    pre-training, it neither validates nor saves a best model.
    """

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
        self._greedy_translator = self._translator  # Another one would trace the same search again.
        if config.search.beam > 1:
            self._greedy_translator = Translator(data.pipeline, TensorFlowBackend(state.model))
        self._journal = Journal(run, progress.step)
        self._training_caveats = list(data.caveats)
        self._comparisons = self._latest_comparisons()
        self._translates = config.uses("back_translation.weight") or config.is_supervised
        if config.train.init is not None:
            card = read_card(run / INIT)
            self._training_caveats += [
                *about_training(card.caveats),
                f"training continued from a model chosen by {card.chosen_by}",
            ]
            self._translates |= card.translates
        self._saved_step = progress.step
        self._step_seconds: list[float] = []  # of each step since the metrics were last written
        self._step_start = time.perf_counter()
        self.summary = ""  # for the progress bar

    def after_step(self, report: Report | None) -> None:
        """Records the step that just ended, and logs, validates or saves if one of those is due.

        `report` is None for a step whose update was skipped.
        """
        train, step = self._config.train, self._progress.step
        self._step_seconds.append(time.perf_counter() - self._step_start)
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
        # An epoch's back-translation can be resumed only from the weights at the epoch's start.
        ends_epoch = epoch_of(self._config, step + 1) > epoch_of(self._config, step)
        if step % train.checkpoint_every == 0 or validates or ends_epoch:
            self.checkpoint()
        self._step_start = time.perf_counter()

    def checkpoint(self) -> None:
        """Saves the model `last` and a checkpoint, unless this step has been saved already."""
        if self._saved_step != self._progress.step:
            self._save(LAST, LATEST_WEIGHTS)
            kept = self._config.train.checkpoints_kept
            save_checkpoint(self._run / CHECKPOINTS, self._state, self._progress, kept)
            self._saved_step = self._progress.step

    def _trained_losses(self, step: int) -> tuple[str, ...]:
        """Returns the name prefix of each translation loss whose weight is above 0 at `step`."""
        values = scheduled_values(self._config, step)
        return tuple(
            f"loss/{name}/" for name in _TRANSLATION_LOSSES if values[f"{name}.weight"] > 0
        )

    def _track_loss(self, step: int, losses: dict[str, float]) -> None:
        """Updates the moving average of the trained losses, and its lowest value.

        A loss that is not being trained may rise freely, so it is left out. Both values start
        again when the set of trained losses changes, since different sums cannot be compared.
        """
        progress, trained = self._progress, self._trained_losses(step)
        if trained != self._trained_losses(max(1, step - 1)):
            progress.recent_loss = progress.lowest_loss = None
        loss = sum(value for name, value in losses.items() if name.startswith(trained))
        earlier = loss if progress.recent_loss is None else progress.recent_loss
        progress.recent_loss = earlier + (loss - earlier) / _SMOOTHED_STEPS
        progress.lowest_loss = min(progress.recent_loss, progress.lowest_loss or math.inf)

    def _log(self, step: int) -> None:
        """Writes the mean of each figure since the last time, the schedules and the speed."""
        steps, self._progress.unlogged = self._progress.unlogged, []
        names = steps[0] if steps else {}
        means = {name: statistics.fmean(figures[name] for figures in steps) for name in names}
        schedules = {f"schedule/{k}": v for k, v in scheduled_values(self._config, step).items()}
        self._journal.write(step, means | schedules | {"skipped": self._progress.skipped})
        self._journal.write(
            step, {"steps_a_second": 1 / statistics.fmean(self._step_seconds)}, SPEED
        )
        self._step_seconds.clear()
        self._track_left_out(step, means.get(LEFT_OUT, 0))
        total = sum(mean for name, mean in means.items() if name.startswith("loss/"))
        self.summary = f"sum of losses {total:.2f}"

    def _track_left_out(self, step: int, left_out: float) -> None:
        """Keeps the highest share of skipped tokens, and warns when it first becomes too high."""
        if step <= _UNTRAINED_SHARE * self._config.train.steps:
            return
        has_warned = bool(self._packing_caveats())
        self._progress.most_left_out = max(self._progress.most_left_out, left_out)
        if not has_warned:
            for caveat in self._packing_caveats():
                log.warning("%s: if this lasts, start a run with --set train.packing=0", caveat)

    def _packing_caveats(self) -> list[str]:
        """Returns a caveat if training has skipped much of its text, or else an empty list."""
        share = self._progress.most_left_out
        if share <= _MAX_LEFT_OUT:
            return []
        return [
            f"training skipped up to {share:.0%} of the text in its batches, because the "
            "translations that it learned from were too long to fit"
        ]

    def _spot_check(self, step: int) -> None:
        outputs = self._run / VALIDATION / f"spot-{step}"
        result = validate(self._greedy_translator, self._data, outputs, SPOT_LINES)
        self._journal.write(step, {f"spot_{name}": v for name, v in result.figures().items()})
        self._journal.write_samples(step, result.samples)

    def _validate(self, step: int) -> None:
        """Validates the model, and saves it as `best` if it has no fault and the highest score."""
        outputs = self._run / VALIDATION / f"step-{step}"
        result = validate(self._translator, self._data, outputs)
        self._journal.write(step, result.figures())
        self._journal.write_samples(step, result.samples)
        criterion, progress = self._config.train.select, self._progress
        progress.faults = [*result.faults, *divergence(progress.recent_loss, progress.lowest_loss)]
        write_json(outputs / "faults.json", progress.faults)
        self._comparisons = result.comparisons
        write_json(outputs / _COMPARISONS, self._comparisons)
        best, score = progress.best_score, result.score(criterion)
        is_best = not progress.faults and (best is None or score >= best)
        log.info("Step %d: %s%s", step, result, " (best)" if is_best else "")
        if progress.faults:
            log.warning("the model fails at step %d: %s", step, "; ".join(progress.faults))
        for comparison in self._comparisons:
            log.warning("at step %d, %s", step, comparison)
        if is_best:
            self._save(BEST, CRITERIA[criterion])
            progress.best_score = score

    def _latest_comparisons(self) -> list[str]:
        """Returns what the last validation before a resume said about the baselines."""
        paths = (self._run / VALIDATION).glob(f"step-*/{_COMPARISONS}")
        by_step = {int(path.parent.name.removeprefix("step-")): path for path in paths}
        earlier = [step for step in by_step if step <= self._progress.step]
        return read_json(by_step[max(earlier)]) if earlier else []

    def _save(self, name: str, chosen_by: str) -> None:
        """Saves the model as the run's folder `name`, with the last validation's caveats."""
        config, progress = self._config, self._progress
        training = [*self._training_caveats, *self._packing_caveats()]
        # Every validation either finds a fault or leaves a best score.
        is_validated = name == BEST or progress.best_score is not None or progress.faults
        verdicts = self._comparisons if is_validated else [NOT_VALIDATED]
        caveats = combined_caveats(training, verdicts, progress.faults)
        card = Card(
            config.model, config.search, progress.step, chosen_by, caveats, self._translates
        )
        save_model(self._run / name, self._state.model, self._data.pipeline, card)
