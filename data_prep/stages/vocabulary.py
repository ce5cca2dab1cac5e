"""The vocabulary stage: the subwords that a model reads and writes."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from data_prep.common.errors import UserError
from data_prep.common.messages import Notices, note_if_shrunk
from data_prep.common.options import TextOptions
from data_prep.pretrained.checkpoint import Checkpoint
from data_prep.stages.cache import Stage
from data_prep.stages.tokens import UNLEARNABLE, cased_file, count_tokens, load_casing, load_words
from data_prep.vocabulary.codec import MonolingualCodec
from data_prep.vocabulary.joint_codec import JointCodec, JointVocabulary, Preprocessing
from data_prep.vocabulary.subwords import SentencePieces, Splitter
from data_prep.vocabulary.symbols import FIRST_SUBWORD

STAGE = Stage("vocabulary", "making the vocabulary")


def preprocessing(options: TextOptions) -> Preprocessing:
    return Preprocessing(options.lower, options.categories, options.copy_names)


def write(
    folder: Path,
    tokens_folder: Path,
    languages: Sequence[str],
    options: TextOptions,
    checkpoint: Checkpoint | None,
) -> Notices:
    """Writes each language's `Codec`."""
    if checkpoint or options.vocabulary != "pieces":
        return _write_joint(folder, tokens_folder, languages, options, checkpoint)
    return _write_monolingual(folder, tokens_folder, languages, options.vocabulary_size)


def _write_monolingual(
    folder: Path, tokens_folder: Path, languages: Sequence[str], size: int
) -> Notices:
    notices = Notices()
    first_id = FIRST_SUBWORD
    for language in languages:
        words = load_words(tokens_folder, language)
        known = dict(zip(words.forms[: words.known], words.counts.tolist(), strict=False))
        codec = MonolingualCodec.learn(known, size, load_casing(tokens_folder, language), first_id)
        codec.save(folder, language)
        first_id = codec.ids.stop
        count = len(codec.ids)
        notices.info.append(f"{language}: {count:,} subwords{note_if_shrunk(count, size)}")
    return notices


def _write_joint(
    folder: Path,
    tokens_folder: Path,
    languages: Sequence[str],
    options: TextOptions,
    checkpoint: Checkpoint | None,
) -> Notices:
    rules, notices = preprocessing(options), Notices()
    known_words, token_counts, form_counts = [], [], []
    for language in languages:
        words = load_words(tokens_folder, language)
        known_words.append(words.forms[: words.known])
        token_counts.append(count_tokens(cased_file(tokens_folder, language)))
        form_counts.append(_count_forms(token_counts[-1], rules, set(known_words[-1])))
    vocabulary, id_ranges = _joint_vocabulary(form_counts, options, checkpoint)
    if checkpoint:
        notices.caveats.append(f"the model starts from {checkpoint.name}, so outside text was used")

    for index, language in enumerate(languages):
        casing = load_casing(tokens_folder, language)
        codec = JointCodec(known_words[index], casing, vocabulary, id_ranges[index], rules)
        counts = token_counts[index]
        encoded = sum(count for token, count in counts.items() if codec.encode_token(token))
        coverage = encoded / counts.total()
        if coverage < 0.5:
            raise UserError(
                f"the subwords cover only {coverage:.0%} of the {language} text: "
                f"raise text.vocabulary_size{', or take other weights' if checkpoint else ''}"
            )
        codec.save(folder, language)
        notices.info.append(
            f"{language}: {len(codec.ids):,} of {len(vocabulary.subwords):,} subwords cover "
            f"{coverage:.1%} of the text; the rest is copied through"
        )
    return notices


def _count_forms(tokens: Counter[str], rules: Preprocessing, known_words: set[str]) -> Counter[str]:
    forms = Counter[str]()
    for token, count in tokens.items():
        if form := rules.form(token, known_words):
            forms[form] += count
    return forms


def _joint_vocabulary(
    counts: Sequence[Counter[str]], options: TextOptions, checkpoint: Checkpoint | None
) -> tuple[JointVocabulary, list[range]]:
    """A checkpoint brings its own subwords, which are cut down to those that the two texts use."""
    size = options.vocabulary_size
    if checkpoint:
        return JointVocabulary.from_counts(counts, checkpoint.splitter, size, checkpoint.rows)
    if options.vocabulary == "unshared_words":
        return JointVocabulary.unshared(counts, size)
    if options.vocabulary == "words":
        return JointVocabulary.from_counts(counts, Splitter(), size)
    both = counts[0] + counts[1]
    learnable = {token: count for token, count in both.items() if not UNLEARNABLE.search(token)}
    return JointVocabulary.from_counts(counts, SentencePieces.learn(learnable, size), size)
