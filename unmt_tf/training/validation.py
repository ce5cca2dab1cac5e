"""Scores the model as it trains, with the decoder that `translate` uses."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.common.lines import write_lines
from data_prep.common.threads import for_both_languages
from data_prep.stages.prepared import Prepared
from unmt_tf.config.schema import TrainConfig
from unmt_tf.evaluation import reference_free
from unmt_tf.evaluation.baselines import (
    BASELINE_PHRASES,
    UNTRANSLATED,
    WORD_BY_WORD,
    baseline_caveats,
)
from unmt_tf.evaluation.caveats import SEEMS_NO_BETTER
from unmt_tf.evaluation.faults import find_fault
from unmt_tf.evaluation.scores import lower_cased_bleu, lower_cased_scores
from unmt_tf.translation.markup.passage_translation import Translation
from unmt_tf.translation.model_contribution import ModelContribution
from unmt_tf.translation.translator import Translator
from unmt_tf.translation.turns import in_turn

# What a model's card calls each value of `train.select`.
CRITERIA = {
    "round_trip": "round-trip BLEU on monolingual text",
    "dev": "BLEU on parallel dev data",
}
# More lines give steadier scores, and take time from training.
ROUND_TRIP_LINES, SPOT_LINES = 200, 100
_SPOT_CHECKS = 10  # in a run
_MIN_SPOT_GAP = 50  # steps between two spot checks
_SAMPLES = 3  # translations shown in each direction
_FLUENCY_SENTENCES = 5000  # of the target text, whose bigrams show what fluent text looks like


@dataclass(frozen=True)
class Validation:
    """The result of one validation or spot check."""

    bleu: dict[str, dict[str, float]]  # lower-cased, by criterion and then by direction
    faults: list[str]  # A model with any fault never becomes the best.
    # By direction: a few sources, each with its output and any reference.
    samples: dict[str, list[list[str]]] = field(default_factory=dict)
    # A caveat for each direction in which a baseline is as good. These choose no model.
    comparisons: list[str] = field(default_factory=list)

    def score(self, criterion: str) -> float:
        """Returns the mean BLEU of both directions by one of `CRITERIA`."""
        return statistics.mean(self.bleu[criterion].values())

    def figures(self) -> dict[str, float]:
        """Returns each BLEU under its name in the run's metrics."""
        return {
            f"{criterion}_bleu/{direction}": value
            for criterion, values in self.bleu.items()
            for direction, value in values.items()
        }

    def __str__(self) -> str:
        return "; ".join(
            f"{criterion.replace('_', '-')} BLEU "
            + ", ".join(f"{direction} {value:.1f}" for direction, value in values.items())
            for criterion, values in self.bleu.items()
        )


