"""Splitters, which cut a word into subwords.

A subword has a space on each side where the word ends, so joining subwords gives back the text.
"""

import io
import itertools
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import sentencepiece

from data_prep.common.errors import UserError

WORD_START = "▁"
MAX_WORD_LENGTH = 40  # A token with more characters is copied through.
# SentencePiece must not normalise, but tensorflow-text logs a warning for a model with no rule.
# This rule does nothing, because normalised text never holds U+FDD1.
_NO_OP_RULE = "FDD1\t20\n"


class Splitter:
    """The base class of splitters, which keeps each word as a single subword."""

    kind = "words"

    def __init__(self, model: bytes = b"") -> None:
        """`model` is the serialised form from which the splitter can be built again."""
        self.model = model

    @classmethod
    def read(cls, path: Path) -> Self:
        """Builds the splitter from a file that holds its `model`."""
        model = path.read_bytes()
        try:
            if model or cls.kind != SentencePieces.kind:  # SentencePiece accepts an empty model.
                return cls(model)
        except (RuntimeError, ValueError):
            pass
        raise UserError(f"{path} is damaged: copy it again")

    def split(self, word: str) -> list[str]:
        """Returns the word's subwords."""
        return [f" {word} "]


class SentencePieces(Splitter):
    """Splits words with a SentencePiece model."""

    kind = "sentencepiece"

    def __init__(self, model: bytes) -> None:
        super().__init__(model)
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    @classmethod
    def learn(cls, counts: Mapping[str, int], size: int) -> "SentencePieces":
        """Learns up to `size` BPE subwords from word counts, but at least one per character."""
        model, characters = io.BytesIO(), "".join(sorted(set("".join(counts))))
        with tempfile.TemporaryDirectory() as folder:
            rules = Path(folder, "rules.tsv")
            rules.write_text(_NO_OP_RULE)
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=(f"{word}\t{count}" for word, count in counts.items()),
                input_format="tsv",
                model_writer=model,
                model_type="bpe",
                vocab_size=max(size, len(characters) + 1) + 1,
                hard_vocab_limit=False,
                character_coverage=1.0,
                required_chars=characters,
                normalization_rule_tsv=str(rules),
                split_by_unicode_script=False,
                max_sentencepiece_length=32,
                bos_id=-1,
                eos_id=-1,
                num_threads=1,
                minloglevel=2,
            )
        return cls(model.getvalue())

    @property
    def subwords(self) -> list[str]:
        """Returns all subwords, in the order of SentencePiece's own ids."""
        pieces = self._processor.id_to_piece(list(range(len(self._processor))))
        return [piece.replace(WORD_START, " ") for piece in pieces]

    def split(self, word: str) -> list[str]:
        """Returns the word's subwords. The first begins with a space."""
        return [piece.replace(WORD_START, " ") for piece in self._processor.encode_as_pieces(word)]


class Merges(Splitter):
    """Splits words with fastBPE's codes, as XLM does.

    The model has one merge per line, `left right [count]`, in the order of their priority.
    """

    kind = "merges"

    def __init__(self, model: bytes) -> None:
        super().__init__(model)
        rows = (line.split(" ") for line in model.decode().split("\n"))
        pairs = [(row[0], row[1].replace("</w>", " ")) for row in rows if len(row) > 1]
        self._ranks = {pair: rank for rank, pair in reversed(list(enumerate(pairs)))}

    def split(self, word: str) -> list[str]:
        """Returns the word's subwords. The last ends with a space."""
        subwords = [*word[:-1], f"{word[-1]} "]
        while True:
            merges = [
                (self._ranks[pair], position)
                for position, pair in enumerate(itertools.pairwise(subwords))
                if pair in self._ranks
            ]
            if not merges:
                return subwords
            _, position = min(merges)
            subwords[position : position + 2] = [subwords[position] + subwords[position + 1]]


SPLITTERS = {splitter.kind: splitter for splitter in (Splitter, SentencePieces, Merges)}
