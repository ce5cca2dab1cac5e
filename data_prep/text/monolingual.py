"""The default vocabulary: each language has lower-case subwords of its own, for its known words."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path

from data_prep.files import read_json, write_json
from data_prep.text.casing import Casing
from data_prep.text.codec import Codec
from data_prep.text.subwords import SentencePieces


class MonolingualCodec(Codec):
    keeps_case = False

    def __init__(self, words: Sequence[str], model: bytes, casing: Casing, first_id: int) -> None:
        """`model` is SentencePiece's."""
        self.model = model
        self._splitter = SentencePieces(model)
        subwords = self._splitter.subwords[1:]  # `<unk>` has no id.
        ids = range(first_id, first_id + len(subwords))
        super().__init__(words, casing, subwords, first_id, ids)

    @classmethod
    def learn(
        cls, word_counts: dict[str, int], size: int, casing: Casing, first_id: int
    ) -> "MonolingualCodec":
        """Learns up to `size` subwords for the known words in `word_counts`."""
        model = SentencePieces.learn(word_counts, size).model
        return cls(list(word_counts), model, casing, first_id)

    @functools.cached_property
    def word_ids(self) -> dict[str, Sequence[int]]:
        id_of = dict(zip(self.subwords, self.ids, strict=True))
        split = self._splitter.split
        return {word: [id_of[subword] for subword in split(word)] for word in self.words}

    def encode_token(self, token: str) -> Sequence[int]:
        return self.word_ids.get(token.lower(), ())

    def save(self, folder: Path, language: str) -> None:
        (folder / f"pieces.{language}.model").write_bytes(self.model)
        casing = dataclasses.asdict(self.casing)
        content = {"first_id": self.first_id, "words": self.words, "casing": casing}
        write_json(folder / f"text.{language}.json", content)

    @classmethod
    def load(cls, folder: Path, language: str) -> "MonolingualCodec":
        content = read_json(folder / f"text.{language}.json")
        model = SentencePieces.read(folder / f"pieces.{language}.model").model
        return cls(content["words"], model, Casing(**content["casing"]), content["first_id"])
