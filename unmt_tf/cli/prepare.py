"""Runs the data stages alone, and prints the folder of the text pipeline. Training reuses them.

python -m unmt_tf.prepare --pair de-en --corpus multi30k
"""

from absl import flags

from data_prep.corpora import open_corpus
from unmt_tf.api.long_text import suited_to_text
from unmt_tf.api.planning import resolve
from unmt_tf.api.preparation import prepare_data
from unmt_tf.cli.shared_flags import define_config_flags, request_from


def define_flags(values: flags.FlagValues) -> None:
    define_config_flags(values)


def run(values: flags.FlagValues) -> None:
    request = request_from(values)
    corpus = open_corpus(request.config.languages, request.config.data)
    request = suited_to_text(request, corpus)
    plan = resolve(request)
    request.warn_of_surprises()
    print(prepare_data(plan.config, plan.initial_model, corpus).pipeline_folder)
