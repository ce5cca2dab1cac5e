"""Scores the model as it trains, with the decoder that `translate` uses."""

import statistics
from dataclasses import dataclass
from pathlib import Path

from data_prep.stages import Prepared
from data_prep.text.lines import write_lines
from unmt_tf.metrics.faults import find_fault
from unmt_tf.metrics.scores import lower_cased_bleu
from unmt_tf.translator import Translator

CRITERIA = {
    "round_trip": "round-trip BLEU on monolingual text",
    "dev": "BLEU on parallel dev data",
}
_ROUND_TRIP_LINES = 200


@dataclass(frozen=True)
class Validation:
    bleu: dict[str, dict[str, float]]  # lower-cased, by criterion and then by direction
    faults: list[str]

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


def validate(translator: Translator, data: Prepared, outputs: Path) -> Validation:
    """Writes the translations that it scores to the folder `outputs`."""
    dev = data.lines("dev")
    bleu: dict[str, dict[str, float]] = {}
    faults = []
    outputs.mkdir(parents=True, exist_ok=True)
    for index, sources in enumerate(dev or data.lines("held_out")):
        origin, target = data.languages[index], data.languages[1 - index]
        direction = f"{origin}-{target}"
        found = translator.translate_in_detail(sources, 1 - index)
        there = [each.text for each in found]
        stretches = [(own.source, own.output) for each in found for own in each.stretches]
        write_lines(outputs.with_name(f"source.{origin}"), sources)
        write_lines(outputs / f"{direction}.txt", there)
        back = translator.translate(there[:_ROUND_TRIP_LINES], origin)
        round_trip = lower_cased_bleu(back, sources[:_ROUND_TRIP_LINES])
        bleu.setdefault("round_trip", {})[f"{direction}-{origin}"] = round_trip
        if dev:
            bleu.setdefault("dev", {})[direction] = lower_cased_bleu(there, dev[1 - index])
        known = [data.pipeline.codecs[each].spelling for each in (index, 1 - index)]
        shrinks = data.pipeline.expansion[index]
        if fault := find_fault(stretches, known[0], known[1], shrinks):
            faults.append(f"in {direction} {fault}")
    return Validation(bleu, faults)
