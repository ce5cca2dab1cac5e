"""Our tokens as the rows of an encoder's embedding matrix."""

import abc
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
    opening: int
    closing: int

    def of_sentence(self, tokens: Sequence[str]) -> list[list[int]]:
        """The rows of each token."""
        before = ["", *tokens[:-1]]
        return [
            self._rows(token.strip(GLUE), previous.strip(GLUE) if _touch(previous, token) else "")
            for previous, token in zip(before, tokens, strict=True)
        ]

    @abc.abstractmethod
    def _rows(self, token: str, touched: str) -> list[int]:
        """`touched` is the token before it, unless a space lies between them."""


def _touch(previous: str, token: str) -> bool:
    return previous.endswith(GLUE) or token.startswith(GLUE)


class WordPieces(Subwords):
    """BERT's: each mark is a word, and a word is cut into its longest known pieces in turn."""

    def __init__(self, pieces: Sequence[str], is_lower_cased: bool) -> None:
        self._row_of = {piece: row for row, piece in enumerate(pieces)}
        self._is_lower_cased = is_lower_cased
        self.opening, self.closing = self._row_of["[CLS]"], self._row_of["[SEP]"]

    def _rows(self, token: str, touched: str) -> list[int]:
        if self._is_lower_cased:
            token = regex.sub(r"\p{Mn}", "", unicodedata.normalize("NFD", token.lower()))
        continues = bool(touched) and len(_BERT_WORD.findall(touched[-1] + token[:1])) == 1
        words = enumerate(_BERT_WORD.findall(token))
        return [row for number, word in words for row in self._cut(word, continues and not number)]

    def _cut(self, word: str, continues: bool) -> list[int]:
        rows: list[int] = []
        while word:
            mark = "##" if rows or continues else ""
            ends = (end for end in range(len(word), 0, -1) if mark + word[:end] in self._row_of)
            if not (end := next(ends, 0)):
                return [self._row_of["[UNK]"]]
            rows.append(self._row_of[mark + word[:end]])
            word = word[end:]
        return rows


class XlmRPieces(Subwords):
    opening, closing, _UNKNOWN = 0, 2, 3

    def __init__(self, splitter: SentencePieces) -> None:
        self._splitter, self._row_of = splitter, subword_rows(splitter)

    def _rows(self, token: str, touched: str) -> list[int]:
        pieces = list(self._splitter.split(token))
        if touched and pieces:
            bare = pieces[0].removeprefix(" ")
            pieces[0] = bare if not bare or bare in self._row_of else pieces[0]
        return [self._row_of.get(piece, self._UNKNOWN) for piece in pieces if piece]


def read_subwords(repository: Repository) -> Subwords:
    path = repository.file("vocab.txt", "sentencepiece.bpe.model")
    if path.suffix == ".model":
        return XlmRPieces(SentencePieces.read(path))
    settings = read_json(repository.file("tokenizer_config.json"))
    pieces = path.read_text(encoding="utf-8").split("\n")
    return WordPieces(pieces, settings.get("do_lower_case", True))
