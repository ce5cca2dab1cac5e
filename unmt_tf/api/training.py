"""A complete run: check the request, prepare the data, train, and score."""

import dataclasses
import logging
import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from data_prep.common.errors import UserError
from data_prep.common.files import named_write_errors
from data_prep.stages.prepared import Prepared
from unmt_tf.api import resuming, sizing
from unmt_tf.api.evaluation import score_run
from unmt_tf.api.planning import (
    AUTO_RECIPES,
    Plan,
    fit_length,
    make_plan,
    with_initial_pair,
    with_required_section,
)
from unmt_tf.api.preparation import check_inputs, prepare_data
from unmt_tf.config.request import AUTO, Request
from unmt_tf.config.schema import Config
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage import cache_use, pretraining, runs
from unmt_tf.storage.inputs import input_hashes, regularizer_hash
from unmt_tf.storage.runs import Record

if TYPE_CHECKING:
    from unmt_tf.training.cluster import Cluster

log = logging.getLogger(__name__)


class FinishedRun(NamedTuple):
    """A run's folder, and its samples and scores as text. Only the chief worker gets the text."""

    folder: Path
    summary: str


def run_training(request: Request, folder: str | os.PathLike[str] | None = None) -> FinishedRun:
    """Starts the run that `request` describes, or resumes it, in `folder` or in the default one.

    Every mistake that can be found without TensorFlow is found before it starts.
    """
    start_time = time.monotonic()
    named = Path(folder).expanduser() if folder else None
    if not (named and runs.has_record(named)):
        request = with_required_section(with_initial_pair(request))
    if run := _started_run(request, named):
        return _resume(run, resuming.resumed_record(run, request, is_named=bool(named)))
    if named:
        runs.require_unused(named)
    check_inputs(request.config)
    plan = make_plan(request)
    run = named or runs.RUNS / plan.request.run_name
    if runs.has_record(run):  # It was started by naming the recipe that `auto` has now chosen.
        return _resume(run, resuming.resumed_record(run, plan.request, is_named=False))
    runs.require_unused(run)

    cluster = _start_cluster()
    if plan.config.train.minutes and cluster.workers > 1:
        raise UserError("--minutes times one machine: with several workers, set train.steps")
    with named_write_errors(run), cluster.named_failures():
        if not cluster.is_chief:
            return _assist(run, plan.config, cluster)
        with cache_use.using_cache(plan.config.data.cache_folder):
            record, data = _prepare_new_run(plan, cluster, start_time)
            record = dataclasses.replace(record, is_automatic=request.recipe == AUTO)
            return _lead(run, record, data, cluster, plan.initial_model, is_new=True)


def _started_run(request: Request, named: Path | None) -> Path | None:
    """Returns the folder in which this request has already started a run, if there is one."""
    if named or request.recipe != AUTO:
        run = named or runs.RUNS / request.run_name
        return run if runs.has_record(run) else None
    for recipe in AUTO_RECIPES:
        try:
            run = runs.RUNS / dataclasses.replace(request, recipe=recipe).run_name
        except UserError:  # The user's settings rule this recipe out.
            continue
        if runs.has_record(run) and runs.read_record(run).is_automatic:
            return run
    return None


def _prepare_new_run(plan: Plan, cluster: "Cluster", start_time: float) -> tuple[Record, Prepared]:
    """Prepares the data, fits the run's length to it, and returns the run's first record."""
    from unmt_tf.training.timing import fit_to_time

    config, initial_model = plan.config, plan.initial_model
    inputs = input_hashes(config)
    data = prepare_data(config, initial_model)
    if code := regularizer_hash(config.reg.name):  # A run resumes only with the code that it had.
        data = dataclasses.replace(
            data, external_hashes=data.external_hashes | {"regularizer": code}
        )
    explicit, is_sized = plan.request.explicit, sizing.follows_parallel_text(config)
    if config.train.minutes:
        deadline = start_time + 60 * config.train.minutes
        config = fit_to_time(config, data, cluster.strategy, initial_model, deadline)
        if is_sized and (larger := sizing.with_fitting_shape(config, data, explicit)) != config:
            config = fit_to_time(larger, data, cluster.strategy, initial_model, deadline)
    config = fit_length(config, data)
    if is_sized:
        config = sizing.with_fitting_dropout(config, data, explicit)
    record = Record(
        config,
        plan.recipe,
        plan.request.resolved_size,
        explicit=plan.request.explicit,
        inputs=inputs,
        pretraining=pretraining.folder_name(config, data, initial_model),
    )
    return record.with_data(data), data


