"""Writes one HTML page about a run, or about several side by side. The page works offline.

python -m unmt_tf.report                                  # the latest run, to report.html
python -m unmt_tf.report --run DIR --run DIR --output FILE
"""

from pathlib import Path

from absl import flags

from data_prep.common.errors import UserError
from unmt_tf.api.reports import write_report
from unmt_tf.cli.output_flags import define_output_flags


def define_flags(values: flags.FlagValues) -> None:
    """Defines the flags of `report`."""
    text = "A run folder. Repeat the flag to compare runs. Default: the latest run."
    flags.DEFINE_multi_string("run", [], text, values)
    define_output_flags(values, "The .html file to write. Default: report.html.", "report.html")
    text = (
        "Also show lines of the training text and the paths of files. By default the report is "
        "safe to hand on."
    )
    flags.DEFINE_boolean("show_private", False, text, values)


def run(values: flags.FlagValues) -> None:
    """Writes the report and prints its path."""
    output = Path(values.output).expanduser()
    if output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"--output {output} must name an .html file")
    runs = [Path(folder).expanduser() for folder in values.run]
    write_report(runs, output, overwrite=values.overwrite, show_private=values.show_private)
    print(output)
