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

_DEFAULT_PARTS = [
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
_OPTIONAL_PARTS = [commands.preparation, commands.largest]
_PARTS = {part.__name__: part for part in [*_DEFAULT_PARTS, *_OPTIONAL_PARTS]}
log = logging.getLogger("unmt_tf")


def _define_flags(values: flags.FlagValues) -> None:
    text = f"What to measure, out of {', '.join(_PARTS)}. Default: all but the last two."
    flags.DEFINE_list("parts", [part.__name__ for part in _DEFAULT_PARTS], text, values)
    text = "The run for the serving part, which needs a test set. Default: a short demo run."
    flags.DEFINE_string("run", None, text, values)


def _run(values: flags.FlagValues) -> None:
    if unknown := set(values.parts) - _PARTS.keys():
        raise UserError(f"unknown part {unknown.pop()!r}: choose from {', '.join(_PARTS)}")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # The baselines run on the CPU, so ours must too.
    if values.parts != ["serving"]:
        workload.demo()
    figures = Figures()
    figures.add("threads", "CPU threads of each system", workload.THREADS, "{:.0f}")
    try:
        for name in values.parts:
            log.info("Measuring: %s", name)
            if name == "serving":
                serving.serving(figures, path_of(values.run))
            else:
                _PARTS[name](figures)
    finally:  # What has been measured is printed even after an error or an interrupt.
        print(figures, json.dumps(figures.values), sep="\n\n")


if __name__ == "__main__":
    run_command(__doc__, _define_flags, _run)
