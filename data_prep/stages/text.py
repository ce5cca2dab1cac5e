"""Stage 2: each language's tokens, words, casing and pieces."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import regex

from data_prep.errors import UserError
from data_prep.files import read_json, write_json
from data_prep.lexicon.words import UNLISTED, Words
from data_prep.options import TextOptions
from data_prep.store import Sentences, write_sentences
from data_prep.text.casing import CasingCounter
from data_prep.text.codec import WORD_START, Codec
from data_prep.text.lines import stored_lines, write_lines
from data_prep.text.symbols import FIRST_PIECE
from data_prep.text.tokens import tokenize

MOST_WORDS = 100_000
_MOST_CARRIED = 0.2  # share of the text
# Numerals and URLs must come out as they went in; SentencePiece reserves two characters.
_ALWAYS_CARRIED = regex.compile(rf"\p{{N}}|\p{{L}}[.:].|[{WORD_START}▅]|.{{41}}")
log = logging.getLogger(__name__)


def write_text(folder: Path, corpus: Path, languages: Sequence[str], options: TextOptions) -> None:
    first_id = FIRST_PIECE
    for language in languages:
        tokens, counts, casing = folder / f"tokens.{language}", Counter[str](), CasingCounter()
        write_lines(tokens, _lower_tokens(corpus / f"train.{language}", counts, casing))
        listed = [item for item in counts.most_common() if not _ALWAYS_CARRIED.search(item[0])]
        words = dict(listed[:MOST_WORDS])
        if len(words) < 2:
            raise UserError(f"the {language} text has fewer than two distinct words: give more")
        known = _known(words, options.min_count, language)
        codec = Codec.learn(known, options.pieces, casing.casing(set(words)), first_id)
        if len(codec.ids) < options.pieces:
            log.info("The %s text fills only %d of text.pieces", language, len(codec.ids))
        codec.save(folder, language)
        first_id = codec.ids.stop
        write_json(folder / f"counts.{language}.json", {"known": len(known), "counts": words})
        number = {word: index for index, word in enumerate(words)}
        lines = ([number.get(t, UNLISTED) for t in line.split()] for line in stored_lines(tokens))
        write_sentences(folder / f"words.{language}", lines)


def load_words(folder: Path, language: str) -> Words:
    content = read_json(folder / f"counts.{language}.json")
    forms, counts = list(content["counts"]), np.array(list(content["counts"].values()))
    return Words(forms, counts, content["known"], Sentences(folder / f"words.{language}"))


def _lower_tokens(path: Path, counts: Counter[str], casing: CasingCounter) -> Iterator[str]:
    for line in stored_lines(path):
        tokens = tokenize(line)
        casing.add(tokens)
        lower = [token.lower() for token in tokens]
        counts.update(lower)
        yield " ".join(lower)


def _known(words: dict[str, int], min_count: int, language: str) -> dict[str, int]:
    """The words that get pieces. The cut-off falls if it would carry over too much of the text."""
    counts = np.array(list(words.values()))
    needed = np.searchsorted(counts.cumsum(), (1 - _MOST_CARRIED) * counts.sum())
    if counts[needed] < min_count:
        min_count = counts[needed]
        log.info("The %s text is small, so text.min_count falls to %d", language, min_count)
    return {word: count for word, count in words.items() if count >= min_count}
