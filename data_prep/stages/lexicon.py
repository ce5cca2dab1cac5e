"""The lexicon stage: the initial lexicon, and embeddings in one space for both languages."""

import dataclasses
from pathlib import Path

import msgspec
import numpy as np

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.id_arrays import Floats, Ints
from data_prep.common.messages import Notices
from data_prep.common.options import LexiconOptions
from data_prep.lexicon.fasttext_vectors import subword_embeddings
from data_prep.lexicon.induction import induce
from data_prep.lexicon.phrases import Phrase, PhraseEntry, PhraseTable
from data_prep.lexicon.similarity import unit
from data_prep.lexicon.translation_table import COPIED, BestTranslations, TranslationTable
from data_prep.lexicon.words import LanguageData
from data_prep.stages.cache import Stage
from data_prep.stages.given import load_given
from data_prep.stages.tokens import load_words
from data_prep.stages.vectors import load_vectors
from data_prep.vocabulary.pipeline import TextPipeline

STAGE = Stage("lexicon", "inducing a lexicon")
MAPPED = "embeddings.npy"
# A rotation alone leaves a word's vector far from its translation's, so it is moved towards that.
# VecMap's vectors are left as the papers have them.
_PULL = 0.7


def write(
    folder: Path,
    tokens_folder: Path,
    ids_folder: Path,
    vectors_folder: Path,
    given_folder: Path | None,
    options: LexiconOptions,
) -> Notices:
    """Writes the text pipeline with its lexicons, the embeddings, and the next stage's tables."""
    notices = Notices()
    pipeline = TextPipeline.load(ids_folder)
    words = [load_words(tokens_folder, language) for language in pipeline.languages]
    vectors = [load_vectors(vectors_folder, language) for language in pipeline.languages]
    given = load_given(given_folder)
    matrix = given.matrix(words[0].forms, words[1].forms)
    induced = induce(words, vectors, options, notices, matrix)

    lexicons, mapped_vectors = [], []
    for direction, view in zip(BOTH_DIRECTIONS, (induced, induced.reversed()), strict=True):
        language, codec = pipeline.languages[direction.source], pipeline.codecs[direction.source]
        source, target = view.languages
        best = BestTranslations(source, target, view.scores)
        lexicons.append(given.corrected(best.lexicon(), codec.word_ids, direction))
        pull = _PULL if options.method == "cooccurrence" else 0
        mapped_vectors.append(_pulled(source, target, best.of_word, pull))
        TranslationTable.from_plan(source, target, view.plan, best.of_word).save(folder, language)
        phrases = msgspec.json.encode(list(view.phrase_tables[0].items()))
        _phrases_file(folder, language).write_bytes(phrases)
    counts = [language_words.counts for language_words in words]
    np.save(folder / MAPPED, subword_embeddings(pipeline, counts, mapped_vectors))
    dataclasses.replace(pipeline, lexicons=lexicons).save(folder)
    return notices


def load_phrase_table(folder: Path, language: str) -> PhraseTable:
    content = _phrases_file(folder, language).read_bytes()
    return dict(msgspec.json.decode(content, type=list[tuple[Phrase, PhraseEntry]]))


def _phrases_file(folder: Path, language: str) -> Path:
    return folder / f"phrases-{language}.json"


def _pulled(source: LanguageData, target: LanguageData, best: Ints, pull: float) -> Floats:
    translations = np.where((best != COPIED)[:, None], target.vectors[best], 0)
    return unit(source.vectors + pull * translations)
