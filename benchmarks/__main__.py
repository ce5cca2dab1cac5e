"""Prints a table of speed and memory, and then the same figures as one line of JSON.

make bench
make bench ARGS="--parts=close,large,demo --against=REVISION"
make bench ARGS="--parts=serving --run=DIR"
"""

import json
import logging
import os
import shlex
from pathlib import Path

from absl import flags

from benchmarks import commands, default_recipe, serving, speed, throughput, whole_runs, workload
from benchmarks.figures import Figures
from data_prep.common.errors import UserError
from unmt_tf.cli.shared_flags import path_of
from unmt_tf.cli.shell import run_command

_DEFAULT_PARTS = {
    part.__name__: part
    for part in (
        default_recipe.default,
        speed.training,
        speed.training_large,
        speed.regularizers,
        speed.regularizers_large,
        speed.translation,
        commands.startup,
        serving.serving,
        commands.long_use,
    )
}
# The parts that take long, or need the flags that are listed for them.
_OPTIONAL_PARTS = {
    "largest": [],
    "close": ["against"],
    "large": ["against"],
    "demo": ["against"],
    "text_handling": ["against", "earlier_run", "run", "input", "to"],
    "scale": ["small", "big"],
    "rival": ["run", "input", "to", "rival"],
}
log = logging.getLogger("unmt_tf")


def _define_flags(values: flags.FlagValues) -> None:
    text = f"What to measure. Besides the default, there are {', '.join(_OPTIONAL_PARTS)}."
    flags.DEFINE_list("parts", list(_DEFAULT_PARTS), text, values)
    for name, default, text in [
        ("run", None, "The run to translate with. The default of `serving` is a short demo run."),
        ("against", None, "The git revision to compare with."),
        ("earlier_run", None, "For `text_handling`, a run that this revision trained."),
        ("close", "--pair=dsb-hsb --corpus=sorbian", "The flags that name the text of `close`."),
        ("large", "--pair=de-en --corpus=novels", "The flags that name the text of `large`."),
        ("small", None, "For `scale`, a text file in a small language."),
        ("big", None, "For `scale`, a text file in its big relative."),
        ("input", None, "The text file to translate."),
        ("to", None, "The language to translate into."),
        ("rival", None, "The other translator's command, such as 'apertium -u spa-ast'."),
    ]:
        flags.DEFINE_string(name, default, text, values)


def _measure(name: str, figures: Figures, values: flags.FlagValues) -> None:
    if name in ("close", "large"):
        whole_runs.preparation(figures, values.against, name, shlex.split(values[name].value))
    elif name == "demo":
        whole_runs.demo(figures, values.against)
    elif name == "text_handling":
        runs = [Path(values.earlier_run), Path(values.run)]
        whole_runs.text_handling(figures, values.against, runs, Path(values.input), values.to)
    elif name == "scale":
        whole_runs.scale(figures, Path(values.small), Path(values.big))
    elif name == "rival":
        throughput.rival(figures, Path(values.run), Path(values.input), values.to, values.rival)
    elif name == "serving":
        serving.serving(figures, path_of(values.run))
    elif name == "largest":
        commands.largest(figures)
    else:
        _DEFAULT_PARTS[name](figures)


def _run(values: flags.FlagValues) -> None:
    known = [*_DEFAULT_PARTS, *_OPTIONAL_PARTS]
    for name in values.parts:
        if name not in known:
            raise UserError(f"unknown part {name!r}: choose from {', '.join(known)}")
        if missing := [flag for flag in _OPTIONAL_PARTS.get(name, []) if not values[flag].value]:
            raise UserError(f"the part {name!r} needs --{missing[0]}")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # The baselines run on the CPU, so ours must too.
    figures = Figures()
    figures.add("threads", "CPU threads of each system", workload.THREADS, "{:.0f}")
    try:
        for name in values.parts:
            log.info("Measuring: %s", name)
            _measure(name, figures, values)
    finally:  # What has been measured is printed even after an error or an interrupt.
        print(figures, json.dumps(figures.values), sep="\n\n")


if __name__ == "__main__":
    run_command(__doc__, _define_flags, _run)
