"""Trains a translator on monolingual text, then prints its scores.

To resume a run, give the same command, or only --run and its folder.

python -m unmt_tf.train --pair de-en --reg bow
python -m unmt_tf.train --pair xx-en --mono xx=FILE --mono en=FILE
"""

from absl import flags

from unmt_tf.api.training import run_training
from unmt_tf.cli.shared_flags import define_config_flags, request_from


def define_flags(values: flags.FlagValues) -> None:
    define_config_flags(values)
    text = "The run's folder. Default: runs/CORPUS-PAIR-RECIPE-SIZE-REG-SEED."
    flags.DEFINE_string("run", None, text, values)


def run(values: flags.FlagValues) -> None:
    finished = run_training(request_from(values), values.run)
    if finished.summary:
        print(finished.summary)
