"""Raw lines to raw lines, around whatever turns a source's ids into a translation's."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from data_prep.text.pipeline import TextPipeline

Ids = list[int]
Encoded = tuple[Ids, list[str]]  # and the tokens to carry over


class Stretch(NamedTuple):
    """A part of a line that went through the model."""

    source: list[str]
    output: list[str]
    source_ids: Ids
    output_ids: Ids


class Translation(NamedTuple):
    text: str
    stretches: list[Stretch]


def translate_lines(
    pipeline: TextPipeline,
    lines: Iterable[str],
    to: int,
    decode: Callable[[list[Ids]], list[Ids]],
    encode: Callable[[list[list[str]]], list[Encoded]] | None = None,
) -> list[Translation]:
    """`decode` is the model, and `encode` stands in for the source language's codec."""
    sources = [pipeline.split(line, 1 - to) for line in lines]
    needed = [each for own in sources for each in own if pipeline.needs_model(each, to)]
    codec = pipeline.codecs[1 - to]
    encoded = encode(needed) if encode and needed else list(map(codec.encode, needed))
    written = zip(encoded, decode([ids for ids, _ in encoded]) if needed else [], strict=True)

    def translation(parts: list[list[str]]) -> Translation:
        outputs, stretches = [], []
        for source in parts:
            if pipeline.needs_model(source, to):
                (ids, carried), output_ids = next(written)
                outputs.append(pipeline.restore(output_ids, ids, carried, to))
                stretches.append(Stretch(source, outputs[-1], ids, output_ids))
            else:
                outputs.append(pipeline.without_model(source, to))
        return Translation(pipeline.join(outputs, parts, to), stretches)

    return list(map(translation, sources))
