"""The tokens stage: each language's tokens, word counts and casing."""

import dataclasses
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import regex

from data_prep.common.errors import UserError
from data_prep.common.files import read_json, write_json
from data_prep.common.id_arrays import Sentences, write_sentences
from data_prep.common.lines import stored_lines, write_lines
from data_prep.common.messages import Notices, note_if_shrunk, progress
from data_prep.common.options import TextOptions
from data_prep.lexicon.words import UNLISTED, Words
from data_prep.stages.cache import Stage
from data_prep.tokenization.casing import Casing, CasingCounter
from data_prep.tokenization.tokenizers import TOKENIZERS, Tokenizer
from data_prep.vocabulary.subwords import MAX_WORD_LENGTH, WORD_START
from data_prep.vocabulary.symbols import UNKNOWN, category

STAGE = Stage("text", "tokenizing and counting")  # Its folders keep their released name.
MAX_WORDS = 100_000
_LEARNED_LINES = 200_000  # by a tokenizer
_MAX_COPIED = 0.2  # share of the text
UNLEARNABLE = regex.compile(rf"[{WORD_START}▅]|.{{{MAX_WORD_LENGTH + 1}}}")  # by SentencePiece


def cased_file(folder: Path, language: str) -> Path:
    """A line of tokens for each line of the training text."""
    return folder / f"cased.{language}"


def lower_cased_file(folder: Path, language: str) -> Path:
    return folder / f"tokens.{language}"


def write(folder: Path, corpus: Path, languages: Sequence[str], options: TextOptions) -> Notices:
    notices = Notices()
    for language in languages:
        _write_language(folder, corpus / f"train.{language}", language, options, notices)
    return notices


def _write_language(
    folder: Path, text: Path, language: str, options: TextOptions, notices: Notices
) -> None:
    cased, lower_cased = cased_file(folder, language), lower_cased_file(folder, language)
    sample = itertools.islice(stored_lines(text), _LEARNED_LINES)
    tokenizer = TOKENIZERS[options.tokenizer].learn(language, sample)
    tokenizer.save(folder)
    casing_counter = CasingCounter()
    write_lines(cased, _tokenized(text, tokenizer, casing_counter))
    write_lines(lower_cased, map(str.lower, stored_lines(cased)))
    if tokenizer.drops_diacritics:
        notices.caveats.append(f"as in the papers, the model writes {language} without diacritics")

    by_count = count_tokens(lower_cased).most_common()
    counts = dict([(token, count) for token, count in by_count if _is_word(token)][:MAX_WORDS])
    if len(counts) < 2:
        raise UserError(f"the {language} text has fewer than two distinct words: give more")
    min_count = _fitting_min_count(counts, options.min_count)
    known = sum(count >= min_count for count in counts.values())
    notices.info.append(
        f"{language}: {known:,} words have a count of at least "
        f"{min_count}{note_if_shrunk(min_count, options.min_count)}"
    )
    write_json(folder / f"counts.{language}.json", {"known": known, "counts": counts})
    casing = casing_counter.casing(set(counts))
    write_json(folder / f"casing.{language}.json", dataclasses.asdict(casing))

    number_of = {word: number for number, word in enumerate(counts)}
    numbered = (
        [number_of.get(token, UNLISTED) for token in line.split()]
        for line in progress(stored_lines(lower_cased), language)
    )
    write_sentences(folder / f"words.{language}", numbered)


def load_words(folder: Path, language: str) -> Words:
    content = read_json(folder / f"counts.{language}.json")
    forms, counts = list(content["counts"]), np.array(list(content["counts"].values()))
    return Words(forms, counts, content["known"], Sentences(folder / f"words.{language}"))


def load_casing(folder: Path, language: str) -> Casing:
    return Casing(**read_json(folder / f"casing.{language}.json"))


def count_tokens(path: Path) -> Counter[str]:
    counts = Counter[str]()
    for line in stored_lines(path):
        counts.update(line.split())
    return counts


def _is_word(token: str) -> bool:
    return category(token) == UNKNOWN and not UNLEARNABLE.search(token)


def _tokenized(path: Path, tokenizer: Tokenizer, casing: CasingCounter) -> Iterator[str]:
    for tokens in map(tokenizer.tokenize, progress(stored_lines(path), tokenizer.language)):
        casing.add(tokens)
        yield " ".join(tokens)


def _fitting_min_count(word_counts: dict[str, int], asked: int) -> int:
    """The cut-off falls if too much of the text would be copied through."""
    counts = np.array(list(word_counts.values()))
    needed = np.searchsorted(counts.cumsum(), (1 - _MAX_COPIED) * counts.sum())
    return min(asked, int(counts[needed]))
