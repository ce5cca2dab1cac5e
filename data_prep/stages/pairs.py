"""The pairs stage: the real sentences as ids, and their first synthetic sources for Eq. 2.

It also writes the final `TextPipeline`, with limits on length that fit the text.
"""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from data_prep.common.direction import BOTH_DIRECTIONS, Direction
from data_prep.common.errors import UserError
from data_prep.common.id_arrays import Bools, Sentences, write_sentences
from data_prep.common.messages import Notices, progress
from data_prep.common.processes import in_two_processes
from data_prep.lexicon.translation_table import TranslationTable
from data_prep.stages.cache import Stage
from data_prep.stages.lexicon import load_phrase_table
from data_prep.stages.settings import Settings
from data_prep.stages.spelling import load_entries, load_own_lines
from data_prep.stages.teacher import TeacherOutput
from data_prep.stages.teacher_words import encoded_pairs
from data_prep.stages.tokens import TokenizedText, cased_file, load_words, text_sizes
from data_prep.synthetic.drafts import DraftSampler
from data_prep.synthetic.phrase_based.placeholder_pairs import EncodedPair
from data_prep.synthetic.word_by_word import SampledTranslator
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.pipeline_files import saved_edits_drafts
from data_prep.vocabulary.symbols import FIRST_SUBWORD

STAGE = Stage("pairs", "encoding the sentences and their first translations")
# `text.max_tokens` rises until this share of a sample's sentences fits, but not past the highest
# value, since the time of a step grows with the length of its sentences.
_MIN_KEPT_SHARE, _SAMPLE_LINES, _HIGHEST_MAX_TOKENS = 0.9, 20_000, 200
# The user is warned if an initial model has no subwords for more than this share of the new text.
_MAX_UNLEARNABLE_SHARE = 0.25
# Unless `text.max_lines` is set, a model that edits drafts gets this many tokens of each text. More
# would take longer to encode, and a run of the default length would not reach them.
_DRAFTED_TOKENS = 2_000_000


def run(
    settings: Settings, tokens_folder: Path, lexicon_folder: Path | None, vocabulary_folder: Path
) -> Path:
    """Returns the stage's folder."""
    frees_edits = bool(settings.data.parallel) and saved_edits_drafts(vocabulary_folder)

    def write(folder: Path) -> Notices:
        notices, pipeline = Notices(), TextPipeline.load(vocabulary_folder)
        pipeline = dataclasses.replace(pipeline, edits_freely=pipeline.edits_freely or frees_edits)
        if settings.initial_model:
            _write_for_model(folder, tokens_folder, pipeline, notices)
            pipeline.save(folder)
            return notices
        max_tokens = settings.text.max_tokens
        if settings.lexicon_source != "teacher":
            texts = _open_texts(settings, tokens_folder, lexicon_folder, pipeline)
            max_tokens = _max_tokens_for(texts, max_tokens)

        def write_language(index: int) -> Notices:
            # A second process loads the pipeline itself, since its subword models cannot be copied.
            own = dataclasses.replace(TextPipeline.load(vocabulary_folder), max_tokens=max_tokens)
            if lexicon_folder and settings.lexicon_source == "teacher":
                return _write_from_teacher(folder, lexicon_folder, own, index)
            text = _open_texts(settings, tokens_folder, lexicon_folder, own)[index]
            direction = BOTH_DIRECTIONS[index]
            return _write_from_text(folder, settings, text, lexicon_folder, own, direction)

        sizes = text_sizes(tokens_folder, settings.languages)
        first, second = in_two_processes(write_language, sizes)
        expansion = _expansion(*(load_real(folder, language) for language in settings.languages))
        dataclasses.replace(pipeline, max_tokens=max_tokens, expansion=expansion).save(folder)
        return first + second

    inputs = [
        vocabulary_folder.name,
        [settings.text.max_tokens, settings.text.max_lines],
        settings.lexicon.insertions if settings.synthetic_sources else None,
        *["free edits"] * frees_edits,
    ]
    return STAGE.run(settings.cache, inputs, write)


