"""Prepares the data without training, and prints the folder of its vocabulary and lexicon.

A later `train` with the same flags finds the data in the cache.

python -m unmt_tf.prepare --pair de-en --corpus multi30k
"""

from absl import flags

from unmt_tf.api.planning import make_plan
from unmt_tf.api.preparation import prepare_data
from unmt_tf.cli.shared_flags import define_config_flags, request_from


def define_flags(values: flags.FlagValues) -> None:
    define_config_flags(values)


def run(values: flags.FlagValues) -> None:
    plan = make_plan(request_from(values))
    print(prepare_data(plan.config, plan.initial_model).pipeline_folder)
