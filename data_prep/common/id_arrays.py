"""Sentences of ids on disk, memory-mapped: one flat array and where each sentence ends."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Block = tuple[Ints, Ints]  # the ids of some sentences end to end, and the length of each

_ID, _END = "<i4", "<i8"
_BLOCK = 50_000  # sentences in memory at a time


class Sentences:
    def __init__(self, path: Path) -> None:
        self.ids = np.memmap(f"{path}.ids", _ID, "r")
        self.offsets = np.memmap(f"{path}.offsets", _END, "r")

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Ints:
        return self.ids[self.offsets[index] : self.offsets[index + 1]]

    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    def blocks(self) -> Iterator[Block]:
        for start in range(0, len(self), _BLOCK):
            offsets = self.offsets[start : start + _BLOCK + 1]
            yield np.asarray(self.ids[offsets[0] : offsets[-1]]), np.diff(offsets)


def write_blocks(path: Path, blocks: Iterable[Block]) -> None:
    with open(f"{path}.ids", "wb") as id_file, open(f"{path}.offsets", "wb") as offset_file:
        offset_file.write(np.zeros(1, _END).tobytes())
        written = 0
        for ids, lengths in blocks:
            id_file.write(ids.astype(_ID).tobytes())
            offset_file.write((written + np.cumsum(lengths)).astype(_END).tobytes())
            written += len(ids)


def write_sentences(path: Path, sentences: Iterable[Sequence[int]]) -> None:
    rest = iter(sentences)
    groups = iter(lambda: list(itertools.islice(rest, _BLOCK)), [])
    write_blocks(
        path,
        (
            (np.fromiter(itertools.chain(*group), np.int32), np.array([len(s) for s in group]))
            for group in groups
        ),
    )
