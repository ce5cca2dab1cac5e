"""Runs a table of either paper over seeds, and writes it as Markdown and JSON.

The same command resumes an interrupted table.

python -m unmt_tf.reproduce --table 1
python -m unmt_tf.reproduce --table 2 --size paper --list    # a command for each run still to do
"""

import shlex
from pathlib import Path

from absl import flags

from data_prep.common.errors import UserError
from unmt_tf.api.reproduction import MAX_SEEDS, Reproduction, train_command
from unmt_tf.cli.shared_flags import define_data_flags, request_from
from unmt_tf.config.files import choices


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string("table", None, f"{', '.join(choices('table'))}, or a YAML file.", values)
    flags.DEFINE_integer(
        "seeds", 3, "The number of runs for each row. Default: 3.", 1, MAX_SEEDS, values
    )
    flags.DEFINE_string(
        "output", "tables", "The folder to write the table into. Default: tables.", values
    )
    text = "Train nothing: write the table as it stands, and print the runs still to do."
    flags.DEFINE_boolean("list", False, text, values)
    text = (
        "FILE.py:CLASS: your own regularizer. Each group gains a row for it, unless one names it."
    )
    flags.DEFINE_multi_string("reg", [], text, values)
    define_data_flags(values)
    values["pair"].help = "Two language labels. Default: each of the table's pairs."
    values[
        "corpus"
    ].help = "Default: multi30k or sorbian if it has the pair, or else demo; wmt at the paper size."


def run(values: flags.FlagValues) -> None:
    if not values.table:
        raise UserError(f"give --table (TABLE= in make): {', '.join(choices('table'))}")
    output = Path(values.output).expanduser()
    request = request_from(values)
    reproduction = Reproduction(values.table, request, values.seeds, output, values.reg)
    if values.list:
        for job in reproduction.jobs_left:
            print(shlex.join(train_command(job)))
    else:
        reproduction.run()
        print(reproduction.page, end="")