def _resume(run: Path, record: Record) -> FinishedRun:
    """Trains a started run to its end. A finished run answers at once, and writes nothing."""
    recorded_steps = runs.read_config(run).train.steps
    found = resuming.recorded_data(record)
    if found and record.config.train.steps > recorded_steps:
        record = dataclasses.replace(found[0], config=fit_length(record.config, found[1]))
        found = record, found[1]
    summary = runs.stored_result(run, record.config)
    if summary and not os.environ.get("TF_CONFIG"):  # Other workers would wait for this one.
        runs.make_latest(run)
        log.info("The run in %s has already taken its %d steps", run, recorded_steps)
        return FinishedRun(run, summary)

    cluster = _start_cluster()
    with named_write_errors(run), cluster.named_failures():
        if not cluster.is_chief:
            return _assist(run, record.config, cluster)
        with cache_use.using_cache(record.config.data.cache_folder):
            if found is None:
                with runs.exclusively(run, runs.ANOTHER_FOLDER):
                    record, data = resuming.prepare_again(run, record)
                if record.config.train.steps > recorded_steps:
                    record = dataclasses.replace(record, config=fit_length(record.config, data))
            else:
                record, data = found
            if record.config.train.steps > recorded_steps:
                log.warning(
                    "train.steps rose from %d, so the schedules stretch: the learning rate may "
                    "rise again, and synthetic sources may again come from the lexicon",
                    recorded_steps,
                )
            initial_model = resuming.initial_model_of(run, record.config)
            return _lead(run, record, data, cluster, initial_model, is_new=False)


def _start_cluster() -> "Cluster":
    start_tensorflow()
    from unmt_tf.training.cluster import Cluster

    return Cluster()


def _lead(
    run: Path,
    record: Record,
    data: Prepared,
    cluster: "Cluster",
    initial_model: Path | None,
    is_new: bool,
) -> FinishedRun:
    """Does the chief worker's part, which is all of the work on a single machine."""
    from unmt_tf.training.phases import train

    data.hold()
    with runs.open_run(run, record, data, initial_model, is_new):
        cache_use.reserve(run, record)
        log.info("The run is in %s", run)
        cluster.wait()
        train(run, record, data, cluster)
        summary = _score(run, record.config, data)
        cache_use.release(run, record)
    cluster.wait()  # A worker that leaves early counts as lost.
    return FinishedRun(run, summary)


def _assist(run: Path, config: Config, cluster: "Cluster") -> FinishedRun:
    """Does the part of a worker other than the chief, with the data that the chief recorded."""
    from unmt_tf.training.phases import train

    cluster.wait()
    record = runs.read_record(run)
    # The worker keeps its own config, so that the loop notices if it differs from the chief's.
    if config.train.max_passes:
        config = config.with_steps(record.config.train.steps)
    found = resuming.recorded_data(dataclasses.replace(record, config=config))
    if found is None:
        raise UserError("this worker cannot read the prepared data: all must share one data.cache")
    record, data = found
    data.hold()
    train(run, record, data, cluster)
    cluster.wait()
    return FinishedRun(run, "")


def _score(run: Path, config: Config, data: Prepared) -> str:
    """Scores the finished run on its test set, stores the result, and returns it as text."""
    test = data.lines("test")
    log.info("Translating the test set" if test else "There is no --test set, so no scores follow")
    evaluation = score_run(run, test or data.validation_lines(), is_parallel=bool(test))
    runs.store_result(run, config, str(evaluation), evaluation.scores)
    return str(evaluation)
