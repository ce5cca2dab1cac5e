"""One language's tokens to ids and back."""

import dataclasses
import functools
import io
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import sentencepiece

from data_prep.files import read_json, write_json
from data_prep.text.casing import Casing
from data_prep.text.symbols import FIRST_SLOT, SLOTS

WORD_START = "▁"
# Text is normalised already and never holds U+FDD1. With no rule at all, tensorflow-text logs.
_IDLE_RULE = "FDD1\t20\n"


class Codec:
    """Known words become SentencePiece pieces, and every other token becomes a slot.

    So nothing is ever `<unk>`. That piece, number 0 in SentencePiece, has no id.
    """

    def __init__(self, words: Sequence[str], model: bytes, casing: Casing, first_id: int) -> None:
        self.words, self.model, self.casing, self.first_id = list(words), model, casing, first_id
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        self.pieces = [self._processor.id_to_piece(i) for i in range(1, len(self._processor))]
        self.ids = range(first_id, first_id + len(self.pieces))

    @classmethod
    def learn(cls, counts: dict[str, int], size: int, casing: Casing, first_id: int) -> "Codec":
        """Learns up to `size` pieces for the known words in `counts`."""
        model = io.BytesIO()
        with tempfile.TemporaryDirectory() as folder:
            rules = Path(folder, "rules.tsv")
            rules.write_text(_IDLE_RULE)
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=(f"{word}\t{count}" for word, count in counts.items()),
                input_format="tsv",
                model_writer=model,
                model_type="bpe",
                vocab_size=max(size, len(set("".join(counts))) + 1) + 1,
                hard_vocab_limit=False,
                character_coverage=1.0,
                required_chars="".join(sorted(set("".join(counts)))),
                normalization_rule_tsv=str(rules),
                split_by_unicode_script=False,
                max_sentencepiece_length=32,
                bos_id=-1,
                eos_id=-1,
                num_threads=1,
                minloglevel=2,
            )
        return cls(list(counts), model.getvalue(), casing, first_id)

    @functools.cached_property
    def spelling(self) -> dict[str, list[int]]:
        """The ids of each known word."""
        pieces = self._processor.encode(self.words)
        return {
            word: [self.first_id - 1 + piece for piece in own]
            for word, own in zip(self.words, pieces, strict=True)
        }

    def encode(self, tokens: Iterable[str], first_slot: int = 0) -> tuple[list[int], list[str]]:
        """The ids, and the tokens to carry over, which take the slots in turn."""
        ids: list[int] = []
        carried: list[str] = []
        for token in tokens:
            if known := self.spelling.get(token.lower()):
                ids += known
            else:
                ids.append(FIRST_SLOT + (first_slot + len(carried)) % SLOTS)
                carried.append(token)
        return ids, carried

    def decode(self, ids: Iterable[int]) -> list[str | int]:
        """Lower-case tokens, and the ids of slots where they stand."""
        tokens: list[str | int] = []
        for each in ids:
            if FIRST_SLOT <= each < FIRST_SLOT + SLOTS:
                tokens.append(each)
            elif each in self.ids:
                piece = self.pieces[each - self.first_id]
                if tokens and isinstance(tokens[-1], str) and not piece.startswith(WORD_START):
                    tokens[-1] += piece
                else:
                    tokens.append(piece.removeprefix(WORD_START))
        return [token for token in tokens if token != ""]

    def save(self, folder: Path, language: str) -> None:
        (folder / f"pieces.{language}.model").write_bytes(self.model)
        casing = dataclasses.asdict(self.casing)
        content = {"first_id": self.first_id, "words": self.words, "casing": casing}
        write_json(folder / f"text.{language}.json", content)

    @classmethod
    def load(cls, folder: Path, language: str) -> "Codec":
        content = read_json(folder / f"text.{language}.json")
        model = (folder / f"pieces.{language}.model").read_bytes()
        return cls(content["words"], model, Casing(**content["casing"]), content["first_id"])
