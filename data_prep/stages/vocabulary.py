"""The vocabulary stage: the model's subwords or words, with their lexicon and embeddings.

It writes a `TextPipeline`, whose limits on length the pairs stage then fits to the text.
"""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from data_prep.common.direction import BOTH_DIRECTIONS
from data_prep.common.errors import UserError
from data_prep.common.messages import Notices, note_if_shrunk
from data_prep.common.options import TextOptions
from data_prep.lexicon.bilingual_data import BilingualData
from data_prep.lexicon.fasttext_vectors import subword_embeddings
from data_prep.lexicon.meaning.learning import learn_meaning_words
from data_prep.lexicon.meaning.name_forms import NamedText
from data_prep.pretrained import open_checkpoint
from data_prep.pretrained.checkpoint import Checkpoint
from data_prep.stages.bilingual import load_bilingual
from data_prep.stages.cache import Stage, key_of
from data_prep.stages.settings import Settings
from data_prep.stages.teacher import TeacherOutput
from data_prep.stages.teacher_words import word_codecs, word_embeddings, word_lexicon
from data_prep.stages.tokens import UNLEARNABLE, cased_file, count_tokens, load_casing, load_words
from data_prep.stages.vectors import load_vectors
from data_prep.vocabulary.codec import Codec, MonolingualCodec
from data_prep.vocabulary.joint_codec import JointCodec, JointVocabulary, Preprocessing
from data_prep.vocabulary.lexicon import Lexicon
from data_prep.vocabulary.meaning_words import MeaningWords
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.pipeline_files import load_tokenizers
from data_prep.vocabulary.subwords import SentencePieces, Splitter
from data_prep.vocabulary.symbols import FIRST_SUBWORD

STAGE = Stage("vocabulary", "making the vocabulary", version=3)
EMBEDDINGS = "embeddings.npy"
# A joint vocabulary must encode this share of each text, or the model mostly sees placeholders.
_MIN_COVERAGE = 0.5


def run(
    settings: Settings,
    tokens_folder: Path,
    vectors_folder: Path | None,
    bilingual_folder: Path | None,
    lexicon_folder: Path | None,
) -> Path:
    """Returns the stage's folder. An initial model's vocabulary and lexicon are copied into it."""
    if model := settings.initial_model:
        # The tokens stage has the model's files among its inputs.
        return STAGE.run(settings.cache, [tokens_folder.name], TextPipeline.load(model).save)
    text, pretrained = settings.text, settings.data.pretrained
    checkpoint = open_checkpoint(pretrained, settings.languages) if pretrained else None

    def write(folder: Path) -> Notices:
        bilingual = load_bilingual(bilingual_folder)
        if lexicon_folder and settings.lexicon_source == "teacher":
            return _write_words(folder, settings, tokens_folder, lexicon_folder, bilingual)
        notices = Notices()
        codecs = _subword_codecs(settings, tokens_folder, checkpoint, notices)
        lexicons = [
            Lexicon.load(lexicon_folder, language) if lexicon_folder else Lexicon()
            for language in settings.languages
        ]
        pipeline = _pipeline(settings, tokens_folder, codecs, lexicons, bilingual, notices)
        pipeline.save(folder)
        source = lexicon_folder if settings.embeddings == "cross-lingual" else vectors_folder
        if source and settings.embeddings:
            counts = [load_words(tokens_folder, language).counts for language in settings.languages]
            vectors = [load_vectors(source, language) for language in settings.languages]
            np.save(folder / EMBEDDINGS, subword_embeddings(pipeline, counts, vectors))
        return notices

    inputs = [
        [key_of(folder) for folder in (tokens_folder, vectors_folder, lexicon_folder)],
        [text.vocabulary, text.vocabulary_size, _preprocessing(text).to_json()],
        [settings.embeddings, settings.width] if settings.embeddings else None,
        _checkpoint_key(checkpoint) if checkpoint else None,
        *[["meaning", text.cldr_numbers]] * text.check_meaning,
        *[["min_share", text.min_share]] * bool(text.min_share),
        *[settings.lexicon.size] * (settings.lexicon_source == "alignment"),
    ]
    return STAGE.run(settings.cache, inputs, write)


