"""A whole run: check the request, prepare the data, train, and score."""

import dataclasses
import logging
import os
import time
from pathlib import Path
from typing import NamedTuple

from data_prep.common.errors import UserError
from data_prep.common.files import named_write_errors, sha256
from data_prep.common.options import DEFAULT_CACHE, DataOptions
from data_prep.corpora import open_corpus
from data_prep.corpora.base import Corpus
from data_prep.stages.prepared import Prepared
from data_prep.stages.vectors import vector_files
from unmt_tf.api.evaluation import evaluate_model
from unmt_tf.api.long_text import suited_to_text
from unmt_tf.api.planning import Plan, fit_length, resolve, run_folder
from unmt_tf.api.preparation import prepare_data
from unmt_tf.config.regularizers import FILES, NO_REGULARIZER
from unmt_tf.config.request import Request
from unmt_tf.config.schema import Config
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage import runs
from unmt_tf.storage.models import find_model

_WIDE_MODEL = 512
_SMALL_BATCH = 1000  # tokens
_SENTENCE_TOKENS = 32  # about, in news
log = logging.getLogger(__name__)


class FinishedRun(NamedTuple):
    folder: Path
    summary: str  # samples and scores; empty on a worker that is not the chief


def run_training(request: Request, folder: str | os.PathLike[str] | None = None) -> FinishedRun:
    """Starts the run, or resumes it. Every mistake that can be found early is found first."""
    began = time.monotonic()
    run = run_folder(request, folder)
    if runs.is_from_release(run):
        request = request.as_released()
    corpus = open_corpus(request.config.languages, _data_options(request.config, run))
    _check(request.config)
    request = suited_to_text(request, corpus, run)
    plan = resolve(request, run)
    config = dataclasses.replace(plan.config, data=_data_options(plan.config, run))
    plan = dataclasses.replace(plan, config=config)
    deadline = None
    if plan.config.train.minutes and (run / runs.RECORD).exists():
        plan = _with_recorded_length(plan, run)
    elif plan.config.train.minutes:
        deadline = began + 60 * plan.config.train.minutes
    runs.check_run(run, plan.config)
    _warn(plan.config)
    request.warn_of_surprises()

    # A finished run answers without TensorFlow, unless other workers wait for this one.
    summary = runs.stored_result(run, plan.config)
    if summary and not os.environ.get("TF_CONFIG"):
        data = _prepare(run, plan, corpus)
        runs.revisit_run(run, data)
        log.info("The run has already taken its %d steps", runs.read_config(run).train.steps)
        return FinishedRun(run, summary)
    with named_write_errors(run):
        return FinishedRun(run, _train(request, run, plan, corpus, deadline))


def _data_options(config: Config, run: Path) -> DataOptions:
    """Release 0.1 read any file as lines and ignored XDG_CACHE_HOME, and so its runs still do."""
    data = config.data
    if not runs.is_from_release(run):
        return data
    if data.mono and not data.mono_format:
        data = dataclasses.replace(data, mono_format=("lines",))
    if data.cache == DEFAULT_CACHE:
        data = dataclasses.replace(data, cache=os.path.expanduser(DEFAULT_CACHE))
    return data


def _with_recorded_length(plan: Plan, run: Path) -> Plan:
    """A run is fitted to its minutes once, so that it resumes exactly on any machine."""
    steps = runs.read_config(run).train.steps
    return dataclasses.replace(plan, config=plan.config.with_steps(steps))


def _check(config: Config) -> None:
    if config.train.select == "dev" and config.data.mono and not config.data.dev:
        raise UserError("train.select=dev needs parallel text: give it with --dev")
    vector_files(config.languages, config.data)


def _warn(config: Config) -> None:
    batch = config.back_translation
    tokens = batch.batch_sentences * _SENTENCE_TOKENS or batch.batch_tokens
    if config.model.width >= _WIDE_MODEL and tokens < _SMALL_BATCH:
        log.warning(
            "a model this wide often fails to learn from batches this small: raise "
            "back_translation.%s, and train.accumulation with it if memory is short",
            "batch_sentences" if batch.batch_sentences else "batch_tokens",
        )
    if config.model.frozen and not config.model.gate and config.reg.name != NO_REGULARIZER:
        log.warning(
            "a regularizer works through the embeddings, and model.frozen keeps them still: "
            "expect next to no effect from it"
        )


def _prepare(run: Path, plan: Plan, corpus: Corpus) -> Prepared:
    data = prepare_data(plan.config, plan.initial_model, corpus, runs.stage_versions(run))
    if file := FILES.get(plan.config.reg.name):  # A run resumes only with the code that it had.
        hashes = data.external_hashes | {"regularizer": sha256(file.path)}
        data = dataclasses.replace(data, external_hashes=hashes)
    data.hold()
    return data


def _train(request: Request, run: Path, plan: Plan, corpus: Corpus, deadline: float | None) -> str:
    """With a `deadline`, a value of `time.monotonic`, the run's length is fitted to it."""
    start_tensorflow()
    from unmt_tf.training.cluster import Cluster
    from unmt_tf.training.phases import train
    from unmt_tf.training.timing import fit_to_time

    cluster, summary = Cluster(), ""
    request.note_length()
    if deadline is not None and cluster.workers > 1:
        raise UserError("--minutes times one machine: with several workers, set train.steps")
    with cluster.named_failures():
        if cluster.is_chief:
            data = _prepare(run, plan, corpus)
            config = plan.config
            if deadline is not None:
                config = fit_to_time(config, data, cluster.strategy, plan.initial_model, deadline)
            config = fit_length(config, data)
            with runs.open_run(run, config, data, plan.initial_model):
                log.info("The run is in %s", run)
                cluster.wait()
                train(run, config, data, cluster)
                summary = _score(run, config if deadline else plan.config, data)
        else:
            cluster.wait()  # until the chief has prepared the data
            data = _prepare(run, plan, corpus)
            train(run, fit_length(plan.config, data), data, cluster)
        cluster.wait()  # A worker that leaves early counts as lost.
    return summary


def _score(run: Path, requested: Config, data: Prepared) -> str:
    test = data.lines("test")
    log.info("Translating the test set" if test else "Without --test, no scores follow")
    texts = test or data.validation_lines()
    evaluation = evaluate_model(find_model(run), texts, is_parallel=bool(test))
    runs.store_result(run, requested, str(evaluation), evaluation.scores)
    return str(evaluation)
