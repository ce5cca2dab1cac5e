"""The lexicon stage of the `teacher` recipes.

A phrase-based system learns from all of the text. It leaves a lexicon, word vectors, and its
translations of the sentences that the model will train on.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.errors import UserError
from data_prep.common.files import read_json, write_json
from data_prep.common.id_arrays import Floats, Ints
from data_prep.common.messages import Notices, progress
from data_prep.common.processes import in_two_processes
from data_prep.lexicon.contexts.reading import MAX_SENTENCE, read_text
from data_prep.lexicon.contexts.text import BOUNDARY, SPECIAL_FORMS, IndexedText, select_sentences
from data_prep.stages.bilingual import load_bilingual
from data_prep.stages.cache import Stage, key_of
from data_prep.stages.settings import Settings
from data_prep.stages.tokens import TokenizedText, text_sizes

STAGE = Stage("teacher", "training a phrase-based teacher", version=7)
# A longer text is sampled down to this many tokens, which bounds memory.
_MAX_TOKENS = 16_000_000
# Vectors are kept for this many of the commonest words, which bounds the model's vocabulary.
_MAX_VECTORS = 20_000
# The teacher translates this many sentences between updates of the progress bar.
_BATCH = 20_000


@dataclass(frozen=True)
class TeacherOutput:
    """The teacher's results for one language. Words are given by their `IndexedText` ids.

    Attributes:
        forms: The word that each id stands for.
        names: The words that were taken for proper names.
        counts: How often each word occurs.
        vectors: [words, width] vectors of the commonest words, in one space for both languages.
        best_words: The id of each word's best translation.
        real: The sentences that were translated, laid out as `IndexedText.ids`.
        synthetic: Their translations, laid out in the same way.
        links: For each position of `synthetic`, a bit mask of the positions of the real sentence
            that it translates.
    """

    forms: list[str]
    names: list[str]
    counts: Ints
    vectors: Floats
    best_words: Ints
    real: Ints
    synthetic: Ints
    links: Ints

    def save(self, folder: Path, language: str) -> None:
        arrays = dict(vars(self))
        words = {name: arrays.pop(name) for name in ("forms", "names")}
        write_json(folder / f"words.{language}.json", words)
        np.savez(folder / f"output.{language}.npz", **arrays)

    @classmethod
    def load(cls, folder: Path, language: str) -> "TeacherOutput":
        with np.load(folder / f"output.{language}.npz") as arrays:
            return cls(**read_json(folder / f"words.{language}.json"), **arrays)


def run(settings: Settings, tokens_folder: Path, bilingual_folder: Path | None) -> Path:
    """Returns the folder that holds each language's `TeacherOutput`."""
    options = [settings.text.max_tokens, settings.teacher.rounds, settings.teacher.sentences]
    return STAGE.run(
        settings.cache,
        [tokens_folder.name, key_of(bilingual_folder), options],
        lambda folder: _write(folder, settings, tokens_folder, bilingual_folder),
    )


def _write(
    folder: Path, settings: Settings, tokens_folder: Path, bilingual_folder: Path | None
) -> Notices:
    from data_prep.synthetic.phrase_based.teacher import train_teacher  # Numba is slow to import.

    notices, languages, options = Notices(), settings.languages, settings.teacher
    texts = in_two_processes(
        lambda index: _read(tokens_folder, languages[index], settings.text.tokenizer),
        text_sizes(tokens_folder, languages),
    )
    teacher = train_teacher(texts, options.rounds, notices, load_bilingual(bilingual_folder))
    for direction in BOTH_DIRECTIONS:
        index, text = direction.source, teacher.texts[direction.source]
        chosen = _choose_sentences(
            text, teacher.sizes[index], settings.text.max_tokens, options.sentences
        )
        batches = np.split(chosen, range(_BATCH, len(chosen), _BATCH))
        translated = [
            teacher.translate(select_sentences(text.ids, batch), direction)
            for batch in progress(batches, f"Translating {languages[index]}", "batches")
        ]
        TeacherOutput(
            text.forms,
            sorted(text.names),
            text.counts,
            teacher.vectors[index][:_MAX_VECTORS],
            teacher.best_words(direction),
            real=select_sentences(text.ids, chosen),
            synthetic=np.concatenate([[BOUNDARY], *(pairs.target[1:] for pairs in translated)]),
            links=np.concatenate([[0], *(pairs.masks[1:] for pairs in translated)]),
        ).save(folder, languages[index])
    return notices


def _read(tokens_folder: Path, language: str, tokenizer: str) -> IndexedText:
    tokenized = TokenizedText.sample(tokens_folder, language, tokenizer, _MAX_TOKENS)
    text = read_text(tokenized.lines(), tokenized.tokenizer)
    words = text.forms[len(SPECIAL_FORMS) :]
    if not any(character.isalpha() for word in words for character in word):
        raise UserError(
            f"the {language} text has no sentence of words within {MAX_SENTENCE} tokens: "
            "give running text, with its punctuation"
        )
    return text


def _choose_sentences(text: IndexedText, known_words: int, max_tokens: int, count: int) -> Ints:
    """Returns the numbers of up to `count` distinct sentences, chosen at random.

    Fragments, and sentences with a word whose id is `known_words` or more, are taken last.
    """
    offsets = text.offsets
    has_unknown = np.add.reduceat(text.ids >= known_words, offsets[:-1]) > 0
    is_preferred = text.is_complete & ~has_unknown
    short_enough = np.flatnonzero(np.diff(offsets) <= max_tokens + 1)
    order = np.random.default_rng(0).permutation(short_enough)
    chosen: dict[bytes, int] = {}
    for number in order[np.argsort(~is_preferred[order], kind="stable")]:
        chosen[text.ids[offsets[number] : offsets[number + 1]].tobytes()] = number
        if len(chosen) == count:
            break
    return np.array(list(chosen.values()), np.int64)
