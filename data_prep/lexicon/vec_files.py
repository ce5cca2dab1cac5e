"""Word vectors in the text format of fastText and word2vec: a word and its numbers on each line."""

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
_MAX_WIDTH = 10_000  # Reducing it takes memory that grows with its square.
_MAX_VALUE = 1e15  # The squares of a vector must sum to a float32.


def rows(path: Path, encoding: Encoding) -> Iterator[tuple[int, str, list[str]]]:
    """Each line's number, word and fields. The last fields are the vector, whatever the word."""
    with path.open("rb") as file:
        if file.read(4) == _FASTTEXT_MAGIC:
            raise UserError(f"{path} is a binary fastText model: give its .vec file of text")
    width = 0
    for number, line in enumerate(raw_lines(path, encoding), 1):
        line = line.rstrip("\r\n ")
        if number == 1 and (header := _HEADER.fullmatch(line)):
            width = int(header[1])
        elif line:
            width = width or _count_numbers(line)
            if not 0 < width <= _MAX_WIDTH:
                raise UserError(
                    f"{path}, line {number} is not a word and up to {_MAX_WIDTH:,} numbers, "
                    "with spaces between them"
                )
            word, *fields = line.rsplit(" ", width)
            if len(fields) < width:
                raise UserError(f"{path}, line {number} has {len(fields)} numbers, not {width}")
            yield number, word, fields


def _count_numbers(line: str) -> int:
    """At its end."""
    fields = reversed(line.split(" ")[1:])
    return len(list(itertools.takewhile(_NUMBER.fullmatch, fields)))


def _vector(fields: list[str]) -> Floats:
    values = np.array(fields, np.float64)
    if not (abs(values) < _MAX_VALUE).all():
        raise ValueError
    return values.astype(np.float32)


def read_vectors(path: Path, encoding: Encoding, forms: Sequence[str]) -> Floats:
    """A row for each lower-case form: its first vector in any casing, or else zeros."""
    wanted = {form.strip(tokens.GLUE) for form in forms}
    found: dict[str, Floats] = {}
    for number, word, fields in rows(path, encoding):
        if (form := normalization.normalise(word).lower()) in wanted and form not in found:
            try:
                found[form] = _vector(fields)
            except ValueError:
                raise UserError(f"{path}, line {number} is not a word and its numbers") from None
    if not found:
        raise UserError(f"{path} has no word of the text: check its language")
    if (
        len({unit(vector[None]).round(4).tobytes() for vector in found.values() if vector.any()})
        < 2
    ):
        raise UserError(f"{path} has under two different vectors for the text's words: check it")
    missing = np.zeros_like(next(iter(found.values())))
    return np.array([found.get(form.strip(tokens.GLUE), missing) for form in forms])


def at_width(vectors: Floats, width: int) -> Floats:
    """Unit vectors along the `width` main directions, or padded to it. Zero rows stay zero."""
    present = vectors.any(axis=1)
    centred = normalise(vectors[present])
    directions = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :width]
    result = np.zeros((len(vectors), width), np.float32)
    result[present, : directions.shape[1]] = unit(centred @ directions)
    return result


def check(path: Path, encoding: Encoding) -> None:
    """Refuses, from its first lines, a file that holds no vectors."""
    if not list(itertools.islice(rows(path, encoding), 100)):
        raise UserError(f"{path} holds no vectors")