def _open_texts(
    settings: Settings, tokens_folder: Path, lexicon_folder: Path | None, pipeline: TextPipeline
) -> list[TokenizedText]:
    """Opens the lines of each language that the model trains on."""
    if not lexicon_folder or settings.lexicon_source != "spelling":
        return [
            TokenizedText.open(tokens_folder, language, pipeline.tokenizer, settings.text.max_lines)
            for language in pipeline.languages
        ]
    texts: list[TokenizedText] = []
    for language, tokenizer in zip(pipeline.languages, pipeline.tokenizers, strict=True):
        lines = load_words(tokens_folder, language).lines
        wanted = settings.text.max_lines or 1 + len(lines) * _DRAFTED_TOKENS // len(lines.ids)
        is_chosen = _evenly_thinned(load_own_lines(lexicon_folder, language), wanted)
        texts.append(_ChosenLines(cased_file(tokens_folder, language), tokenizer, chosen=is_chosen))
    return texts


def _write_from_text(
    folder: Path,
    settings: Settings,
    text: TokenizedText,
    lexicon_folder: Path | None,
    pipeline: TextPipeline,
    direction: Direction,
) -> Notices:
    """Encodes the source language's text, and the lexicon's sources for it if they are used."""
    notices, (own, other) = Notices(), direction
    language, codec = pipeline.languages[own], pipeline.codecs[own]
    _write_real(folder, text, pipeline, own, notices)
    sentences = text.kept_sentences(pipeline.max_tokens)
    sources: Iterator[list[int]]
    if lexicon_folder and settings.lexicon_source == "spelling":
        entries = [load_entries(lexicon_folder, pipeline.languages[side]) for side in direction]
        sampler = DraftSampler(entries[0], entries[1], pipeline.lexicons[other], codec, own)
        drafts = enumerate(map(sampler.draft, sentences))
        sources = (codec.encode(draft, number).ids for number, draft in drafts)
    elif pipeline.own_words and settings.synthetic_sources:
        sources = _word_by_word(text, pipeline, direction)
    elif lexicon_folder and settings.synthetic_sources:
        translator = SampledTranslator(
            codec,
            pipeline.codecs[other],
            TranslationTable.load(lexicon_folder, language),
            load_phrase_table(lexicon_folder, language),
            settings.lexicon.insertions,
            seed=own,
        )
        sources = translator.translate(sentences)
    else:
        return notices
    write_sentences(_synthetic_file(folder, language), sources)
    return notices


@dataclasses.dataclass(frozen=True)
class _ChosenLines(TokenizedText):
    """Reads only the lines for which `chosen` is true."""

    chosen: Bools = dataclasses.field(kw_only=True)

    def lines(self) -> Iterator[str]:
        return itertools.compress(super().lines(), self.chosen)


