"""Collects what an export says about its model, leaving out what is private to the trainer."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import regex

from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.evaluation.baselines import baseline_caveats
from unmt_tf.storage.exports import ExportCard
from unmt_tf.storage.models import Card
from unmt_tf.storage.runs import BEST, stored_scores

# The one kind of caveat that names a user's file: "de: diary.txt seems to hold numbered lines".
_NAMED_FILES = regex.compile(r"(?<=^\S+: ).+ seems?(?= to hold )")


def make_export_card(
    model_folder: Path, card: Card, pipeline: TextPipeline, quantization: str
) -> ExportCard:
    """Returns the card for an export of the model in `model_folder`, whose own card is `card`.

    `pipeline` is the one that the export holds. The caveats name no file, and they say so where a
    baseline scored at least as high as the model.
    """
    scores = card.scores or _scores_of_run(model_folder)
    caveats = _without_file_names([*card.caveats, *baseline_caveats(scores)])
    return ExportCard(
        languages=list(pipeline.languages),
        step=card.step,
        chosen_by=card.chosen_by,
        quantization=quantization,
        caveats=caveats,
        scores={direction: found | {"caveats": caveats} for direction, found in scores.items()},
        stored_words=pipeline.stored_words_summary(),
    )


def _scores_of_run(model_folder: Path) -> dict[str, dict[str, Any]]:
    """Returns the test scores of the finished run whose best model this is, or else none."""
    model_folder = model_folder.resolve()
    return stored_scores(model_folder.parent) if model_folder.name == BEST else {}


def _without_file_names(caveats: Sequence[str]) -> list[str]:
    """Returns each distinct caveat, with any names of training files replaced."""
    anonymous = (_NAMED_FILES.sub("the training text seems", caveat) for caveat in caveats)
    return list(dict.fromkeys(anonymous))
