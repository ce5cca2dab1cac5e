"""Reads word vectors in the text format of fastText and word2vec.

Each line holds a word and its numbers. The first line may instead give their count and width.
"""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import regex

from data_prep.common import normalization
from data_prep.common.errors import UserError
from data_prep.common.id_arrays import Floats
from data_prep.common.lines import Encoding, raw_lines
from data_prep.lexicon.similarity import normalise, unit
from data_prep.tokenization import tokens

_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_HEADER = regex.compile(r"\ufeff?\d+ ([1-9][0-9]{0,5})\s*")
_NUMBER = regex.compile(r"[-+]?(\d++\.?\d*+|\.\d++)([eE][-+]?\d++)?")
_MAX_WIDTH = 10_000  # `at_width` takes memory that grows with the square of the width.
_MAX_VALUE = 1e15  # The sum of a vector's squares must fit a float32.


def _read_rows(path: Path, encoding: Encoding) -> Iterator[tuple[int, str, list[str]]]:
    """Yields the line number, the word and the vector's unparsed fields for each line of a file.

    The vector is the last fields of the line, so a word may contain spaces. The width comes from
    the header, or else from the first line.
    """
    with path.open("rb") as file:
        if file.read(4) == _FASTTEXT_MAGIC:
            raise UserError(f"{path} is a binary fastText model: give its .vec text file instead")
    width = 0
    for number, line in enumerate(raw_lines(path, encoding), 1):
        line = line.rstrip("\r\n ")
        if number == 1 and (header := _HEADER.fullmatch(line)):
            width = int(header[1])
        elif line:
            width = width or _count_numbers(line)
            if not 0 < width <= _MAX_WIDTH:
                raise UserError(
                    f"{path}, line {number} is not a word vector: each line must have a word and "
                    f"up to {_MAX_WIDTH:,} numbers, with spaces between them"
                )
            word, *fields = line.rsplit(" ", width)
            if len(fields) < width:
                raise UserError(f"{path}, line {number} has {len(fields)} numbers, not {width}")
            yield number, word, fields


def _count_numbers(line: str) -> int:
    """Returns how many numbers a line ends with. Its first field is always the word."""
    fields = reversed(line.split(" ")[1:])
    return len(list(itertools.takewhile(_NUMBER.fullmatch, fields)))


def _vector(fields: list[str]) -> Floats:
    """Parses a vector. Raises ValueError if a field is not a finite number of a usable size."""
    values = np.array(fields, np.float64)
    if not (abs(values) < _MAX_VALUE).all():
        raise ValueError
    return values.astype(np.float32)


def read_vectors(path: Path, encoding: Encoding, forms: Sequence[str]) -> Floats:
    """Returns the [forms, width] vectors that a file has for the lower-case `forms`.

    Each form gets the first vector that matches it in any casing, or zeros if there is none.
    """
    wanted = {form.strip(tokens.GLUE) for form in forms}
    found: dict[str, Floats] = {}
    for number, word, fields in _read_rows(path, encoding):
        form = normalization.normalise(word).lower()
        if form in wanted and form not in found:
            try:
                found[form] = _vector(fields)
            except ValueError:
                raise UserError(
                    f"{path}, line {number} has a value that is not a number or is too large: "
                    "fix or remove that line"
                ) from None
    if not found:
        raise UserError(f"{path} has no word of the text: check that it is in the same language")
    nonzero = [vector for vector in found.values() if vector.any()]
    directions = {unit(vector[None]).round(4).tobytes() for vector in nonzero}
    if len(directions) < 2:
        raise UserError(
            f"{path} has fewer than two different vectors for the text's words: "
            "give trained vectors of the text's language"
        )
    missing = np.zeros_like(next(iter(found.values())))
    return np.array([found.get(form.strip(tokens.GLUE), missing) for form in forms])


def at_width(vectors: Floats, width: int) -> Floats:
    """Returns [words, width] unit vectors, cut to their principal directions or padded.

    A row of zeros, which stands for a missing word, stays zero.
    """
    present = vectors.any(axis=1)
    centred = normalise(vectors[present])
    directions = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :width]
    result = np.zeros((len(vectors), width), np.float32)
    result[present, : directions.shape[1]] = unit(centred @ directions)
    return result


def check(path: Path, encoding: Encoding) -> None:
    """Raises a UserError if the first lines of a file are not word vectors. It reads no further."""
    if not list(itertools.islice(_read_rows(path, encoding), 100)):
        raise UserError(f"{path} holds no vectors: give a .vec text file")