def _checkpoint_key(checkpoint: Checkpoint) -> list[object]:
    return [checkpoint.digest, checkpoint.name, checkpoint.rows, checkpoint.splitter.model.hex()]


def _preprocessing(options: TextOptions) -> Preprocessing:
    return Preprocessing(options.lower, options.categories, options.copy_names)


def _pipeline(
    settings: Settings,
    tokens_folder: Path,
    codecs: Sequence[Codec],
    lexicons: Sequence[Lexicon],
    bilingual: BilingualData,
    notices: Notices,
) -> TextPipeline:
    """Returns the pipeline. The user's dictionary overrules the lexicon on rare words."""
    corrected = [
        bilingual.corrected(lexicon, codec.word_ids, direction)
        for lexicon, codec, direction in zip(lexicons, codecs, BOTH_DIRECTIONS, strict=True)
    ]
    tokenizers = load_tokenizers(tokens_folder, settings.text.tokenizer, settings.languages)
    pipeline = TextPipeline(
        settings.languages,
        codecs,
        corrected,
        settings.text.max_tokens,
        [1, 1],
        tokenizers,
        edits_drafts=settings.lexicon_source == "spelling",
        own_words=settings.lexicon.size if settings.lexicon_source == "alignment" else 0,
    )
    if not settings.text.check_meaning or not pipeline.has_lexicon:
        return pipeline
    return with_meaning_words(pipeline, tokens_folder, settings.text.cldr_numbers, notices)


def with_meaning_words(
    pipeline: TextPipeline, tokens_folder: Path, uses_cldr: bool, notices: Notices
) -> TextPipeline:
    """Returns the pipeline with the words by which its translations are checked."""
    texts = [
        NamedText(
            load_words(tokens_folder, language),
            load_casing(tokens_folder, language),
            count_tokens(cased_file(tokens_folder, language)),
            lexicon,
        )
        for language, lexicon in zip(pipeline.languages, pipeline.lexicons, strict=True)
    ]
    languages, is_reliable = pipeline.languages, pipeline.has_reliable_lexicon
    meaning = learn_meaning_words(languages, texts, is_reliable, uses_cldr, notices)
    needed = map(_with_needed_names, meaning, pipeline.codecs, pipeline.lexicons)
    return dataclasses.replace(pipeline, meaning=list(needed))


def _with_needed_names(words: MeaningWords, codec: Codec, lexicon: Lexicon) -> MeaningWords:
    """Drops the names that are copied through unchanged anyway, so that no export reveals them."""
    names = {
        word: form
        for word, form in words.names.items()
        if word in codec.listed_words() or lexicon.translate(word) != word
    }
    return dataclasses.replace(words, names=names)


def _write_words(
    folder: Path,
    settings: Settings,
    tokens_folder: Path,
    teacher_folder: Path,
    bilingual: BilingualData,
) -> Notices:
    """Writes the vocabulary of whole words that a model learns from the teacher."""
    outputs = [TeacherOutput.load(teacher_folder, language) for language in settings.languages]
    codecs = word_codecs(settings, tokens_folder, outputs, bilingual)
    lexicons = [
        word_lexicon(outputs[source], outputs[target], codecs[source])
        for source, target in BOTH_DIRECTIONS
    ]
    if settings.embeddings:
        np.save(folder / EMBEDDINGS, word_embeddings(outputs, codecs, settings.width))
    notices = Notices(
        [
            f"{language}: the model learns {len(codec.words):,} words, and the lexicon translates "
            "the rest"
            for language, codec in zip(settings.languages, codecs, strict=True)
        ]
    )
    _pipeline(settings, tokens_folder, codecs, lexicons, bilingual, notices).save(folder)
    return notices


