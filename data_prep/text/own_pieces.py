"""The default vocabulary: each language has lower-case pieces of its own, for its known words."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path

from data_prep.files import read_json, write_json
from data_prep.text.casing import Casing
from data_prep.text.codec import Codec
from data_prep.text.splitters import SentencePieces


class OwnPieces(Codec):
    keeps_case = False

    def __init__(self, words: Sequence[str], model: bytes, casing: Casing, first_id: int) -> None:
        self.model, self._splitter = model, SentencePieces(model)
        pieces = self._splitter.pieces[1:]  # `<unk>` has no id.
        super().__init__(words, casing, pieces, first_id, range(first_id, first_id + len(pieces)))

    @classmethod
    def learn(cls, counts: dict[str, int], size: int, casing: Casing, first_id: int) -> "OwnPieces":
        """Learns up to `size` pieces for the known words in `counts`."""
        return cls(list(counts), SentencePieces.learn(counts, size).model, casing, first_id)

    @functools.cached_property
    def spelling(self) -> dict[str, Sequence[int]]:
        ids = dict(zip(self.pieces, self.ids, strict=True))
        return {word: [ids[piece] for piece in self._splitter.split(word)] for word in self.words}

    def spell(self, token: str) -> Sequence[int]:
        return self.spelling.get(token.lower(), ())

    def save(self, folder: Path, language: str) -> None:
        (folder / f"pieces.{language}.model").write_bytes(self.model)
        casing = dataclasses.asdict(self.casing)
        content = {"first_id": self.first_id, "words": self.words, "casing": casing}
        write_json(folder / f"text.{language}.json", content)

    @classmethod
    def load(cls, folder: Path, language: str) -> "OwnPieces":
        content = read_json(folder / f"text.{language}.json")
        model = (folder / f"pieces.{language}.model").read_bytes()
        return cls(content["words"], model, Casing(**content["casing"]), content["first_id"])
