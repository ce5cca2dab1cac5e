"""Ways to split a word into subwords. A subword has a space on a side where it ends the word."""

import io
import itertools
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import sentencepiece

from data_prep.common.errors import UserError

WORD_START = "▁"
MAX_WORD_LENGTH = 40  # characters; a longer token is copied through
# Text is normalised already and never holds U+FDD1. With no rule at all, tensorflow-text logs.
_IDLE_RULE = "FDD1\t20\n"


class Splitter:
    """Leaves each word whole. `model` is all that it takes to make the splitter again."""

    kind = "words"

    def __init__(self, model: bytes = b"") -> None:
        self.model = model

    @classmethod
    def read(cls, path: Path) -> Self:
        model = path.read_bytes()
        try:
            if model or cls.kind != SentencePieces.kind:  # It would take nothing for a model.
                return cls(model)
        except (RuntimeError, ValueError):
            pass
        raise UserError(f"{path} is damaged: copy it again")

    def split(self, word: str) -> list[str]:
        return [f" {word} "]


class SentencePieces(Splitter):
    kind = "sentencepiece"

    def __init__(self, model: bytes) -> None:
        super().__init__(model)
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)

    @classmethod
    def learn(cls, counts: Mapping[str, int], size: int) -> "SentencePieces":
        """BPE, with up to `size` subwords, or as many as there are characters."""
        model, characters = io.BytesIO(), "".join(sorted(set("".join(counts))))
        with tempfile.TemporaryDirectory() as folder:
            rules = Path(folder, "rules.tsv")
            rules.write_text(_IDLE_RULE)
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
        """By SentencePiece's own number."""
        pieces = self._processor.id_to_piece(list(range(len(self._processor))))
        return [piece.replace(WORD_START, " ") for piece in pieces]

    def split(self, word: str) -> list[str]:
        return [piece.replace(WORD_START, " ") for piece in self._processor.encode_as_pieces(word)]


class Merges(Splitter):
    """The codes of fastBPE, as XLM uses them: `left right [count]` a line, the best first."""

    kind = "merges"

    def __init__(self, model: bytes) -> None:
        super().__init__(model)
        rows = (line.split(" ") for line in model.decode().split("\n"))
        pairs = [(row[0], row[1].replace("</w>", " ")) for row in rows if len(row) > 1]
        self._ranks = {pair: rank for rank, pair in reversed(list(enumerate(pairs)))}

    def split(self, word: str) -> list[str]:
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
