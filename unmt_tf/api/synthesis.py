"""Translates a large file into a parallel corpus, with two scores that need no reference."""

import dataclasses
import itertools
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from sacrebleu.metrics import CHRF
from tqdm import tqdm

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from data_prep.common.files import sha256
from data_prep.common.lines import Encoding, read_lines, require_file
from data_prep.vocabulary.pipeline_files import saved_languages
from unmt_tf.api.translation import direction_into
from unmt_tf.evaluation.caveats import log_caveats
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage.aligned_files import AlignedFiles, require_new_or_started
from unmt_tf.storage.models import WEIGHTS, find_translator
from unmt_tf.storage.outputs import checked_folder
from unmt_tf.storage.runs import exclusively
from unmt_tf.translation.micro_batching import full_batches
from unmt_tf.translation.model_contribution import ModelContribution
from unmt_tf.translation.translator import Translator


@dataclass(frozen=True)
class SynthesisOptions:
    """The values of the `synthesize` flags of the same names. They cannot change on resuming."""

    to: str | None
    beam: int | None = None
    min_likelihood: float | None = None
    min_round_trip: float = 0
    encoding: str = "utf-8"
    encoding_errors: str = "strict"


class ScoredPair(NamedTuple):
    """A line's translation, with two estimates of its quality."""

    translation: str
    likelihood: float  # mean log-probability of the model's tokens; -inf if it wrote none
    round_trip: float  # chrF of the translation translated back, against the source


class PairScorer:
    """Translates lines in one direction, and scores the translations without a reference."""

    def __init__(self, model_folder: Path, direction: Direction, beam: int | None) -> None:
        """Loads the model. A `beam` of None means the model's own beam size."""
        from unmt_tf.model.saving import load_model
        from unmt_tf.translation.tensorflow_backend import TensorFlowBackend

        model, pipeline, card = load_model(model_folder)
        log_caveats(card.caveats)
        self._backend = TensorFlowBackend(model, card.search)
        self._translator = Translator(pipeline, self._backend)
        self._direction, self._beam = direction, beam

    def translate_and_score(self, lines: list[str]) -> list[ScoredPair]:
        """Returns the translation and the scores of each line.

        The round trip leaves out what the model left untranslated, because copied text would
        otherwise come back perfectly.
        """
        translate, direction = self._translator.translate_in_detail, self._direction
        translations = translate(lines, direction, self._beam, checks_meaning=True)
        forward = ModelContribution(self._translator.pipeline, direction)
        returned = translate(map(forward.translated, translations), direction.reverse, self._beam)
        segments = [segment for found in translations for segment in found.segments]
        sources = [segment.source_ids for segment in segments]
        outputs = [segment.output_ids for segment in segments]
        log_probabilities = map(sum, self._backend.token_scores(sources, outputs, direction))

        backward = ModelContribution(self._translator.pipeline, direction.reverse)
        chrf, pairs = CHRF(lowercase=True), []
        for line, found, back in zip(lines, translations, returned, strict=True):
            total = sum(itertools.islice(log_probabilities, len(found.segments)))
            tokens = sum(len(segment.output_ids) + 1 for segment in found.segments)
            likelihood = total / tokens if tokens else -math.inf
            round_trip = chrf.sentence_score(backward.answered(back), [line]).score
            pairs.append(ScoredPair(found.text, likelihood, round_trip))
        return pairs


class Synthesized(NamedTuple):
    """The number of pairs in the corpus, and the number of lines in the input."""

    pairs: int
    lines: int


def synthesize(
    model_folder: str | os.PathLike[str] | None,
    source: Path,
    output: Path,
    options: SynthesisOptions,
) -> Synthesized:
    """Translates the file `source` into a corpus in the folder `output`, or resumes doing so.

    The folder gets `corpus.L` for both languages and `scores.tsv`, which match line for line.
    `model_folder` is a run or a model folder, or None for the latest run.
    """
    require_file(source)
    if not source.is_file():
        raise UserError(f"{source} is not a regular file: save the text to a file first")
    output = checked_folder(output)
    require_new_or_started(output)
    model = find_translator(model_folder)
    direction, languages = direction_into(options.to, model), saved_languages(model)
    encoding = Encoding(options.encoding, options.encoding_errors)
    total = sum(1 for _ in read_lines(source, encoding))  # This also finds bad lines early.
    job = dataclasses.asdict(options) | {"model": sha256(model / WEIGHTS), "input": sha256(source)}
    names = [*(f"corpus.{languages[language]}" for language in direction), "scores.tsv"]

    with exclusively(output, "name another folder with --output"):
        files = AlignedFiles(output, names, job, total)
        start_tensorflow()
        scorer = PairScorer(model, direction, options.beam)
        unread = itertools.islice(read_lines(source, encoding), files.read, None)
        with tqdm(initial=files.read, total=total, unit=" lines") as bar:
            for lines in full_batches(unread):
                pairs = scorer.translate_and_score(lines)
                rows = []
                for number, line, pair in zip(itertools.count(files.read + 1), lines, pairs):
                    if line and _passes_filters(pair, options):
                        scores = f"{number}\t{pair.likelihood:.4f}\t{pair.round_trip:.2f}"
                        rows.append((line, pair.translation, scores))
                files.append(rows, len(lines))
                bar.update(len(lines))
    return Synthesized(files.written, total)


def _passes_filters(pair: ScoredPair, options: SynthesisOptions) -> bool:
    if options.min_likelihood is not None and pair.likelihood < options.min_likelihood:
        return False
    return pair.round_trip >= options.min_round_trip
