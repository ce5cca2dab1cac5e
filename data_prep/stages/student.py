"""The student stage: the teacher's lessons as a text pipeline, embeddings and training pairs.

It takes the place of the vocabulary, ids, lexicon and synthetic stages.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from data_prep.errors import UserError
from data_prep.lexicon.vec_files import at_width
from data_prep.lexicon.vectors import subword_embeddings
from data_prep.notices import Notices
from data_prep.options import TextOptions
from data_prep.progress import progress
from data_prep.stages.cache import Stage
from data_prep.stages.ids import expansion_between, load_real, real_file
from data_prep.stages.lexicon import MAPPED
from data_prep.stages.synthetic import write_synthetic
from data_prep.stages.teacher import Lessons
from data_prep.stages.tokens import UNLEARNABLE, load_casing
from data_prep.store import Floats, write_sentences
from data_prep.teacher.pairs import EncodedPair, encode_pair
from data_prep.teacher.text import EDGE, SPECIAL_FORMS
from data_prep.text.codec import Codec
from data_prep.text.direction import BOTH_DIRECTIONS
from data_prep.text.lexicon import Lexicon
from data_prep.text.monolingual import MonolingualCodec
from data_prep.text.pipeline import TextPipeline, load_tokenizers
from data_prep.text.symbols import FIRST_SUBWORD

STAGE = Stage("student", "encoding the teacher's translations")
_FIRST_WORD = len(SPECIAL_FORMS)
_MAX_LEXICON = 100_000  # words


def write(
    folder: Path,
    tokens_folder: Path,
    teacher_folder: Path,
    languages: Sequence[str],
    options: TextOptions,
    known_words: int,
    width: int,
) -> Notices:
    notices = Notices()
    lessons = [Lessons.load(teacher_folder, language) for language in languages]
    known = [_known_words(lessons[index], known_words) for index in (0, 1)]
    codecs: list[Codec] = []
    for index, language in enumerate(languages):
        counts = {
            lessons[index].forms[word]: int(lessons[index].counts[word]) for word in known[index]
        }
        casing = load_casing(tokens_folder, language)
        first_id = codecs[-1].ids.stop if codecs else FIRST_SUBWORD
        codecs.append(MonolingualCodec.learn(counts, options.vocabulary_size, casing, first_id))

    for real, synthetic in BOTH_DIRECTIONS:
        language = languages[real]
        encoded = _encode(lessons[real], codecs[real], lessons[synthetic].forms, codecs[synthetic])
        pairs = list(progress(encoded, language, "sentences"))
        if not pairs:
            raise UserError(f"every {language} sentence is too long: raise text.max_tokens")
        write_sentences(real_file(folder, language), (pair.target for pair in pairs))
        write_synthetic(folder, language, (pair.source for pair in pairs))
        notices.choices.append(
            f"{language}: {len(pairs):,} sentences; the model learns {len(known[real]):,} words, "
            "and the lexicon translates the rest"
        )

    pipeline = TextPipeline(
        languages,
        codecs,
        [_lexicon(lessons[source], lessons[target]) for source, target in BOTH_DIRECTIONS],
        options.max_tokens,
        expansion_between(*(load_real(folder, language) for language in languages)),
        load_tokenizers(tokens_folder, options.tokenizer, languages),
    )
    pipeline.save(folder)
    word_counts = [lessons[index].counts[known[index]] for index in (0, 1)]
    vectors = _narrowed([lessons[index].vectors[known[index]] for index in (0, 1)], width)
    np.save(folder / MAPPED, subword_embeddings(pipeline, word_counts, vectors))
    return notices


def _known_words(lessons: Lessons, count: int) -> list[int]:
    """The commonest words that have a vector. Names and numbers have only special forms."""
    words = range(_FIRST_WORD, len(lessons.vectors))
    return [word for word in words if not UNLEARNABLE.search(lessons.forms[word])][:count]


def _narrowed(vectors: list[Floats], width: int) -> list[Floats]:
    """Both languages' vectors along the same main directions."""
    return np.split(at_width(np.vstack(vectors), width), [len(vectors[0])])


def _lexicon(source: Lessons, target: Lessons) -> Lexicon:
    """A word that is a name in the other text is left out, and so copied."""
    names = set(target.names)
    entries = zip(source.forms[:_MAX_LEXICON], source.best_words.tolist(), strict=False)
    return Lexicon(
        {
            form: target.forms[best]
            for form, best in entries
            if best >= _FIRST_WORD and form not in names and form not in SPECIAL_FORMS
        }
    )


def _encode(
    lessons: Lessons, real_codec: Codec, synthetic_forms: list[str], synthetic_codec: Codec
) -> Iterator[EncodedPair]:
    real_ids = [real_codec.encode_token(form) for form in lessons.forms]
    synthetic_ids = [synthetic_codec.encode_token(form) for form in synthetic_forms]
    real_edges = np.flatnonzero(lessons.real == EDGE).tolist()
    synthetic_edges = np.flatnonzero(lessons.synthetic == EDGE).tolist()
    for number in range(len(real_edges) - 1):
        real = lessons.real[real_edges[number] + 1 : real_edges[number + 1]].tolist()
        span = slice(synthetic_edges[number] + 1, synthetic_edges[number + 1])
        links = [
            (synthetic_position, real_position)
            for synthetic_position, bits in enumerate(lessons.links[span].tolist())
            for real_position in range(bits.bit_length())
            if bits >> real_position & 1
        ]
        source = [synthetic_ids[word] for word in lessons.synthetic[span].tolist()]
        if pair := encode_pair(source, [real_ids[word] for word in real], links, number):
            yield pair
