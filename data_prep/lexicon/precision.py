"""Scores an induced lexicon against a reference dictionary."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from data_prep.common.errors import UserError
from data_prep.common.lines import Encoding
from data_prep.corpora.word_pairs import read_translations
from data_prep.tokenization.tokenizers import Tokenizer

COMMON = 1000  # Precision is also reported for this many of the commonest words.


@dataclass(frozen=True)
class Precision:
    """The share of words whose best translation is one that the dictionary lists."""

    precision_at_1: float
    words: int  # How many words were scored.
    common_precision_at_1: float  # The precision on the COMMON commonest of those words.


def read_dictionary(
    path: Path, languages: Sequence[str], encoding: Encoding
) -> list[tuple[str, str]]:
    """Returns a dictionary's (source, target) pairs in lower case.

    `languages` holds the source and the target label, by which a header's columns are found.
    """
    pairs = read_translations(path, languages, encoding)
    return [(source.lower(), target.lower()) for source, target in pairs]


def precision_at_1(
    lexicon: Mapping[str, str],
    dictionary: list[tuple[str, str]],
    candidates: Container[str],
    tokenizers: tuple[Tokenizer, Tokenizer],
) -> Precision:
    """Scores `lexicon`, which maps each source word to its best translation, commonest first.

    As in MUSE, a word is scored only if the dictionary has a translation of it among `candidates`,
    the target words that the lexicon could have chosen. The source and target `tokenizers` bring
    the dictionary's words into the model's spelling.
    """
    correct: dict[str, set[str]] = {}
    for source, target in dictionary:
        source, target = tokenizers[0].written(source), tokenizers[1].written(target)
        if source in lexicon and target in candidates:
            correct.setdefault(source, set()).add(target)
    hits = [best in correct[word] for word, best in lexicon.items() if word in correct]
    if not hits:
        raise UserError(
            "no pair in the dictionary consists of words that the model knows: "
            "check that its first column is the source language, and not the other way round"
        )
    return Precision(sum(hits) / len(hits), len(hits), sum(hits[:COMMON]) / len(hits[:COMMON]))
