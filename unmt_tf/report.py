"""Writes one HTML page about a run, or several side by side. It works offline.

python -m unmt_tf.report                                  # the latest run, to report.html
python -m unmt_tf.report --run DIR --run DIR --output FILE
"""

from pathlib import Path

from absl import flags

from data_prep.errors import UserError
from data_prep.extras import require_extra
from data_prep.files import written_aside
from unmt_tf.commands.shell import run_command, start_tensorflow
from unmt_tf.reporting.history import read_history
from unmt_tf.runs.folder import BEST, LAST, latest_run
from unmt_tf.runs.models import CARD, find_model


def _define(values: flags.FlagValues) -> None:
    flags.DEFINE_multi_string("run", [], "A run's folder. Default: the latest run.", values)
    flags.DEFINE_string("output", "report.html", "An .html file. Default: report.html.", values)


def _report(values: flags.FlagValues) -> None:
    target = Path(values.output).expanduser()
    if target.suffix.lower() not in (".html", ".htm") or target.is_dir():
        raise UserError(f"--output {target} must name an .html file")
    folders = [Path(each).expanduser() for each in values.run] or [latest_run()]
    runs = list(map(read_history, folders))
    require_extra("report", "a report")
    start_tensorflow()
    from unmt_tf.reporting.insight import look_into
    from unmt_tf.reporting.page import page

    insights = [
        look_into(find_model(run.path), run)
        if (run.path / LAST / CARD).exists() or (run.path / BEST).exists()
        else None
        for run in runs
    ]
    with written_aside(target.resolve()) as aside:
        aside.write_text(page(runs, insights), "utf-8", "replace")
    print(target)


if __name__ == "__main__":
    run_command(__doc__, _define, _report)
