"""Stage 2: each language's tokens, words and casing."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import regex

from data_prep.errors import UserError
from data_prep.files import read_json, write_json
from data_prep.lexicon.words import UNLISTED, Words
from data_prep.options import TextOptions
from data_prep.stages.cache import Notices, shrunk
from data_prep.store import Sentences, write_sentences
from data_prep.text.casing import Casing, CasingCounter
from data_prep.text.categories import UNKNOWN, category
from data_prep.text.lines import stored_lines, write_lines
from data_prep.text.splitters import LONGEST_WORD, WORD_START
from data_prep.text.tokenizers import TOKENIZERS, Tokenizer

MOST_WORDS = 100_000
_MOST_CARRIED = 0.2  # share of the text
UNLEARNABLE = regex.compile(rf"[{WORD_START}▅]|.{{{LONGEST_WORD + 1}}}")  # by SentencePiece


def write_text(
    folder: Path, corpus: Path, languages: Sequence[str], options: TextOptions
) -> Notices:
    """Writes each line's tokens to `cased.L`, and in lower case to `tokens.L`."""
    notices = Notices()
    for language in languages:
        cased, tokens = folder / f"cased.{language}", folder / f"tokens.{language}"
        tokenizer, casing = TOKENIZERS[options.tokenizer](language), CasingCounter()
        write_lines(cased, _tokenized(corpus / f"train.{language}", tokenizer, casing))
        write_lines(tokens, map(str.lower, stored_lines(cased)))
        listed = [item for item in count_tokens(tokens).most_common() if _is_word(item[0])]
        words = dict(listed[:MOST_WORDS])
        if len(words) < 2:
            raise UserError(f"the {language} text has fewer than two distinct words: give more")
        min_count = _fitting_min_count(words, options.min_count)
        known = sum(count >= min_count for count in words.values())
        notices.choices.append(
            f"{language}: {known:,} words have a count of at least "
            f"{min_count}{shrunk(min_count, options.min_count)}"
        )
        if tokenizer.drops_diacritics:
            notices.caveats.append(
                f"as in the papers, the model writes {language} without diacritics"
            )
        write_json(folder / f"counts.{language}.json", {"known": known, "counts": words})
        write_json(
            folder / f"casing.{language}.json", dataclasses.asdict(casing.casing(set(words)))
        )
        number = {word: index for index, word in enumerate(words)}
        lines = ([number.get(t, UNLISTED) for t in line.split()] for line in stored_lines(tokens))
        write_sentences(folder / f"words.{language}", lines)
    return notices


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
    for tokens in map(tokenizer.tokenize, stored_lines(path)):
        casing.add(tokens)
        yield " ".join(tokens)


def _fitting_min_count(words: dict[str, int], asked: int) -> int:
    """The cut-off falls if it would carry over too much of the text."""
    counts = np.array(list(words.values()))
    needed = np.searchsorted(counts.cumsum(), (1 - _MOST_CARRIED) * counts.sum())
    return min(asked, int(counts[needed]))
