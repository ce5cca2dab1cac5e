"""Trains a translator on monolingual text, then prints its scores. The same command resumes.

python -m unmt_tf.train --pair de-en --reg bow
python -m unmt_tf.train --pair xx-en --mono xx=FILE --mono en=FILE
"""

import logging
import os
from collections.abc import Callable
from pathlib import Path

from absl import flags

from data_prep.corpora import open_corpus
from data_prep.errors import UserError
from data_prep.stages import Prepared
from data_prep.stages.vectors import vector_files
from unmt_tf.commands.options import define_config_flags, request_from
from unmt_tf.commands.shell import run_command, start_tensorflow
from unmt_tf.config.schema import Config
from unmt_tf.prepare import prepare_data
from unmt_tf.runs import folder, plan
from unmt_tf.runs.models import find_model
from unmt_tf.runs.request import Request

_WIDE, _FEW_TOKENS = 512, 1000
log = logging.getLogger("unmt_tf")


def _define(values: flags.FlagValues) -> None:
    define_config_flags(values)
    text = "The run's folder. Default: runs/CORPUS-PAIR-RECIPE-SIZE-REG-SEED."
    flags.DEFINE_string("run", None, text, values)


def _check(config: Config) -> None:
    if config.train.select == "dev" and config.data.mono and not config.data.dev:
        raise UserError("train.select=dev needs parallel text: give it with --dev")
    vector_files(config.languages, config.data)
    if config.model.width >= _WIDE and config.back_translation.batch_tokens < _FEW_TOKENS:
        log.warning(
            "a model this wide often fails to learn from batches this small: raise "
            "back_translation.batch_tokens, and train.accumulation with it if memory is short"
        )
    if config.model.frozen and not config.model.gate and config.reg.name != "none":
        log.warning(
            "a regularizer works through the embeddings, and model.frozen keeps them still: "
            "expect next to no effect from it"
        )


def run_training(request: Request, place: str | os.PathLike[str] | None) -> tuple[Path, str]:
    """The run's folder, and its samples and scores: none on a worker that is not the chief."""
    config, run = request.config(), Path(place or request.default_run()).expanduser()
    corpus, first = open_corpus(config.languages, config.data), plan.first_model(config, run)
    config = request.inheriting_config(first)
    folder.check_run(run, config)
    _check(config)

    def prepare() -> tuple[Config, Prepared]:
        data = prepare_data(config, corpus, first)
        return plan.fit_length(config, data), data

    # A finished run answers without TensorFlow, unless other workers wait for this one.
    if (result := folder.stored_result(run, config)) and not os.environ.get("TF_CONFIG"):
        fitted, data = prepare()
        with folder.open_run(run, fitted, data, first):
            log.info("The run has already taken its %d steps", fitted.train.steps)
        return run, result
    return run, _take_steps(run, first, prepare, config)


def _take_steps(
    run: Path, first: Path | None, prepare: Callable[[], tuple[Config, Prepared]], asked: Config
) -> str:
    start_tensorflow()
    from unmt_tf.evaluation import evaluate_model
    from unmt_tf.training.cluster import Cluster
    from unmt_tf.training.phases import train

    cluster, result = Cluster(), ""
    with cluster.named_failures():
        if cluster.is_chief:
            config, data = prepare()
            with folder.open_run(run, config, data, first):
                log.info("The run is in %s", run)
                cluster.wait()
                train(run, config, data, cluster)
                test = data.lines("test")
                log.info("Translating the test set" if test else "Without --test, no scores follow")
                texts = test or data.lines("dev") or data.lines("held_out")
                evaluation = evaluate_model(find_model(run), texts, parallel=bool(test))
                folder.store_result(run, asked, result := str(evaluation), evaluation.scores)
        else:
            cluster.wait()  # until the chief has prepared the data
            train(run, *prepare(), cluster)
        cluster.wait()  # A worker that leaves early counts as lost.
    return result


def _train(values: flags.FlagValues) -> None:
    if result := run_training(request_from(values), values.run)[1]:
        print(result)


if __name__ == "__main__":
    run_command(__doc__, _define, _train)
