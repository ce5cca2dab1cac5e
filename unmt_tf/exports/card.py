"""Collects what an export says about its model."""

from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.evaluation.baselines import baseline_caveats
from unmt_tf.storage.exports import ExportCard
from unmt_tf.storage.models import Card


def make_export_card(card: Card, pipeline: TextPipeline, quantization: str) -> ExportCard:
    """Returns the card for an export of the model whose own card is `card`.

    `pipeline` is the one that the export holds. The caveats say so where a baseline scored at
    least as high as the model.
    """
    caveats = list(dict.fromkeys([*card.caveats, *baseline_caveats(card.scores)]))
    scores = {direction: found | {"caveats": caveats} for direction, found in card.scores.items()}
    return ExportCard(
        languages=list(pipeline.languages),
        step=card.step,
        chosen_by=card.chosen_by,
        quantization=quantization,
        caveats=caveats,
        scores=scores,
        stored_words=pipeline.stored_words_summary(),
    )
