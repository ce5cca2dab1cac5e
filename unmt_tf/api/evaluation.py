"""Scores of a saved model beside those of its initial lexicon, and scores of files."""

import itertools
import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.common.errors import UserError
from data_prep.common.lines import UTF8, Encoding, aligned, raw_lines, read_parallel
from data_prep.common.normalization import normalise
from data_prep.common.options import LanguageFile
from data_prep.corpora.user_files import read_parallel_files
from data_prep.vocabulary.pipeline import TextPipeline, saved_languages
from unmt_tf.evaluation.score_table import score_table
from unmt_tf.evaluation.scores import Lines, Scores, multi_bleu, p_values, score
from unmt_tf.evaluation.survival import survival
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage.models import find_translator, read_card
from unmt_tf.storage.runs import RECORD
from unmt_tf.translation.translator import Translator

_SAMPLES = 3
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    about: str  # the model, what chose it, and its caveats
    scores: dict[str, Scores]  # by direction
    samples: list[str]

    def __str__(self) -> str:
        parts = [*self.samples, self.about]
        if self.scores:
            parts.append(score_table(self.scores))
        return "\n\n".join(parts)


def evaluate_saved(
    folder: str | os.PathLike[str] | None, test: Sequence[LanguageFile], encoding: Encoding = UTF8
) -> Evaluation:
    """Of a run or a model, by default the latest run; on `test`, by default the run's own."""
    model = find_translator(folder)
    texts = _test_set(model, test, encoding)
    start_tensorflow()
    return evaluate_model(model, texts)


def evaluate_model(model: Path, texts: Sequence[Lines], is_parallel: bool = True) -> Evaluation:
    """`texts` has the lines of each language. Unless they are parallel, there are only samples."""
    translator, card = Translator.of_model(model), read_card(model)
    languages = translator.languages
    if is_parallel and _seem_swapped(texts, translator.pipeline):
        log.warning("each --test file has more words of the other language: swap their labels")
    scores, samples = {}, []
    for direction in BOTH_DIRECTIONS:
        sources = texts[direction.source] if is_parallel else texts[direction.source][:_SAMPLES]
        hypotheses = translator.translate(sources, languages[direction.target])
        shown = {languages[direction.source]: sources}
        shown[f"-> {languages[direction.target]}"] = hypotheses
        if is_parallel:
            shown["reference"] = references = texts[direction.target]
            found = _scores(translator.pipeline, direction, sources, hypotheses, references)
            about = {"chosen_by": card.chosen_by, "caveats": list(card.caveats)}
            scores[direction.name(languages)] = found | about
        for index in range(min(_SAMPLES, len(sources))):
            samples.append("\n".join(f"{name:>9}  {lines[index]}" for name, lines in shown.items()))
    notes = [f"{model}: step {card.step}, chosen by {card.chosen_by}", *card.caveats]
    return Evaluation("\nNote: ".join(notes), scores, samples)


def _seem_swapped(texts: Sequence[Lines], pipeline: TextPipeline) -> bool:
    def known_words(text: int, language: int) -> int:
        words = pipeline.codecs[language].word_ids
        return sum(word in words for line in texts[text] for word in line.lower().split())

    return known_words(0, 1) > known_words(0, 0) and known_words(1, 0) > known_words(1, 1)


def _scores(
    pipeline: TextPipeline,
    direction: Direction,
    sources: Lines,
    hypotheses: Lines,
    references: Lines,
) -> Scores:
    language = pipeline.languages[direction.target]
    scores = score(hypotheses, [references], moses=language, is_normalised=True)
    scores["survival"] = survival(sources, hypotheses, references)
    baseline = [pipeline.word_by_word(line, direction) for line in sources]
    scores["word_by_word"] = score(baseline, [references], moses=language, is_normalised=True)
    if not pipeline.has_lexicon:
        scores["word_by_word"]["untranslated"] = True
    if pipeline.tokenizer == "moses":
        tokenize = pipeline.tokenizers[direction.target].tokenize
        scores["bleu_paper"] = multi_bleu(hypotheses, references, tokenize)
    return scores


def _test_set(model: Path, given: Sequence[LanguageFile], encoding: Encoding) -> list[list[str]]:
    languages = saved_languages(model)
    if given:
        return list(read_parallel_files("test", given, languages, encoding).values())
    run = model.resolve().parent
    paths = [run / f"test.{language}" for language in languages]
    if not all(path.is_file() for path in [run / RECORD, *paths]):
        needed = " ".join(f"--test {language}=FILE" for language in languages)
        raise UserError(f"{model} has no test set of its own: give {needed}")
    return read_parallel(paths)


def score_files(
    hypotheses: Sequence[str], references: Sequence[str], encoding: Encoding = UTF8
) -> dict[str, Scores]:
    """By the name of each file of hypotheses. Those after the first are compared with it."""
    paths = [Path(name).expanduser() for name in (*references, *hypotheses)]
    raw_texts = [list(raw_lines(path, encoding)) for path in paths]
    texts = aligned(paths, [list(map(normalise, lines)) for lines in raw_texts])
    is_normalised = any(map(_scores_differently, itertools.chain(*raw_texts)))
    reference_texts = texts[: len(references)]
    systems = dict(zip(hypotheses, texts[len(references) :], strict=True))
    results = {
        name: score(lines, reference_texts, is_normalised=is_normalised)
        for name, lines in systems.items()
    }
    if len(systems) > 1:
        for name, p in p_values(systems, reference_texts).items():
            results[name]["p_values"] = p
    return results


def _scores_differently(raw_line: str) -> bool:
    """Whether normalising it changes more than white space, which no metric heeds."""
    return raw_line.split() != normalise(raw_line).split()
