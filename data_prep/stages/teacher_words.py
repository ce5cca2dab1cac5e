"""Turns the teacher's output into a model's vocabulary of whole words, and into training pairs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.id_arrays import Floats
from data_prep.lexicon.bilingual_data import BilingualData
from data_prep.lexicon.contexts.names import shared_names
from data_prep.lexicon.contexts.text import BOUNDARY, NAME, NUMBER, SPECIAL_FORMS
from data_prep.lexicon.vec_files import at_width
from data_prep.stages.settings import Settings
from data_prep.stages.teacher import TeacherOutput
from data_prep.stages.tokens import load_casing, load_words
from data_prep.synthetic.phrase_based.placeholder_pairs import EncodedPair, Word, encode_pair
from data_prep.tokenization.casing import Casing
from data_prep.vocabulary.codec import Codec
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.speller import MIN_COUNT
from data_prep.vocabulary.symbols import FIRST_SUBWORD
from data_prep.vocabulary.word_codec import NAMES, NUMBERS, RARE_WORDS, WordCodec

_FIRST_WORD = len(SPECIAL_FORMS)  # The teacher's id of a language's commonest word.


def word_codecs(
    settings: Settings,
    tokens_folder: Path,
    outputs: Sequence[TeacherOutput],
    bilingual: BilingualData,
) -> list[WordCodec]:
    """Returns each language's vocabulary: its commonest words, and the names that it copies."""
    casings = [load_casing(tokens_folder, language) for language in settings.languages]
    words = [load_words(tokens_folder, language) for language in settings.languages]
    names_of_both = shared_names(words, casings)
    codecs: list[WordCodec] = []
    for direction in BOTH_DIRECTIONS:
        own, other = outputs[direction.source], outputs[direction.target]
        size = min(settings.text.vocabulary_size, len(own.vectors) - _FIRST_WORD)
        counts, names = _word_counts_and_names(own, other, size)
        names |= names_of_both - _common_nouns(own, other, casings[direction.target], size)
        counts |= {word: 0 for word in bilingual.translations(direction) if word not in counts}
        first_id = codecs[-1].ids.stop if codecs else FIRST_SUBWORD
        codecs.append(WordCodec(counts, size, names, casings[direction.source], first_id))
    return codecs


def _word_counts_and_names(
    own: TeacherOutput, other: TeacherOutput, size: int
) -> tuple[dict[str, int], set[str]]:
    """Separates words from names. A rare word counts as a name if the other text has it as one."""
    forms = own.forms[_FIRST_WORD : len(own.best_words)]
    counts = dict(zip(forms, own.counts[_FIRST_WORD:].tolist(), strict=False))
    rare_words = {word for word in forms[size:] if counts[word] < MIN_COUNT}
    foreign_names = rare_words.intersection(other.names)
    word_counts = {word: count for word, count in counts.items() if word not in foreign_names}
    return word_counts, foreign_names.union(own.names)


def _common_nouns(
    own: TeacherOutput, other: TeacherOutput, other_casing: Casing, size: int
) -> set[str]:
    """Returns the known words whose translation is written in lower case.

    They are not treated as names: German "Bart" is a beard, though it is also somebody's name.
    """
    entries = zip(own.forms[: _FIRST_WORD + size], own.best_words.tolist(), strict=False)
    return {word for word, best in entries if other.forms[best] not in other_casing.forms}


def word_lexicon(source: TeacherOutput, target: TeacherOutput, codec: WordCodec) -> Lexicon:
    """Returns the teacher's best translation of each word. Capitalised variants are left out."""
    entries = zip(source.forms, source.best_words.tolist(), strict=False)
    return Lexicon(
        {
            form: target.forms[best]
            for form, best in entries
            if best >= _FIRST_WORD and form == form.lower() and codec.is_word(form)
        }
    )


def word_embeddings(
    outputs: Sequence[TeacherOutput], codecs: Sequence[Codec], width: int
) -> Floats:
    """Returns [ids, width] embeddings from the teacher's vectors, and zeros for the symbols."""
    known = [
        output.vectors[_FIRST_WORD:][: len(codec.words)]
        for output, codec in zip(outputs, codecs, strict=True)
    ]
    return np.pad(at_width(np.vstack(known), width), [(FIRST_SUBWORD, 0), (0, 0)])


def encoded_pairs(
    outputs: Sequence[TeacherOutput], codecs: Sequence[Codec], real_language: int
) -> Iterator[EncodedPair]:
    """Streams one language's sentences as targets, with their translations as sources."""
    output = outputs[real_language]
    real_words = _model_words(output, codecs[real_language])
    synthetic_words = _model_words(outputs[1 - real_language], codecs[1 - real_language])
    real_ends = np.flatnonzero(output.real == BOUNDARY).tolist()
    synthetic_ends = np.flatnonzero(output.synthetic == BOUNDARY).tolist()
    for number in range(len(real_ends) - 1):
        real = output.real[real_ends[number] + 1 : real_ends[number + 1]].tolist()
        span = slice(synthetic_ends[number] + 1, synthetic_ends[number + 1])
        links = [
            (synthetic_position, real_position)
            for synthetic_position, bits in enumerate(output.links[span].tolist())
            for real_position in range(bits.bit_length())
            if bits >> real_position & 1
        ]
        source = [synthetic_words[word] for word in output.synthetic[span].tolist()]
        if pair := encode_pair(source, [real_words[word] for word in real], links, number):
            yield pair


def _model_words(output: TeacherOutput, codec: Codec) -> list[Word]:
    """Returns, for each of the teacher's ids, the model's id or its choice of placeholders."""
    words: list[Word] = [RARE_WORDS] * len(output.forms)
    words[NAME], words[NUMBER] = NAMES, NUMBERS
    words[_FIRST_WORD : _FIRST_WORD + len(codec.ids)] = codec.ids
    return words
