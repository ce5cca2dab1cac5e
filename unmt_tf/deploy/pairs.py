"""Synthetic pairs, each with two scores that need no reference."""

import itertools
import math
from pathlib import Path
from typing import NamedTuple

from sacrebleu.metrics import CHRF

from unmt_tf.models.decoding import Scoring
from unmt_tf.models.folder import load_model
from unmt_tf.translator import Translator


class ScoredPair(NamedTuple):
    translation: str
    likelihood: float  # mean log-probability of the model's tokens; -inf if it wrote none
    round_trip: float  # chrF of the translation translated back, against the source


class PairMaker:
    def __init__(self, folder: Path, to: int, beam: int | None) -> None:
        model, pipeline, card = load_model(folder)
        self._translator = Translator(model, pipeline, card.search)
        self._scoring, self._to, self._beam = Scoring(model, to), to, beam

    def __call__(self, lines: list[str]) -> list[ScoredPair]:
        translate, chrf = self._translator.translate_in_detail, CHRF(lowercase=True)
        there = translate(lines, self._to, self._beam)
        back = translate([each.text for each in there], 1 - self._to, self._beam)
        stretches = [own for each in there for own in each.stretches]
        ids = [own.source_ids for own in stretches], [own.output_ids for own in stretches]
        totals, pairs = iter(self._scoring(*ids)), []
        for line, found, returned in zip(lines, there, back, strict=True):
            total = sum(itertools.islice(totals, len(found.stretches)))
            tokens = sum(len(own.output_ids) + 1 for own in found.stretches)
            round_trip = chrf.sentence_score(returned.text, [line]).score
            pairs.append(
                ScoredPair(found.text, total / tokens if tokens else -math.inf, round_trip)
            )
        return pairs
