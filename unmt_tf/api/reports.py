"""Writes one HTML page about a run, or about several side by side."""

from collections.abc import Sequence
from pathlib import Path

from data_prep.common.errors import require_extra
from unmt_tf.experiments.report.history import read_history
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage.models import find_final_model
from unmt_tf.storage.outputs import OutputFile
from unmt_tf.storage.runs import latest_run


def write_report(
    runs: Sequence[Path], output: Path, *, overwrite: bool = False, show_private: bool = False
) -> None:
    """Writes the report on the run folders `runs`, or on the latest run if there are none.

    `overwrite` allows replacing a file that is not an unedited earlier output. `show_private`
    adds lines of the training text and the paths of files, which are otherwise left out.
    """
    runs = runs or [latest_run()]
    report = OutputFile(output, {f"the run {run}": run for run in runs}, overwrite=overwrite)
    histories = [read_history(run, show_private) for run in runs]
    require_extra("report", "a report")
    start_tensorflow()
    from unmt_tf.experiments.report.insight import look_into
    from unmt_tf.experiments.report.page import page

    insights = []
    for history in histories:
        model = find_final_model(history.path)
        insights.append(look_into(model, history) if model else None)
    # A file name that is not UTF-8 reaches Python with surrogates, which cannot be written.
    report.write_text(page(histories, insights).encode(errors="replace").decode())
