"""Writes one HTML page about a run, or several side by side. It works offline.

python -m unmt_tf.report                                  # the latest run, to report.html
python -m unmt_tf.report --run DIR --run DIR --output FILE
"""

from pathlib import Path

from absl import flags

from data_prep.common.errors import UserError
from unmt_tf.api.reports import write_report


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_multi_string("run", [], "A run's folder. Default: the latest run.", values)
    flags.DEFINE_string("output", "report.html", "An .html file. Default: report.html.", values)


def run(values: flags.FlagValues) -> None:
    output = Path(values.output).expanduser()
    if output.suffix.lower() not in (".html", ".htm") or output.is_dir():
        raise UserError(f"--output {output} must name an .html file")
    write_report([Path(folder).expanduser() for folder in values.run], output)
    print(output)
