"""The lexicon stage: which words of the two languages translate each other.

The lexicon is induced from the two texts here, or learned in `teacher.py`, `spelling.py` or
`alignment.py`.
"""

import dataclasses
from pathlib import Path

import msgspec
import numpy as np

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.id_arrays import Floats, Ints
from data_prep.common.messages import Notices
from data_prep.corpora.bilingual import BilingualInputs
from data_prep.lexicon.induction import induce
from data_prep.lexicon.phrases import Phrase, PhraseEntry, PhraseTable
from data_prep.lexicon.similarity import unit
from data_prep.lexicon.translation_table import COPIED, BestTranslations, TranslationTable
from data_prep.lexicon.words import LanguageData
from data_prep.stages import alignment, spelling, teacher
from data_prep.stages.bilingual import load_bilingual
from data_prep.stages.cache import Stage, key_of
from data_prep.stages.settings import Settings
from data_prep.stages.tokens import load_words
from data_prep.stages.vectors import load_vectors, save_vectors

STAGE = Stage("lexicon", "inducing a lexicon", version=2)
# A rotation alone leaves a word's vector far from its translation's, so this much of the
# translation's vector is added to it. A larger share would blur the words of one language.
_TRANSLATION_SHARE = 0.7


def run(
    settings: Settings,
    tokens_folder: Path,
    vectors_folder: Path | None,
    bilingual_folder: Path | None,
    inputs: BilingualInputs,
) -> Path | None:
    """Returns the stage's folder, or None if the run learns no lexicon."""
    if settings.lexicon_source == "alignment":
        return alignment.run(settings, tokens_folder, inputs)
    if settings.lexicon_source == "teacher":
        return teacher.run(settings, tokens_folder, bilingual_folder)
    if settings.lexicon_source == "spelling":
        return spelling.run(settings, tokens_folder, bilingual_folder)
    if settings.lexicon_source != "induction":
        return None
    assert vectors_folder is not None  # Induction always has vectors.
    options = dataclasses.asdict(settings.lexicon)
    del options["insertions"]  # Only the pairs stage reads it.
    return STAGE.run(
        settings.cache,
        [vectors_folder.name, options, key_of(bilingual_folder)],
        lambda folder: _write(folder, settings, tokens_folder, vectors_folder, bilingual_folder),
    )


def _write(
    folder: Path,
    settings: Settings,
    tokens_folder: Path,
    vectors_folder: Path,
    bilingual_folder: Path | None,
) -> Notices:
    """Writes each language's lexicon, cross-lingual vectors, and tables of words and phrases."""
    notices = Notices()
    words = [load_words(tokens_folder, language) for language in settings.languages]
    vectors = [load_vectors(vectors_folder, language) for language in settings.languages]
    known_pairs = load_bilingual(bilingual_folder).matrix(words[0].forms, words[1].forms)
    induced = induce(words, vectors, settings.lexicon, notices, known_pairs)

    # VecMap's vectors stay as the papers have them.
    share = _TRANSLATION_SHARE if settings.lexicon.method == "cooccurrence" else 0
    for direction, view in zip(BOTH_DIRECTIONS, (induced, induced.reversed()), strict=True):
        language = settings.languages[direction.source]
        source, target = view.languages
        best = BestTranslations(source, target, view.scores)
        best.lexicon().save(folder, language)
        save_vectors(folder, language, _move_to_translations(source, target, best.of_word, share))
        TranslationTable.from_plan(source, target, view.plan, best.of_word).save(folder, language)
        phrases = msgspec.json.encode(list(view.phrase_tables[0].items()))
        _phrases_file(folder, language).write_bytes(phrases)
    return notices


def _move_to_translations(
    source: LanguageData, target: LanguageData, best: Ints, share: float
) -> Floats:
    """Returns each source word's unit vector, with a `share` of its `best` translation's added."""
    translations = np.where((best != COPIED)[:, None], target.vectors[best], 0)
    return unit(source.vectors + share * translations)


def load_phrase_table(folder: Path, language: str) -> PhraseTable:
    """Returns the translations of `language`'s frequent phrases."""
    content = _phrases_file(folder, language).read_bytes()
    return dict(msgspec.json.decode(content, type=list[tuple[Phrase, PhraseEntry]]))


def _phrases_file(folder: Path, language: str) -> Path:
    return folder / f"phrases-{language}.json"
