"""Scoring an induced lexicon against a dictionary."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from pathlib import Path

from data_prep.common.errors import UserError
from data_prep.common.lines import Encoding
from data_prep.corpora.word_pairs import read_word_pairs
from data_prep.tokenization.tokenizers import Tokenizer

COMMON = 1000  # words


@dataclass(frozen=True)
class Precision:
    precision_at_1: float
    words: int  # of the lexicon, with a translation in the dictionary that could be found
    common_precision_at_1: float  # of the first COMMON of those


def read_dictionary(path: Path, encoding: Encoding) -> list[tuple[str, str]]:
    """In lower case, from any format of `read_word_pairs`. The columns are source and target."""
    pairs = []
    for source, target, line in read_word_pairs(path, (), encoding).pairs:
        fields = [source, target] if target else source.split()  # Tabs and spaces may be mixed.
        if len(fields) != 2:
            raise UserError(f"{path}, line {line} is not a word and its translation")
        pairs.append((fields[0].lower(), fields[1].lower()))
    return pairs


def precision_at_1(
    lexicon: Mapping[str, str],
    dictionary: list[tuple[str, str]],
    candidates: Container[str],
    tokenizers: tuple[Tokenizer, Tokenizer],
) -> Precision:
    """As in MUSE, a word counts if one of its translations is among the `candidates`."""
    right: dict[str, set[str]] = {}
    for source, target in dictionary:
        source, target = tokenizers[0].written(source), tokenizers[1].written(target)
        if source in lexicon and target in candidates:
            right.setdefault(source, set()).add(target)
    hits = [best in right[word] for word, best in lexicon.items() if word in right]
    if not hits:
        raise UserError(
            "the dictionary has no pair of the model's words: is it the other way round?"
        )
    return Precision(sum(hits) / len(hits), len(hits), sum(hits[:COMMON]) / len(hits[:COMMON]))
