"""The synthetic stage: the lexicon's translation of each real sentence, as a source for Eq. 2."""

from collections.abc import Iterable
from pathlib import Path

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.id_arrays import Sentences, write_sentences
from data_prep.lexicon.translation_table import TranslationTable
from data_prep.stages.cache import Stage
from data_prep.stages.ids import TokenizedText
from data_prep.stages.lexicon import load_phrase_table
from data_prep.synthetic.word_by_word import SampledTranslator
from data_prep.vocabulary.pipeline import TextPipeline

STAGE = Stage("synthetic", "translating the sentences word by word")


def write(
    folder: Path, tokens_folder: Path, lexicon_folder: Path, max_lines: int, insertion_rate: float
) -> None:
    pipeline = TextPipeline.load(lexicon_folder)
    for direction in BOTH_DIRECTIONS:
        language = pipeline.languages[direction.source]
        translator = SampledTranslator(
            pipeline.codecs[direction.source],
            pipeline.codecs[direction.target],
            TranslationTable.load(lexicon_folder, language),
            load_phrase_table(lexicon_folder, language),
            insertion_rate,
            seed=direction.source,
        )
        text = TokenizedText.open(tokens_folder, language, pipeline.tokenizer, max_lines)
        sentences = text.kept_sentences(pipeline.max_tokens)
        write_synthetic(folder, language, translator.translate(sentences))


def write_synthetic(folder: Path, language: str, translations: Iterable[list[int]]) -> None:
    """`language` is that of the real sentences."""
    write_sentences(_path(folder, language), translations)


def load_synthetic(folder: Path, language: str) -> Sentences:
    return Sentences(_path(folder, language))


def _path(folder: Path, language: str) -> Path:
    return folder / f"start.{language}"  # The name is part of the stored format.
