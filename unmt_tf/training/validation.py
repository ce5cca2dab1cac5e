"""Scores the model as it trains, with the decoder that `translate` uses."""

import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.lines import write_lines
from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import TrainConfig
from unmt_tf.evaluation.faults import find_fault
from unmt_tf.evaluation.model_contribution import ModelContribution
from unmt_tf.evaluation.scores import lower_cased_bleu
from unmt_tf.translation.translator import Translator

CRITERIA = {
    "round_trip": "round-trip BLEU on monolingual text",
    "dev": "BLEU on parallel dev data",
}
ROUND_TRIP_LINES = 200
SPOT_LINES = 100
_SPOT_CHECKS = 10  # of a run
_SPOT_GAP = 50  # steps, at least
_SAMPLES = 3


@dataclass(frozen=True)
class Validation:
    bleu: dict[str, dict[str, float]]  # lower-cased, by criterion and then by direction
    faults: list[str]
    # By direction: a source, its output, and any reference.
    samples: dict[str, list[list[str]]] = field(default_factory=dict)

    def score(self, criterion: str) -> float:
        return statistics.mean(self.bleu[criterion].values())

    def __str__(self) -> str:
        return "; ".join(
            f"{criterion.replace('_', '-')} BLEU "
            + ", ".join(f"{direction} {value:.1f}" for direction, value in values.items())
            for criterion, values in self.bleu.items()
        )

    def figures(self) -> dict[str, float]:
        return {
            f"{criterion}_bleu/{direction}": value
            for criterion, values in self.bleu.items()
            for direction, value in values.items()
        }


def spot_check_steps(train: TrainConfig) -> range:
    """A run with few validations gets its BLEU curves from these, which choose nothing."""
    gap = max(_SPOT_GAP, train.steps // _SPOT_CHECKS)
    return range(gap, train.steps + 1, gap) if 2 * gap <= train.validate_every else range(0)


def validate(
    translator: Translator, data: Prepared, outputs: Path, lines: int | None = None
) -> Validation:
    """On the first `lines`, by default all. Only the model's own work scores.

    It writes the translations to the folder `outputs`.
    """
    dev = data.lines("dev")
    texts, pipeline = data.validation_lines(), data.pipeline
    bleu: dict[str, dict[str, float]] = defaultdict(dict)
    faults, samples = [], {}
    outputs.mkdir(parents=True, exist_ok=True)
    for direction in BOTH_DIRECTIONS:
        name, source_language = direction.name(data.languages), data.languages[direction.source]
        sources = texts[direction.source][:lines]
        translations = translator.translate_in_detail(sources, direction)
        write_lines(outputs.with_name(f"source.{source_language}"), texts[direction.source])
        write_lines(outputs / f"{name}.txt", (translation.text for translation in translations))
        samples[name] = [
            [source, found.text, *([dev[direction.target][number]] if dev else [])]
            for number, (source, found) in enumerate(
                zip(sources[:_SAMPLES], translations, strict=False)
            )
        ]

        there, back = (
            ModelContribution(pipeline, direction),
            ModelContribution(pipeline, direction.reverse),
        )
        halfway = list(map(there.translated, translations[:ROUND_TRIP_LINES]))
        returned = list(
            map(back.answered, translator.translate_in_detail(halfway, direction.reverse))
        )
        round_trip = lower_cased_bleu(returned, sources[:ROUND_TRIP_LINES])
        bleu["round_trip"][f"{name}-{source_language}"] = round_trip
        if dev:
            hypotheses = list(map(there.answered, translations))
            bleu["dev"][name] = lower_cased_bleu(hypotheses, dev[direction.target][:lines])

        fault = find_fault(
            [pair for translation in translations for pair in there.segments(translation)],
            source_words=pipeline.codecs[direction.source].word_ids,
            target_words=pipeline.codecs[direction.target].word_ids,
            compression=pipeline.expansion[direction.source],
        )
        if fault:
            faults.append(f"in {name} {fault}")
    return Validation(dict(bleu), faults, samples)
