"""Scores a saved model or an export beside its baselines, and scores files of translations."""

import dataclasses
import itertools
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.common.errors import UserError
from data_prep.common.lines import UTF8, Encoding, aligned, raw_lines, read_parallel
from data_prep.common.normalization import normalise
from data_prep.common.options import LanguageFile
from data_prep.corpora.user_files import read_parallel_files
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.pipeline_files import saved_languages
from unmt_tf.evaluation.baselines import (
    RUN_TEST_SET,
    THIS_TEST_SET,
    UNTRANSLATED,
    WORD_BY_WORD,
    baseline_caveats,
)
from unmt_tf.evaluation.caveats import FAILS, about_training, combined_caveats, faults_in
from unmt_tf.evaluation.score_table import score_table
from unmt_tf.evaluation.scores import Lines, Scores, multi_bleu, p_values, score
from unmt_tf.evaluation.survival import readers_of, survival
from unmt_tf.evaluation.swapped_files import check_test_languages
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage import exports
from unmt_tf.storage.models import find_model, read_card, write_card
from unmt_tf.storage.runs import RECORD
from unmt_tf.translation.translator import Translator, find_model_or_export

_SAMPLES = 3  # translations shown in each direction


@dataclass(frozen=True)
class Evaluation:
    """The result of scoring a model. `str()` gives the text that a command prints."""

    about: str  # the model's folder, its step, and what chose it
    scores: dict[str, Scores]  # by direction; empty without parallel text
    samples: list[str]
    caveats: Sequence[str] = ()  # those that the user has not been shown yet

    def __str__(self) -> str:
        notes = [caveat for caveat in self.caveats if not caveat.startswith(FAILS)]
        paragraphs = [*self.samples, "\nNote: ".join([self.about, *notes])]
        if self.scores:
            paragraphs.append(score_table(self.scores))
        if faults := faults_in(self.caveats):
            paragraphs.append(
                f"The model failed validation: {'; '.join(faults)}. Train it for longer or on more "
                "text. Other commands refuse this run unless you name its folder `last`."
            )
        return "\n\n".join(paragraphs)


def evaluate_saved(
    folder: str | os.PathLike[str] | None, test: Sequence[LanguageFile], encoding: Encoding = UTF8
) -> Evaluation:
    """Scores a run, a model folder or a CTranslate2 export, and logs the model's caveats.

    `folder` defaults to the latest run, and `test` to the run's own test set. A model that failed
    validation is scored too, since its scores and caveats show the failure.
    """
    if folder is None or not exports.is_export(Path(folder).expanduser()):
        folder = find_model(folder, allow_failed=True)
    model = find_model_or_export(folder)
    texts = _test_set(model, test, encoding)
    if not exports.is_export(model):
        start_tensorflow()
    translator = Translator.load(model).model_alone()
    if test:  # A run checked its own test set before it trained.
        check_test_languages(texts, translator.pipeline)
    evaluation = _evaluate(model, translator, texts, is_parallel=True)
    comparisons = baseline_caveats(evaluation.scores, THIS_TEST_SET if test else RUN_TEST_SET)
    return _listing_caveats(evaluation, [*translator.caveats, *comparisons])


def evaluate_model(model: Path, texts: Sequence[Lines], is_parallel: bool = True) -> Evaluation:
    """Scores exactly that model folder on its run's test set, and writes nothing.

    `texts` has the lines of each language. If they are not parallel, the result has samples but no
    scores. If they are, their comparison with the baselines replaces that of validation.
    """
    translator = Translator.of_model(model)
    evaluation = _evaluate(model, translator, texts, is_parallel)
    if not is_parallel:
        return dataclasses.replace(evaluation, caveats=translator.caveats)
    training, faults = about_training(translator.caveats), faults_in(translator.caveats)
    evaluation = _listing_caveats(
        evaluation, combined_caveats(training, baseline_caveats(evaluation.scores), faults)
    )
    # The table of scores says by itself when a baseline wins.
    return dataclasses.replace(evaluation, caveats=combined_caveats(training, [], faults))


def score_run(run: Path, texts: Sequence[Lines], is_parallel: bool = True) -> Evaluation:
    """Scores the model that a run ends with, even one that failed validation.

    The model's card gets the scores, and a caveat for each direction in which a baseline wins.
    The arguments and the result are those of `evaluate_model`.
    """
    model = find_model(run, allow_failed=True)
    evaluation = evaluate_model(model, texts, is_parallel)
    if evaluation.scores:
        caveats = tuple(next(iter(evaluation.scores.values()))["caveats"])
        card = dataclasses.replace(read_card(model), caveats=caveats, scores=evaluation.scores)
        write_card(model, card)
    return evaluation


