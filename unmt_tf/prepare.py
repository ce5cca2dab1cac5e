"""Runs the data stages alone, and prints the folder of their result. Training reuses it.

python -m unmt_tf.prepare --pair de-en --corpus multi30k
"""

from pathlib import Path

from absl import flags

from data_prep.corpora import open_corpus
from data_prep.corpora.base import Corpus
from data_prep.stages import Prepared, prepare
from unmt_tf.commands.options import config_from, define_config_flags
from unmt_tf.commands.shell import run_command
from unmt_tf.config.schema import Config


def prepare_data(config: Config, corpus: Corpus) -> Prepared:
    cache, width = Path(config.data.cache).expanduser(), config.model.width
    return prepare(corpus, config.languages, config.text, config.lexicon, width, cache)


def _prepare(values: flags.FlagValues) -> None:
    config = config_from(values)
    print(prepare_data(config, open_corpus(config.languages, config.data)).folder)


if __name__ == "__main__":
    run_command(__doc__, define_config_flags, _prepare)