def _subword_codecs(
    settings: Settings, tokens_folder: Path, checkpoint: Checkpoint | None, notices: Notices
) -> list[Codec]:
    """Returns each language's codec: with subwords of its own, or from one joint vocabulary."""
    if checkpoint or settings.text.vocabulary != "pieces":
        return _joint_codecs(settings, tokens_folder, checkpoint, notices)
    codecs: list[Codec] = []
    size = settings.text.vocabulary_size
    for language in settings.languages:
        words = load_words(tokens_folder, language)
        known = dict(zip(words.forms[: words.known], words.counts.tolist(), strict=False))
        first_id = codecs[-1].ids.stop if codecs else FIRST_SUBWORD
        codec = MonolingualCodec.learn(known, size, load_casing(tokens_folder, language), first_id)
        codecs.append(codec)
        count = len(codec.ids)
        notices.info.append(f"{language}: {count:,} subwords{note_if_shrunk(count, size)}")
    return codecs


def _joint_codecs(
    settings: Settings, tokens_folder: Path, checkpoint: Checkpoint | None, notices: Notices
) -> list[Codec]:
    rules = _preprocessing(settings.text)
    known_words, min_counts, token_counts, form_counts = [], [], [], []
    for language in settings.languages:
        words = load_words(tokens_folder, language)
        known_words.append(words.forms[: words.known])
        min_counts.append(int(words.counts[words.known - 1]))
        token_counts.append(count_tokens(cased_file(tokens_folder, language)))
        form_counts.append(_count_forms(token_counts[-1], rules, set(known_words[-1])))
    vocabulary, id_ranges = _joint_vocabulary(form_counts, settings.text, checkpoint)
    if checkpoint:
        notices.caveats.append(f"the model starts from {checkpoint.name}, so outside text was used")

    codecs: list[Codec] = []
    for index, language in enumerate(settings.languages):
        casing = load_casing(tokens_folder, language)
        codec = JointCodec(
            known_words[index],
            casing,
            vocabulary,
            id_ranges[index],
            rules,
            min_count=min_counts[index],
        )
        counts = token_counts[index]
        encoded = sum(count for token, count in counts.items() if codec.encode_token(token))
        coverage = encoded / counts.total()
        if coverage < _MIN_COVERAGE:
            raise UserError(
                f"the subwords cover only {coverage:.0%} of the {language} text: "
                f"raise text.vocabulary_size{', or choose other weights' if checkpoint else ''}"
            )
        codecs.append(codec)
        notices.info.append(
            f"{language}: {len(codec.ids):,} of {len(vocabulary.subwords):,} subwords cover "
            f"{coverage:.1%} of the text; the rest, such as numbers, is copied into the "
            "translation"
        )
    return codecs


def _count_forms(tokens: Counter[str], rules: Preprocessing, known_words: set[str]) -> Counter[str]:
    """Returns the counts of the tokens as the model sees them, without those that are copied."""
    forms = Counter[str]()
    for token, count in tokens.items():
        if form := rules.form(token, known_words):
            forms[form] += count
    return forms


def _joint_vocabulary(
    counts: Sequence[Counter[str]], options: TextOptions, checkpoint: Checkpoint | None
) -> tuple[JointVocabulary, list[range]]:
    """Returns the vocabulary of both languages, and the range of ids that each of them uses.

    A checkpoint brings its own subwords, which are cut down to those that the two texts use.
    """
    size, splitter, allowed = options.vocabulary_size, Splitter(), None
    if checkpoint:
        splitter, allowed = checkpoint.splitter, checkpoint.rows
    elif options.vocabulary == "unshared_words":
        return JointVocabulary.unshared(counts, size)
    elif options.vocabulary == "joint_bpe":
        both = counts[0] + counts[1]
        learnable = {token: count for token, count in both.items() if not UNLEARNABLE.search(token)}
        splitter = SentencePieces.learn(learnable, size)
    return JointVocabulary.from_counts(counts, splitter, size, allowed, options.min_share)
