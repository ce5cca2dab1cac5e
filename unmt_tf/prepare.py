"""Runs the data stages alone, and prints the folder of their result. Training reuses it.

python -m unmt_tf.prepare --pair de-en --corpus multi30k
"""

from pathlib import Path

from absl import flags

from data_prep.corpora import open_corpus
from data_prep.corpora.base import Corpus
from data_prep.stages import Prepared, prepare, prepare_for_model
from unmt_tf.commands.options import define_config_flags, request_from
from unmt_tf.commands.shell import run_command
from unmt_tf.config.schema import Config
from unmt_tf.runs.plan import first_model

_LEXICON_WIDTH = 128  # of vectors that start no table


def prepare_data(config: Config, corpus: Corpus, first: Path | None = None) -> Prepared:
    """`first` is the model that training carries on from."""
    if first:
        return prepare_for_model(corpus, first, config.data.cache_folder)
    width = config.model.width if config.model.starts_from_vectors else _LEXICON_WIDTH
    return prepare(corpus, config.languages, config.data, config.text, config.lexicon, width)


def _prepare(values: flags.FlagValues) -> None:
    request = request_from(values)
    config = request.config()
    corpus, first = open_corpus(config.languages, config.data), first_model(config)
    print(prepare_data(request.inheriting_config(first), corpus, first).folder)


if __name__ == "__main__":
    run_command(__doc__, define_config_flags, _prepare)