def _evaluate(
    model: Path, translator: Translator, texts: Sequence[Lines], is_parallel: bool
) -> Evaluation:
    """Returns the scores and samples of both directions, without any caveats."""
    languages, pipeline = translator.languages, translator.pipeline
    step, chosen_by = _origin(model)
    scores, samples = {}, []
    with ThreadPoolExecutor(1) as pool:  # The baselines are scored while the model translates.
        scored = BOTH_DIRECTIONS if is_parallel else []
        baselines = {way: pool.submit(_baseline_scores, pipeline, way, texts) for way in scored}
        for direction in BOTH_DIRECTIONS:
            source_language, target_language = (languages[index] for index in direction)
            sources = texts[direction.source] if is_parallel else texts[direction.source][:_SAMPLES]
            hypotheses = translator.translate(sources, target_language)
            shown = {source_language: sources, f"-> {target_language}": hypotheses}
            if is_parallel:
                shown["reference"] = references = texts[direction.target]
                found = _scores(pipeline, direction, hypotheses, references)
                readers = readers_of(pipeline, direction)
                found["survival"] = survival(sources, hypotheses, references, readers)
                found |= baselines[direction].result()
                scores[direction.name(languages)] = found | {"chosen_by": chosen_by}
            for index in range(min(_SAMPLES, len(sources))):
                rows = (f"{name:>9}  {lines[index]}" for name, lines in shown.items())
                samples.append("\n".join(rows))
    return Evaluation(f"{model}: step {step}, chosen by {chosen_by}", scores, samples)


def _listing_caveats(evaluation: Evaluation, caveats: Sequence[str]) -> Evaluation:
    """Returns the evaluation with `caveats` in the scores of each direction, for `--json`."""
    listed = {"caveats": list(dict.fromkeys(caveats))}
    scores = {direction: found | listed for direction, found in evaluation.scores.items()}
    return dataclasses.replace(evaluation, scores=scores)


def _origin(model: Path) -> tuple[int | str, str]:
    """Returns the training step of a model's or an export's weights, and what chose them."""
    card = exports.read_export_card(model) if exports.is_export(model) else read_card(model)
    return card.step or "unknown", card.chosen_by or "an unknown criterion"


def _scores(
    pipeline: TextPipeline, direction: Direction, hypotheses: Lines, references: Lines
) -> Scores:
    """Returns the scores of any system's translations in one direction."""
    language = pipeline.languages[direction.target]
    found = score(hypotheses, [references], moses=language, is_normalised=True)
    if pipeline.tokenizer == "moses":
        tokenize = pipeline.tokenizers[direction.target].tokenize
        found["bleu_paper"] = multi_bleu(hypotheses, references, tokenize)
    return found


def _baseline_scores(
    pipeline: TextPipeline, direction: Direction, texts: Sequence[Lines]
) -> dict[str, Scores]:
    """Returns the scores of both baselines in one direction, by their names."""
    sources, references = (texts[language] for language in direction)
    translations = [pipeline.word_by_word(line, direction) for line in sources]
    word_by_word = _scores(pipeline, direction, translations, references)
    if not pipeline.has_lexicon:  # Word-by-word translation then changes no word.
        word_by_word[UNTRANSLATED] = True
    untranslated = _scores(pipeline, direction, sources, references)
    return {WORD_BY_WORD: word_by_word, UNTRANSLATED: untranslated}


def _test_set(model: Path, files: Sequence[LanguageFile], encoding: Encoding) -> list[list[str]]:
    """Returns the lines of each language: from `files`, or else from the model's run."""
    is_export = exports.is_export(model)
    languages = saved_languages(model / exports.TEXT if is_export else model)
    if files:
        return list(read_parallel_files("test", files, languages, encoding).values())
    run = model.resolve().parent
    paths = [run / f"test.{language}" for language in languages]
    if is_export or not all(path.is_file() for path in [run / RECORD, *paths]):
        needed = " ".join(f"--test {language}=FILE" for language in languages)
        raise UserError(f"{model} has no test set of its own: give {needed}")
    return read_parallel(paths)


def score_files(
    hypotheses: Sequence[str], references: Sequence[str], encoding: Encoding = UTF8
) -> dict[str, Scores]:
    """Returns the scores of each file of `hypotheses` against the files of `references`, by name.

    Each file after the first also gets the p-values of its difference from the first.
    """
    paths = [Path(name).expanduser() for name in (*references, *hypotheses)]
    raw_texts = [list(raw_lines(path, encoding)) for path in paths]
    texts = aligned(paths, [list(map(normalise, lines)) for lines in raw_texts])
    is_normalised = any(map(_normalising_changes_score, itertools.chain(*raw_texts)))
    reference_texts = texts[: len(references)]
    systems = dict(zip(hypotheses, texts[len(references) :], strict=True))
    results = {
        name: score(lines, reference_texts, is_normalised=is_normalised)
        for name, lines in systems.items()
    }
    if len(systems) > 1:
        for name, p_by_metric in p_values(systems, reference_texts).items():
            results[name]["p_values"] = p_by_metric
    return results


def _normalising_changes_score(raw_line: str) -> bool:
    """Returns whether normalising changes more than white space, which every metric ignores."""
    return raw_line.split() != normalise(raw_line).split()