def spot_check_steps(train: TrainConfig) -> range:
    """Returns the steps of the spot checks, or none if the run validates often anyway.

    A spot check is a small, greedy validation. It gives the BLEU curves more points, and chooses
    no model.
    """
    gap = max(_MIN_SPOT_GAP, train.steps // _SPOT_CHECKS)
    return range(gap, train.steps + 1, gap) if 2 * gap <= train.validate_every else range(0)


def validate(
    translator: Translator, data: Prepared, outputs: Path, lines: int | None = None
) -> Validation:
    """Translates the validation text both ways, writes it to the folder `outputs`, and scores it.

    The text is the dev set, or else held-out monolingual lines. Only the model's own work earns
    BLEU. A spot check gives `lines` to take only the first so many, and makes no comparison with
    the baselines.
    """
    outputs.mkdir(parents=True, exist_ok=True)
    # One direction's text is handled and scored while the model translates the other's.
    first, second = for_both_languages(
        lambda side: _validate_direction(translator, data, BOTH_DIRECTIONS[side], outputs, lines)
    )
    return Validation(
        {criterion: first.bleu[criterion] | second.bleu[criterion] for criterion in first.bleu},
        first.faults + second.faults,
        first.samples | second.samples,
        first.comparisons + second.comparisons,
    )


@in_turn()
def _validate_direction(
    translator: Translator, data: Prepared, direction: Direction, outputs: Path, lines: int | None
) -> Validation:
    dev, texts = data.lines("dev"), data.validation_lines()
    name, source_language = direction.name(data.languages), data.languages[direction.source]
    sources = texts[direction.source][:lines]
    references = dev[direction.target][:lines] if dev else []
    translations = translator.translate_in_detail(sources, direction)
    translated = [translation.text for translation in translations]
    write_lines(outputs.with_name(f"source.{source_language}"), texts[direction.source])
    write_lines(outputs / f"{name}.txt", translated)
    columns = [sources, translated, references] if dev else [sources, translated]
    samples = {name: [list(row) for row in zip(*columns, strict=True)][:_SAMPLES]}

    round_trip = _round_trip_bleu(translator, direction, sources, translations)
    bleu = {"round_trip": {f"{name}-{source_language}": round_trip}}
    contribution = ModelContribution(data.pipeline, direction)
    if dev:
        answered = [contribution.answered(translation) for translation in translations]
        bleu["dev"] = {name: lower_cased_bleu(answered, references)}

    fault = find_fault(
        [pair for translation in translations for pair in contribution.segments(translation)],
        source_words=data.pipeline.codecs[direction.source].word_ids,
        target_words=data.pipeline.codecs[direction.target].word_ids,
        compression=data.pipeline.expansion[direction.source],
    )
    if fault:
        return Validation(bleu, [f"in {name} {fault}"], samples)
    comparisons = []
    if lines is None and dev:
        comparisons = _compare_on_dev_set(data, direction, sources, translated, references)
    elif lines is None:
        comparisons = _compare_without_references(data, direction, sources, translated)
    return Validation(bleu, [], samples, comparisons)


def _round_trip_bleu(
    translator: Translator,
    direction: Direction,
    sources: Sequence[str],
    translations: Sequence[Translation],
) -> float:
    """Translates the model's own part of `translations` back, and scores it against `sources`."""
    forward = ModelContribution(translator.pipeline, direction)
    backward = ModelContribution(translator.pipeline, direction.reverse)
    halfway = [forward.translated(translation) for translation in translations[:ROUND_TRIP_LINES]]
    returned = translator.translate_in_detail(halfway, direction.reverse)
    return lower_cased_bleu(list(map(backward.answered, returned)), sources[:ROUND_TRIP_LINES])


def _compare_on_dev_set(
    data: Prepared,
    direction: Direction,
    sources: Sequence[str],
    outputs: Sequence[str],
    references: Sequence[str],
) -> list[str]:
    """Returns a caveat if a baseline has at least the BLEU or the chrF of `outputs`."""
    baselines = {UNTRANSLATED: lower_cased_scores(sources, references)}
    if data.pipeline.has_lexicon:
        word_by_word = [data.pipeline.word_by_word(line, direction) for line in sources]
        baselines[WORD_BY_WORD] = lower_cased_scores(word_by_word, references)
    scores = {**lower_cased_scores(outputs, references), **baselines}
    return baseline_caveats({direction.name(data.languages): scores}, "the dev set")


def _compare_without_references(
    data: Prepared, direction: Direction, sources: Sequence[str], outputs: Sequence[str]
) -> list[str]:
    """Returns a caveat if monolingual text suggests that a baseline is as good as `outputs`."""
    pipeline = data.pipeline
    source_words = reference_free.line_words(sources, pipeline, direction.source)
    output_words = reference_free.line_words(outputs, pipeline, direction.target)
    winners = []
    if not reference_free.beats_untranslated(source_words, output_words, pipeline, direction):
        winners.append(BASELINE_PHRASES[UNTRANSLATED])
    if pipeline.has_lexicon:
        word_by_word = (pipeline.word_by_word(line, direction) for line in sources)
        baseline = reference_free.line_words(word_by_word, pipeline, direction.target)
        bigrams = _sample_bigrams(data, direction.target)
        if not reference_free.beats_word_by_word(source_words, output_words, baseline, bigrams):
            winners.append(BASELINE_PHRASES[WORD_BY_WORD])
    if not winners:
        return []
    return [
        f"{SEEMS_NO_BETTER} {' or '.join(winners)} in {direction.name(data.languages)}, judging by "
        "monolingual text: measure it on parallel text with `evaluate --test`"
    ]


def _sample_bigrams(data: Prepared, language: int) -> set[reference_free.Bigram]:
    """Returns the bigrams of evenly spaced training sentences of a language.

    It decodes their ids, which the run keeps open even if the cache is deleted.
    """
    sentences, codec = data.real()[language], data.pipeline.codecs[language]
    lines = []
    for index in range(0, len(sentences), len(sentences) // _FLUENCY_SENTENCES + 1):
        tokens = codec.decode(sentences[index].tolist())
        lines.append(reference_free.bare_words(t for t in tokens if isinstance(t, str)))
    return reference_free.bigrams_of(lines)
