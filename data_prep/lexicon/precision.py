"""Scoring an induced lexicon against a dictionary. No training ever reads one."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from pathlib import Path

from data_prep.errors import UserError
from data_prep.text.lines import Encoding, raw_lines
from data_prep.text.tokenizers import Tokenizer
from data_prep.text.tokens import normalise

COMMON = 1000  # words


@dataclass(frozen=True)
class Precision:
    precision_at_1: float
    words: int  # of the lexicon, with a translation in the dictionary that could be found
    common_precision_at_1: float  # of the first COMMON of those


def read_dictionary(path: Path, encoding: Encoding) -> list[tuple[str, str]]:
    """Lines of `source target`, as MUSE has them, in lower case. Phrases need a tab between."""
    pairs = []
    for number, line in enumerate(raw_lines(path, encoding), 1):
        fields = line.split("\t") if "\t" in line.strip() else normalise(line).split()
        fields = [field.lower() for field in map(normalise, fields) if field]
        if len(fields) == 2:
            pairs.append((fields[0], fields[1]))
        elif fields:
            raise UserError(f"{path}, line {number} is not a word and its translation")
    if not pairs:
        raise UserError(f"{path} holds no words")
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
