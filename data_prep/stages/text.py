"""Stage 2: each language's tokens, words, casing and pieces."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import regex

from data_prep.errors import UserError
from data_prep.files import read_json, write_json
from data_prep.lexicon.words import UNLISTED, Words
from data_prep.options import TextOptions
from data_prep.stages.cache import Notices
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


def write_text(
    folder: Path, corpus: Path, languages: Sequence[str], options: TextOptions
) -> Notices:
    first_id, notices = FIRST_PIECE, Notices()
    for language in languages:
        tokens, counts, casing = folder / f"tokens.{language}", Counter[str](), CasingCounter()
        write_lines(tokens, _lower_tokens(corpus / f"train.{language}", counts, casing))
        listed = [item for item in counts.most_common() if not _ALWAYS_CARRIED.search(item[0])]
        words = dict(listed[:MOST_WORDS])
        if len(words) < 2:
            raise UserError(f"the {language} text has fewer than two distinct words: give more")
        min_count = _fitting_min_count(words, options.min_count)
        known = {word: count for word, count in words.items() if count >= min_count}
        codec = Codec.learn(known, options.pieces, casing.casing(set(words)), first_id)
        notices.choices.append(
            f"{language}: {len(codec.ids):,} pieces{_shrunk(len(codec.ids), options.pieces)} "
            f"for the {len(known):,} words with a count of at least "
            f"{min_count}{_shrunk(min_count, options.min_count)}"
        )
        codec.save(folder, language)
        first_id = codec.ids.stop
        write_json(folder / f"counts.{language}.json", {"known": len(known), "counts": words})
        number = {word: index for index, word in enumerate(words)}
        lines = ([number.get(t, UNLISTED) for t in line.split()] for line in stored_lines(tokens))
        write_sentences(folder / f"words.{language}", lines)
    return notices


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


def _fitting_min_count(words: dict[str, int], asked: int) -> int:
    """The cut-off falls if it would carry over too much of the text."""
    counts = np.array(list(words.values()))
    needed = np.searchsorted(counts.cumsum(), (1 - _MOST_CARRIED) * counts.sum())
    return min(asked, int(counts[needed]))


def _shrunk(chosen: int, asked: int) -> str:
    return f" (the text is too small for {asked:,})" if chosen < asked else ""
