"""The teacher stage: a phrase-based system learns from all of the text, and translates some."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.errors import UserError
from data_prep.common.files import read_json, write_json
from data_prep.common.id_arrays import Floats, Ints
from data_prep.common.messages import Notices, progress
from data_prep.common.options import TeacherOptions, TextOptions
from data_prep.lexicon.contexts.reading import MAX_SENTENCE, read_text
from data_prep.lexicon.contexts.text import BOUNDARY, SPECIAL_FORMS, IndexedText
from data_prep.stages.cache import Stage
from data_prep.stages.given import load_given
from data_prep.stages.ids import TokenizedText

STAGE = Stage("teacher", "training a phrase-based teacher", version=4)
_MAX_TOKENS = 16_000_000  # of each language; a longer text is sampled, which bounds memory
_MAX_VECTORS = 20_000
_BATCH = 20_000  # sentences


@dataclass(frozen=True)
class TeacherOutput:
    """The teacher's results for one language. Words are given by their `IndexedText` ids."""

    forms: list[str]
    names: list[str]
    counts: Ints
    vectors: Floats  # of the commonest forms, in the space of both languages
    best_words: Ints  # the best translation of each form of the teacher's vocabulary
    real: Ints  # some sentences, as in `IndexedText.ids`
    synthetic: Ints  # their translations
    links: Ints  # for each word of those: a bit for each linked position of the real sentence

    def save(self, folder: Path, language: str) -> None:
        arrays = dict(vars(self))
        words = {name: arrays.pop(name) for name in ("forms", "names")}
        write_json(folder / f"words.{language}.json", words)
        np.savez(folder / f"lessons.{language}.npz", **arrays)

    @classmethod
    def load(cls, folder: Path, language: str) -> "TeacherOutput":
        with np.load(folder / f"lessons.{language}.npz") as arrays:
            return cls(**read_json(folder / f"words.{language}.json"), **arrays)


def write(
    folder: Path,
    tokens_folder: Path,
    given_folder: Path | None,
    languages: Sequence[str],
    text_options: TextOptions,
    options: TeacherOptions,
) -> Notices:
    # These import Numba, which is slow.
    from data_prep.lexicon.contexts.text import select_sentences
    from data_prep.synthetic.phrase_based.teacher import train_teacher

    notices = Notices()
    texts = [_read(tokens_folder, language, text_options.tokenizer) for language in languages]
    teacher = train_teacher(texts, options.rounds, notices, load_given(given_folder))
    for direction in BOTH_DIRECTIONS:
        index, text = direction.source, teacher.texts[direction.source]
        chosen = _choose_sentences(
            text, teacher.sizes[index], text_options.max_tokens, options.sentences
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
    """The numbers of distinct ones, at random. Fragments and those with unknown words come last."""
    offsets = text.offsets
    has_unknown = np.add.reduceat(text.ids >= known_words, offsets[:-1]) > 0
    is_clean = text.is_whole & ~has_unknown
    order = np.random.default_rng(0).permutation(np.flatnonzero(np.diff(offsets) <= max_tokens + 1))
    chosen: dict[bytes, int] = {}
    for number in order[np.argsort(~is_clean[order], kind="stable")]:
        chosen[text.ids[offsets[number] : offsets[number + 1]].tobytes()] = number
        if len(chosen) == count:
            break
    return np.array(list(chosen.values()), np.int64)
