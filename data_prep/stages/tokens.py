"""The tokens stage: each language's tokenized text, word counts and casing."""

import dataclasses
import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np
import regex

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, sha256, write_json
from data_prep.common.id_arrays import Sentences, remove_sentences, write_blocks, write_sentences
from data_prep.common.lines import stored_lines, write_lines
from data_prep.common.messages import Notices, progress
from data_prep.common.options import TextOptions
from data_prep.common.processes import in_two_processes
from data_prep.lexicon.words import UNLISTED, Words
from data_prep.stages.cache import Stage
from data_prep.stages.settings import Settings
from data_prep.tokenization.casing import Casing
from data_prep.tokenization.casing_counts import learn_casing
from data_prep.tokenization.conventions import Conventions
from data_prep.tokenization.tokenizers import TOKENIZERS, Tokenizer
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.subwords import MAX_WORD_LENGTH, WORD_START
from data_prep.vocabulary.symbols import UNKNOWN, category

STAGE = Stage("tokens", "tokenizing the text and counting its words", version=2)
# Rarer words get no subwords and no lexicon entry. This bounds the memory of lexicon induction.
MAX_WORDS = 100_000
# Clitics, suffixes and abbreviations are learned from this many lines. More only takes longer.
_LEARNED_LINES = 200_000
# These methods learn from a sample of a text, so no more than about this much of it is tokenized.
_ENOUGH_BYTES = {"spelling": 100_000_000, "teacher": 250_000_000}
# On a small text, `text.min_count` falls until at most this share of the tokens is too rare.
_MAX_RARE_SHARE = 0.2
# SentencePiece cannot learn from a token that holds one of its own marks, or is very long.
UNLEARNABLE = regex.compile(rf"[{WORD_START}▅]|.{{{MAX_WORD_LENGTH + 1}}}")


def run(settings: Settings, corpus_folder: Path) -> Path:
    """Returns the stage's folder. An initial model's tokenizers are used as they are."""
    if model := settings.initial_model:
        pipeline = TextPipeline.load(model)
        return STAGE.run(
            settings.cache,
            [corpus_folder.name, [sha256(path) for path in pipeline.files(model)]],
            lambda folder: _write_for_model(folder, corpus_folder, pipeline),
        )
    texts = [corpus_folder / f"train.{language}" for language in settings.languages]
    shares = [_needed_share(text, settings) for text in texts]
    inputs: list[object] = [corpus_folder.name, settings.text.tokenizer, settings.text.min_count]
    if min(shares) < 1:
        inputs.append(list(map(str, shares)))

    def write(folder: Path) -> Notices:
        first, second = in_two_processes(
            lambda i: _write(folder, texts[i], shares[i], settings.languages[i], settings.text),
            map(os.path.getsize, texts),
        )
        return first + second

    return STAGE.run(settings.cache, inputs, write)


def _needed_share(text: Path, settings: Settings) -> Fraction:
    """Returns the share of a text's lines that the run can make use of."""
    size = text.stat().st_size
    if settings.text.max_lines:
        return Fraction(1)
    return Fraction(min(size, _ENOUGH_BYTES.get(settings.lexicon.method, size)), size)


def _evenly_spread(lines: Iterable[str], share: Fraction) -> Iterator[str]:
    used, among = share.as_integer_ratio()
    return (line for number, line in enumerate(lines) if number * used % among < used)


def _write_for_model(folder: Path, corpus_folder: Path, pipeline: TextPipeline) -> None:
    for language, tokenizer in zip(pipeline.languages, pipeline.tokenizers, strict=True):
        tokenizer.save(folder)
        lines = progress(stored_lines(corpus_folder / f"train.{language}"), language)
        write_lines(cased_file(folder, language), map(" ".join, map(tokenizer.tokenize, lines)))


def _write(
    folder: Path, text: Path, share: Fraction, language: str, options: TextOptions
) -> Notices:
    """Writes one language's files, from that `share` of the lines of its `text`."""
    notices = Notices()
    if share < 1:
        notices.info.append(
            f"{language}: the recipe needs only {float(share):.0%} of the lines, which are taken "
            "from all parts of the text"
        )
    sample = itertools.islice(stored_lines(text), _LEARNED_LINES)
    tokenizer = TOKENIZERS[options.tokenizer].learn(language, sample)
    tokenizer.conventions = learn_conventions(text)
    tokenizer.save(folder)
    if tokenizer.drops_diacritics:
        notices.caveats.append(f"as in the papers, the model writes {language} without diacritics")
    lines = progress(_evenly_spread(stored_lines(text), share), language)
    cased, numbers = cased_file(folder, language), folder / f"numbers.{language}"
    forms = _write_tokens(map(tokenizer.tokenize, lines), cased, numbers)
    words = _write_words(folder, language, forms, Sentences(numbers), options.min_count, notices)
    casing = learn_casing(forms, Sentences(numbers).blocks(), words)
    remove_sentences(numbers)
    write_lines(lower_cased_file(folder, language), map(str.lower, stored_lines(cased)))
    write_json(folder / f"casing.{language}.json", dataclasses.asdict(casing))
    return notices


def learn_conventions(text: Path) -> Conventions:
    """Returns the abbreviations and other conventions that one language's training text shows."""
    return Conventions.learn(itertools.islice(stored_lines(text), _LEARNED_LINES))


def _write_tokens(lines: Iterable[list[str]], path: Path, numbers: Path) -> list[str]:
    """Writes lines of tokens, and returns the distinct tokens.

    `numbers` gets the lines as indices of those, which are far faster to count than text is.
    """
    number_of: dict[str, int] = defaultdict(lambda: len(number_of))
    with path.open("w", encoding="utf-8", newline="\n") as file:

        def written_and_numbered(tokens: list[str]) -> list[int]:
            print(" ".join(tokens), file=file)
            return list(map(number_of.__getitem__, tokens))

        write_sentences(numbers, map(written_and_numbered, lines))
    return list(number_of)


