"""The student stage: the teacher's lessons as a text pipeline, embeddings and training pairs.

It takes the place of the vocabulary, ids, lexicon and synthetic stages.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.errors import UserError
from data_prep.common.id_arrays import Floats, write_sentences
from data_prep.common.messages import Notices, progress
from data_prep.common.options import TextOptions
from data_prep.lexicon.contexts.names import shared_names
from data_prep.lexicon.contexts.text import BOUNDARY, NAME, NUMBER, SPECIAL_FORMS
from data_prep.lexicon.vec_files import at_width
from data_prep.stages.cache import Stage
from data_prep.stages.given import load_given
from data_prep.stages.ids import expansion_between, load_real, real_file
from data_prep.stages.lexicon import MAPPED
from data_prep.stages.synthetic import write_synthetic
from data_prep.stages.teacher import TeacherOutput
from data_prep.stages.tokens import load_casing, load_words
from data_prep.synthetic.phrase_based.placeholder_pairs import EncodedPair, Word, encode_pair
from data_prep.tokenization.casing import Casing
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.pipeline import TextPipeline, load_tokenizers
from data_prep.vocabulary.speller import MIN_COUNT
from data_prep.vocabulary.symbols import FIRST_SUBWORD
from data_prep.vocabulary.word_codec import NAMES, NUMBERS, RARE_WORDS, WordCodec

STAGE = Stage("student", "encoding the teacher's translations", version=2)
_FIRST_WORD = len(SPECIAL_FORMS)


def write(
    folder: Path,
    tokens_folder: Path,
    teacher_folder: Path,
    given_folder: Path | None,
    languages: Sequence[str],
    options: TextOptions,
    width: int,
) -> Notices:
    notices = Notices()
    lessons = [TeacherOutput.load(teacher_folder, language) for language in languages]
    casings = [load_casing(tokens_folder, language) for language in languages]
    shared = shared_names([load_words(tokens_folder, language) for language in languages], casings)
    given = load_given(given_folder)
    codecs: list[WordCodec] = []
    lexicons = []
    for direction in BOTH_DIRECTIONS:
        index, other = direction
        first_id = codecs[-1].ids.stop if codecs else FIRST_SUBWORD
        size = min(options.vocabulary_size, len(lessons[index].vectors) - _FIRST_WORD)
        counts, names = _words_and_names(lessons[index], lessons[other], size)
        names |= shared - _common_nouns(lessons[index], lessons[other], casings[other], size)
        counts |= {word: 0 for word in given.translations(direction) if word not in counts}
        codec = WordCodec(counts, size, names, casings[index], first_id)
        lexicon = _lexicon(lessons[index], codec, lessons[other].forms)
        codecs.append(codec)
        lexicons.append(given.corrected(lexicon, codec.word_ids, direction))

    words = [_model_words(lessons[index], codecs[index]) for index in (0, 1)]
    for real, synthetic in BOTH_DIRECTIONS:
        language = languages[real]
        encoded = _encode(lessons[real], words[real], words[synthetic])
        pairs = list(progress(encoded, language, "sentences"))
        if not pairs:
            raise UserError(f"every {language} sentence is too long: raise text.max_tokens")
        write_sentences(real_file(folder, language), (pair.target for pair in pairs))
        write_synthetic(folder, language, (pair.source for pair in pairs))
        notices.info.append(
            f"{language}: {len(pairs):,} sentences; the model learns "
            f"{len(codecs[real].words):,} words, and the lexicon translates the rest"
        )

    TextPipeline(
        languages,
        codecs,
        lexicons,
        options.max_tokens,
        expansion_between(*(load_real(folder, language) for language in languages)),
        load_tokenizers(tokens_folder, options.tokenizer, languages),
    ).save(folder)
    np.save(folder / MAPPED, _embeddings(lessons, codecs, width))
    return notices


def _words_and_names(
    own: TeacherOutput, other: TeacherOutput, size: int
) -> tuple[dict[str, int], set[str]]:
    """The words come with their counts. A rare one that is a name in the other text is a name."""
    forms = own.forms[_FIRST_WORD : len(own.best_words)]
    counts = dict(zip(forms, own.counts[_FIRST_WORD:].tolist(), strict=False))
    foreign = {word for word in forms[size:] if counts[word] < MIN_COUNT}.intersection(other.names)
    return {word: n for word, n in counts.items() if word not in foreign}, foreign.union(own.names)


def _common_nouns(
    own: TeacherOutput, other: TeacherOutput, other_casing: Casing, size: int
) -> set[str]:
    """Known words with a translation in lower case: "Bart" is a beard, though somebody's name."""
    entries = zip(own.forms[: _FIRST_WORD + size], own.best_words.tolist(), strict=False)
    return {word for word, best in entries if other.forms[best] not in other_casing.forms}


def _model_words(lessons: TeacherOutput, codec: WordCodec) -> list[Word]:
    """By the teacher's ids."""
    words: list[Word] = [RARE_WORDS] * len(lessons.forms)
    words[NAME], words[NUMBER] = NAMES, NUMBERS
    words[_FIRST_WORD : _FIRST_WORD + len(codec.ids)] = codec.ids
    return words


def _embeddings(
    lessons: Sequence[TeacherOutput], codecs: Sequence[WordCodec], width: int
) -> Floats:
    """Both languages' vectors along the same main directions; zeros for the shared symbols."""
    known = [lessons[i].vectors[_FIRST_WORD:][: len(codecs[i].words)] for i in (0, 1)]
    return np.pad(at_width(np.vstack(known), width), [(FIRST_SUBWORD, 0), (0, 0)])


def _lexicon(source: TeacherOutput, codec: WordCodec, target_forms: list[str]) -> Lexicon:
    """Of two twins, it has the one in lower case."""
    entries = zip(source.forms, source.best_words.tolist(), strict=False)
    return Lexicon(
        {
            form: target_forms[best]
            for form, best in entries
            if best >= _FIRST_WORD and form == form.lower() and codec.is_word(form)
        }
    )


def _encode(
    lessons: TeacherOutput, real_words: list[Word], synthetic_words: list[Word]
) -> Iterator[EncodedPair]:
    real_edges = np.flatnonzero(lessons.real == BOUNDARY).tolist()
    synthetic_edges = np.flatnonzero(lessons.synthetic == BOUNDARY).tolist()
    for number in range(len(real_edges) - 1):
        real = lessons.real[real_edges[number] + 1 : real_edges[number + 1]].tolist()
        span = slice(synthetic_edges[number] + 1, synthetic_edges[number + 1])
        links = [
            (synthetic_position, real_position)
            for synthetic_position, bits in enumerate(lessons.links[span].tolist())
            for real_position in range(bits.bit_length())
            if bits >> real_position & 1
        ]
        source = [synthetic_words[word] for word in lessons.synthetic[span].tolist()]
        if pair := encode_pair(source, [real_words[word] for word in real], links, number):
            yield pair
