"""Prints a table of speed and memory, and then the same figures as one line of JSON.

make bench
make bench ARGS="--parts=preparation,largest"
make bench ARGS="--parts=serving --run=DIR"
"""

import json
import logging
import os

from absl import flags

from benchmarks import commands, default_recipe, serving, speed, workload
from benchmarks.figures import Figures
from data_prep.common.errors import UserError
from unmt_tf.cli.shared_flags import path_of
from unmt_tf.cli.shell import run_command

_USUAL = [
    default_recipe.default,
    speed.training,
    speed.training_large,
    speed.regularizers,
    speed.regularizers_large,
    speed.translation,
    commands.startup,
    serving.serving,
    commands.long_use,
]
_ON_REQUEST = [commands.preparation, commands.largest]
_PARTS = {part.__name__: part for part in [*_USUAL, *_ON_REQUEST]}
log = logging.getLogger("unmt_tf")


def _define(values: flags.FlagValues) -> None:
    text = f"Some of {', '.join(_PARTS)}. Default: all but the last two."
    flags.DEFINE_list("parts", [part.__name__ for part in _USUAL], text, values)
    text = "For serving: a run with a test set. Default: a short one on the demo."
    flags.DEFINE_string("run", None, text, values)


def _bench(values: flags.FlagValues) -> None:
    if unknown := set(values.parts) - _PARTS.keys():
        raise UserError(f"unknown part {unknown.pop()!r}: choose from {', '.join(_PARTS)}")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # The baselines run on the CPU, so ours must too.
    if values.parts != ["serving"]:
        workload.demo()
    figures = Figures()
    figures.add("threads", "CPU threads of each contender", workload.THREADS, "{:.0f}")
    try:
        for name in values.parts:
            log.info("Measuring: %s", name)
            _PARTS[name](figures, *[path_of(values.run)] if name == "serving" else [])
    finally:  # A stop keeps what was measured.
        print(figures, json.dumps(figures.values), sep="\n\n")


if __name__ == "__main__":
    run_command(__doc__, _define, _bench)