def _write_words(
    folder: Path,
    language: str,
    forms: Sequence[str],
    numbered: Sentences,
    asked_min_count: int,
    notices: Notices,
) -> set[str]:
    """Writes what `load_words` reads, and returns the words that were counted.

    `forms` and `numbered` come from `_write_tokens`.
    """
    form_counts = np.zeros(len(forms), np.int64)
    for ids, _ in numbered.blocks():
        form_counts += np.bincount(ids, minlength=len(forms))
    lower_forms, lower_counts = list(map(str.lower, forms)), Counter[str]()
    for lower, count in zip(lower_forms, form_counts.tolist(), strict=True):
        lower_counts[lower] += count
    by_count = lower_counts.most_common()
    counts = dict(itertools.islice((item for item in by_count if _is_word(item[0])), MAX_WORDS))
    if len(counts) < 2:
        raise UserError(f"the {language} text has fewer than two distinct words: give more text")
    min_count = _min_count_for(counts, asked_min_count)
    known = sum(count >= min_count for count in counts.values())
    notices.info.append(
        f"{language}: {known:,} distinct words occur at least "
        f"{min_count} times{_note_on_min_count(min_count, asked_min_count)}"
    )
    write_json(folder / f"counts.{language}.json", {"known": known, "counts": counts})

    number_of = {word: number for number, word in enumerate(counts)}
    word_of = np.array([number_of.get(lower, UNLISTED) for lower in lower_forms])
    blocks = ((word_of[ids], lengths) for ids, lengths in numbered.blocks())
    write_blocks(folder / f"words.{language}", blocks)
    return set(counts)


def _note_on_min_count(chosen: int, asked: int) -> str:
    return f" (the text is too small for text.min_count={asked})" if chosen < asked else ""


def _is_word(token: str) -> bool:
    return category(token) == UNKNOWN and not UNLEARNABLE.search(token)


def _min_count_for(word_counts: dict[str, int], asked: int) -> int:
    """Returns `asked`, or a lower count if too much of the text would be rarer than that."""
    counts = np.array(list(word_counts.values()))
    last_needed = np.searchsorted(counts.cumsum(), (1 - _MAX_RARE_SHARE) * counts.sum())
    return min(asked, int(counts[last_needed]))


def cased_file(folder: Path, language: str) -> Path:
    """Returns the file that has a line of tokens for each training line that is used."""
    return folder / f"cased.{language}"


def text_sizes(folder: Path, languages: Iterable[str]) -> list[int]:
    """Returns the bytes of each language's tokenized text."""
    return [cased_file(folder, language).stat().st_size for language in languages]


def lower_cased_file(folder: Path, language: str) -> Path:
    """Returns the lower-cased copy of `cased_file`."""
    return folder / f"tokens.{language}"


def load_words(folder: Path, language: str) -> Words:
    """Returns one language's words with their counts, and its text as word numbers."""
    content = read_json(folder / f"counts.{language}.json")
    forms, counts = list(content["counts"]), np.array(list(content["counts"].values()))
    return Words(forms, counts, content["known"], Sentences(folder / f"words.{language}"))


def load_casing(folder: Path, language: str) -> Casing:
    """Returns the usual capitalisation of one language's words."""
    return Casing(**read_json(folder / f"casing.{language}.json"))


def count_tokens(path: Path) -> Counter[str]:
    """Returns how often each token occurs in a file of tokenized lines."""
    return Counter(itertools.chain.from_iterable(map(str.split, stored_lines(path))))


@dataclasses.dataclass(frozen=True)
class TokenizedText:
    """Reads the lines of a `cased_file`, or an evenly spread `share` of them."""

    path: Path
    tokenizer: Tokenizer
    share: Fraction = Fraction(1)

    @classmethod
    def open(cls, folder: Path, language: str, tokenizer: str, max_lines: int) -> "TokenizedText":
        """Opens at most `max_lines` lines of one language's text, or all of them for 0."""
        share = Fraction(1)
        if max_lines:
            share = Fraction(max_lines, len(load_words(folder, language).lines))
        loaded = TOKENIZERS[tokenizer].load(folder, language)
        return cls(cased_file(folder, language), loaded, share)

    @classmethod
    def sample(
        cls, folder: Path, language: str, tokenizer: str, max_tokens: int
    ) -> "TokenizedText":
        """Opens as many lines of one language's text as hold about `max_tokens` tokens."""
        lines = load_words(folder, language).lines
        max_lines = min(len(lines), len(lines) * max_tokens // len(lines.ids))
        return cls.open(folder, language, tokenizer, max_lines)

    def lines(self) -> Iterator[str]:
        """Streams the lines that are used, with spaces between their tokens."""
        all_lines = progress(stored_lines(self.path), self.tokenizer.language)
        return _evenly_spread(all_lines, self.share)

    def sentences(self, max_tokens: int, lines: int | None = None) -> Iterator[list[str]]:
        """Streams the sentences of the first `lines` lines, or of all of them.

        A sentence of over `max_tokens` tokens is cut at clause ends, but may still be too long.
        """
        for line in itertools.islice(self.lines(), lines):
            yield from self.tokenizer.segments(line.split(), max_tokens)

    def kept_sentences(self, max_tokens: int) -> Iterator[list[str]]:
        """Streams the sentences that are short enough to train on."""
        return (tokens for tokens in self.sentences(max_tokens) if len(tokens) <= max_tokens)
