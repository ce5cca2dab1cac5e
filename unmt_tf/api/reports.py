"""Writes one HTML page about a run, or several side by side."""

from collections.abc import Sequence
from pathlib import Path

from data_prep.common.errors import require_extra
from data_prep.common.files import written_atomically
from unmt_tf.experiments.report.history import read_history
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage.models import CARD, find_model
from unmt_tf.storage.runs import BEST, LAST, latest_run


def write_report(runs: Sequence[Path], output: Path) -> None:
    """With no `runs`, of the latest."""
    histories = [read_history(run) for run in runs or [latest_run()]]
    require_extra("report", "a report")
    start_tensorflow()
    from unmt_tf.experiments.report.insight import look_into
    from unmt_tf.experiments.report.page import page

    insights = [
        look_into(find_model(history.path), history) if _has_model(history.path) else None
        for history in histories
    ]
    with written_atomically(output.resolve()) as aside:
        aside.write_text(page(histories, insights), "utf-8", "replace")


def _has_model(run: Path) -> bool:
    return (run / LAST / CARD).exists() or (run / BEST).exists()