def _evenly_thinned(is_chosen: Bools, count: int) -> Bools:
    """Returns a mask with at most `count` of the chosen items, spread evenly among them."""
    numbers = np.flatnonzero(is_chosen)
    count = min(count, len(numbers))
    thinned = np.zeros_like(is_chosen)
    thinned[numbers[np.arange(count) * len(numbers) // max(count, 1)]] = True
    return thinned


def _write_from_teacher(
    folder: Path, teacher_folder: Path, pipeline: TextPipeline, index: int
) -> Notices:
    """Encodes the sentences of one language that the teacher translated, and its translations."""
    outputs = [TeacherOutput.load(teacher_folder, language) for language in pipeline.languages]
    language = pipeline.languages[index]
    pairs = list(progress(encoded_pairs(outputs, pipeline.codecs, index), language, "sentences"))
    if pipeline.meaning:
        pairs = _with_equal_negation(pairs, pipeline, Direction.into(index))
    if not pairs:
        raise _all_too_long(language)
    write_sentences(real_file(folder, language), (pair.target for pair in pairs))
    write_sentences(_synthetic_file(folder, language), (pair.source for pair in pairs))
    return Notices([f"{language}: {len(pairs):,} sentences"])


def _with_equal_negation(
    pairs: Sequence[EncodedPair], pipeline: TextPipeline, direction: Direction
) -> list[EncodedPair]:
    """Drops the pairs with a negation on only one side, which would teach the model to lose it."""

    def ids_of(language: int, is_chosen: Callable[[str], bool]) -> frozenset[int]:
        word_ids = pipeline.codecs[language].word_ids
        return frozenset(word_ids[word][0] for word in word_ids if is_chosen(word))

    sure = [ids_of(side, pipeline.meaning[side].is_negation) for side in direction]
    weak = [ids_of(side, pipeline.meaning[side].renders_negation) for side in direction]
    return [
        pair
        for pair in pairs
        if all(
            sure[i].isdisjoint(pair[i]) or not weak[1 - i].isdisjoint(pair[1 - i]) for i in (0, 1)
        )
    ]


def _write_for_model(
    folder: Path, tokens_folder: Path, pipeline: TextPipeline, notices: Notices
) -> None:
    """Encodes the text for a trained model, and translates it by that model's lexicon."""
    for direction in BOTH_DIRECTIONS:
        language = pipeline.languages[direction.source]
        text = TokenizedText.open(tokens_folder, language, pipeline.tokenizer, max_lines=0)
        _write_real(folder, text, pipeline, direction.source, notices)
        if pipeline.has_lexicon:
            translations = _word_by_word(text, pipeline, direction)
            write_sentences(_synthetic_file(folder, language), translations)
        unlearnable = (load_real(folder, language).ids < FIRST_SUBWORD).mean()
        if unlearnable > _MAX_UNLEARNABLE_SHARE:
            notices.caveats.append(
                f"{unlearnable:.0%} of the {language} text is words that the initial model has no "
                "vocabulary for: a new run on the old and the new text together would learn them"
            )


def _word_by_word(
    text: TokenizedText, pipeline: TextPipeline, direction: Direction
) -> Iterator[list[int]]:
    for number, sentence in enumerate(text.kept_sentences(pipeline.max_tokens)):
        translation = pipeline.draft(sentence, direction)
        yield pipeline.encode(translation, direction.reverse, first_placeholder=number).ids


def _write_real(
    folder: Path, text: TokenizedText, pipeline: TextPipeline, index: int, notices: Notices
) -> None:
    """Writes the sentences of language `index` as ids, and counts those that are too long."""
    language, codec = pipeline.languages[index], pipeline.codecs[index]
    kept = dropped = 0

    def encoded() -> Iterator[list[int]]:
        nonlocal kept, dropped
        for sentence in text.sentences(pipeline.max_tokens):
            if len(sentence) <= pipeline.max_tokens:
                # Sentences begin at different placeholders, so that the model learns them all.
                yield codec.encode(sentence, first_placeholder=kept).ids
                kept += 1
            else:
                dropped += 1

    write_sentences(real_file(folder, language), encoded())
    if not kept:
        raise _all_too_long(language)
    notices.info.append(
        f"{language}: {kept:,} sentences to train on; {dropped:,} left out, as longer than "
        f"{pipeline.max_tokens} tokens"
    )


def _all_too_long(language: str) -> UserError:
    return UserError(f"every {language} sentence is too long: raise text.max_tokens")


def _max_tokens_for(texts: Sequence[TokenizedText], asked: int) -> int:
    """Returns `asked`, or more if clauses are long, as in scripts with a token a character."""
    needed = [asked]
    for text in texts:
        lengths = list(map(len, text.sentences(asked, _SAMPLE_LINES)))
        length_of_most = int(np.quantile(lengths, _MIN_KEPT_SHARE, method="lower"))
        needed.append(min(length_of_most, _HIGHEST_MAX_TOKENS))
    return max(needed)


def _expansion(first: Sentences, second: Sentences) -> list[int]:
    """Returns, for each target language, about how many ids one source id becomes.

    It is over 1 only into a script such as Thai, which has a token for each character.
    """
    ratio = float(first.lengths().mean() / second.lengths().mean())
    return [max(1, round(ratio)), max(1, round(1 / ratio))]


def load_real(folder: Path, language: str) -> Sentences:
    """Returns one language's training sentences."""
    return Sentences(real_file(folder, language))


def load_synthetic(folder: Path, language: str) -> Sentences:
    """Returns the translations of `language`'s training sentences into the other language."""
    return Sentences(_synthetic_file(folder, language))


def has_synthetic_sources(folder: Path, languages: Sequence[str]) -> bool:
    """Returns whether the stage wrote translations into `folder`."""
    return Path(f"{_synthetic_file(folder, languages[0])}.ids").exists()


def real_file(folder: Path, language: str) -> Path:
    """Returns the path of one language's training sentences, as `Sentences` takes it."""
    return folder / f"real.{language}"


def _synthetic_file(folder: Path, language: str) -> Path:
    return folder / f"start.{language}"  # The name is part of the stored format.
