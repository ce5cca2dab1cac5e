"""Stage 3: the pieces that a model reads and writes."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from data_prep.errors import UserError
from data_prep.options import TextOptions
from data_prep.pretrained.checkpoint import Checkpoint
from data_prep.stages.cache import Notices, shrunk
from data_prep.stages.text import UNLEARNABLE, count_tokens, load_casing, load_words
from data_prep.text.joint import JointCodec, Preprocessing, Vocabulary
from data_prep.text.own_pieces import OwnPieces
from data_prep.text.splitters import SentencePieces, Splitter
from data_prep.text.symbols import FIRST_PIECE


def write_own_pieces(folder: Path, text: Path, languages: Sequence[str], size: int) -> Notices:
    first_id, notices = FIRST_PIECE, Notices()
    for language in languages:
        words = load_words(text, language)
        known = dict(zip(words.forms[: words.known], words.counts.tolist(), strict=False))
        codec = OwnPieces.learn(known, size, load_casing(text, language), first_id)
        codec.save(folder, language)
        first_id, count = codec.ids.stop, len(codec.ids)
        notices.choices.append(f"{language}: {count:,} pieces{shrunk(count, size)}")
    return notices


def preprocessing(options: TextOptions) -> Preprocessing:
    return Preprocessing(options.lower, options.categories, options.carry_names)


def write_joint(
    folder: Path,
    text: Path,
    languages: Sequence[str],
    options: TextOptions,
    checkpoint: Checkpoint | None,
) -> Notices:
    rules, notices = preprocessing(options), Notices()
    known = [own.forms[: own.known] for own in (load_words(text, each) for each in languages)]
    counts = [count_tokens(text / f"cased.{language}") for language in languages]
    forms = [_forms(tokens, rules, set(words)) for tokens, words in zip(counts, known, strict=True)]
    vocabulary, ranges = _vocabulary(forms, options, checkpoint)
    if checkpoint:
        notices.caveats.append(f"the model starts from {checkpoint.name}, so outside text was used")
    for language, words, tokens, ids in zip(languages, known, counts, ranges, strict=True):
        codec = JointCodec(words, load_casing(text, language), vocabulary, ids, rules)
        spelled = sum(count for token, count in tokens.items() if codec.spell(token))
        if 2 * spelled < tokens.total():
            raise UserError(
                f"the pieces spell only {spelled / tokens.total():.0%} of the {language} text: "
                f"raise text.pieces{', or take other weights' if checkpoint else ''}"
            )
        codec.save(folder, language)
        notices.choices.append(
            f"{language}: {len(ids):,} of {len(vocabulary.pieces):,} pieces spell "
            f"{spelled / tokens.total():.1%} of the text; the rest is carried over"
        )
    return notices


def _forms(tokens: Counter[str], rules: Preprocessing, known: set[str]) -> Counter[str]:
    forms = Counter[str]()
    for token, count in tokens.items():
        if form := rules.form(token, known):
            forms[form] += count
    return forms


def _vocabulary(
    counts: Sequence[Counter[str]], options: TextOptions, checkpoint: Checkpoint | None
) -> tuple[Vocabulary, list[range]]:
    """A checkpoint brings its own pieces, which are cut down to those that the two texts use."""
    size = options.pieces
    if checkpoint:
        return Vocabulary.cut_to(counts, checkpoint.splitter, size, checkpoint.rows)
    if options.vocabulary == "unshared_words":
        return Vocabulary.unshared(counts, size)
    if options.vocabulary == "words":
        return Vocabulary.cut_to(counts, Splitter(), size)
    both = {t: count for t, count in (counts[0] + counts[1]).items() if not UNLEARNABLE.search(t)}
    return Vocabulary.cut_to(counts, SentencePieces.learn(both, size), size)
