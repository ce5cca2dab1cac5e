"""Stores sentences of ids on disk, and reads them through a memory map.

`NAME.ids` holds the ids of all sentences end to end. `NAME.offsets` holds the position at which
each sentence starts, followed by the total number of ids.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer]
Floats = NDArray[np.floating]
Bools = NDArray[np.bool_]
Block = tuple[Ints, Ints]  # the ids of some sentences end to end, and the length of each

_ID_TYPE, _OFFSET_TYPE = "<i4", "<i8"
# This many sentences are in memory at a time. More would be slightly faster.
_BLOCK_SENTENCES = 50_000


class Sentences:
    """A read-only sequence of sentences, each an array of ids."""

    def __init__(self, path: Path) -> None:
        """Opens the two files whose names are `path` plus ".ids" and ".offsets"."""
        self.ids = np.memmap(f"{path}.ids", _ID_TYPE, "r")
        self.offsets = np.memmap(f"{path}.offsets", _OFFSET_TYPE, "r")

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Ints:
        return self.ids[self.offsets[index] : self.offsets[index + 1]]

    def lengths(self) -> Ints:
        """Returns the number of ids in each sentence."""
        return np.diff(self.offsets)

    def blocks(self) -> Iterator[Block]:
        """Yields all sentences in order, in blocks that fit in memory."""
        for start in range(0, len(self), _BLOCK_SENTENCES):
            offsets = self.offsets[start : start + _BLOCK_SENTENCES + 1]
            yield np.asarray(self.ids[offsets[0] : offsets[-1]]), np.diff(offsets)


def write_blocks(path: Path, blocks: Iterable[Block]) -> None:
    """Writes blocks of sentences into the files that `Sentences(path)` reads."""
    with open(f"{path}.ids", "wb") as id_file, open(f"{path}.offsets", "wb") as offset_file:
        offset_file.write(np.zeros(1, _OFFSET_TYPE).tobytes())
        written = 0
        for ids, lengths in blocks:
            id_file.write(ids.astype(_ID_TYPE).tobytes())
            offset_file.write((written + np.cumsum(lengths)).astype(_OFFSET_TYPE).tobytes())
            written += len(ids)


def write_sentences(path: Path, sentences: Iterable[Sequence[int]]) -> None:
    """Writes a stream of sentences into the files that `Sentences(path)` reads."""
    write_blocks(path, _in_blocks(iter(sentences)))


def remove_sentences(path: Path) -> None:
    """Deletes the files that `Sentences(path)` reads."""
    for suffix in ".ids", ".offsets":
        Path(f"{path}{suffix}").unlink()


def _in_blocks(sentences: Iterator[Sequence[int]]) -> Iterator[Block]:
    while group := list(itertools.islice(sentences, _BLOCK_SENTENCES)):
        ids = np.fromiter(itertools.chain.from_iterable(group), np.int32)
        yield ids, np.array([len(sentence) for sentence in group])
