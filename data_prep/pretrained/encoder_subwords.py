"""Converts our tokens to the subword ids of a BERT or XLM-R encoder.

A subword's id is its row in the encoder's embedding matrix.
"""

import abc
import itertools
import unicodedata
from collections.abc import Sequence

import regex

from data_prep.common.files import read_json
from data_prep.pretrained.weights import Repository
from data_prep.pretrained.xlm_r import subword_rows
from data_prep.tokenization.tokens import GLUE
from data_prep.vocabulary.subwords import SentencePieces

_BERT_WORD = regex.compile(r"[\p{Han}\p{P}\p{S}]|[^\p{Han}\p{P}\p{S}]+")


class Subwords(abc.ABC):
    """An encoder's vocabulary. `opening` and `closing` are the ids that enclose a sentence."""

    opening: int
    closing: int

    def of_sentence(self, tokens: Sequence[str]) -> list[list[int]]:
        """Returns a list of subword ids for each of a sentence's `tokens`."""
        rows = []
        for previous, token in itertools.pairwise(["", *tokens]):
            has_no_space = previous.endswith(GLUE) or token.startswith(GLUE)
            attached_to = previous.strip(GLUE) if has_no_space else ""
            rows.append(self._rows(token.strip(GLUE), attached_to))
        return rows

    @abc.abstractmethod
    def _rows(self, token: str, attached_to: str) -> list[int]:
        """Returns the subword ids of `token`.

        `attached_to` is the token before it, or is empty if there is a space between the two.
        """


class WordPieces(Subwords):
    """BERT's vocabulary, in which each punctuation mark or Han character is a word of its own."""

    def __init__(self, pieces: Sequence[str], is_lower_cased: bool) -> None:
        self._row_of = {piece: row for row, piece in enumerate(pieces)}
        self._is_lower_cased = is_lower_cased
        self.opening, self.closing = self._row_of["[CLS]"], self._row_of["[SEP]"]

    def _rows(self, token: str, attached_to: str) -> list[int]:
        if self._is_lower_cased:
            token = regex.sub(r"\p{Mn}", "", unicodedata.normalize("NFD", token.lower()))
        # BERT may see one word where we see two tokens, such as a stem and its ending.
        continues = bool(attached_to and _BERT_WORD.fullmatch(attached_to[-1] + token[:1]))
        rows = []
        for index, word in enumerate(_BERT_WORD.findall(token)):
            rows += self._split(word, continues=continues and index == 0)
        return rows

    def _split(self, word: str, continues: bool) -> list[int]:
        """Returns the ids of the longest known subwords of `word`, taken from left to right.

        If the word `continues` an earlier one, its first subword has the prefix "##" too.
        """
        rows: list[int] = []
        while word:
            prefix = "##" if rows or continues else ""
            ends = (end for end in range(len(word), 0, -1) if prefix + word[:end] in self._row_of)
            if not (end := next(ends, 0)):
                return [self._row_of["[UNK]"]]
            rows.append(self._row_of[prefix + word[:end]])
            word = word[end:]
        return rows


class XlmRPieces(Subwords):
    """XLM-R's SentencePiece vocabulary, in which a leading space marks the start of a word."""

    opening, closing, _UNKNOWN = 0, 2, 3

    def __init__(self, splitter: SentencePieces) -> None:
        self._splitter, self._row_of = splitter, subword_rows(splitter)

    def _rows(self, token: str, attached_to: str) -> list[int]:
        pieces = list(self._splitter.split(token))
        if attached_to and pieces:
            bare = pieces[0].removeprefix(" ")
            pieces[0] = bare if not bare or bare in self._row_of else pieces[0]
        return [self._row_of.get(piece, self._UNKNOWN) for piece in pieces if piece]


def read_subwords(repository: Repository) -> Subwords:
    """Returns the vocabulary of the BERT or XLM-R model in `repository`."""
    path = repository.file("vocab.txt", "sentencepiece.bpe.model")
    if path.suffix == ".model":
        return XlmRPieces(SentencePieces.read(path))
    settings = read_json(repository.file("tokenizer_config.json"))
    pieces = path.read_text(encoding="utf-8").split("\n")
    return WordPieces(pieces, settings.get("do_lower_case", True))
