"""The text side of translation: raw lines to raw lines, around any model that translates ids."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from data_prep.text.direction import Direction
from data_prep.text.pipeline import TextPipeline

Ids = list[int]


class Segment(NamedTuple):
    """A part of a line that went through the model."""

    source: list[str]
    output: list[str]
    source_ids: Ids
    output_ids: Ids


class Translation(NamedTuple):
    text: str
    segments: list[Segment]


def translate_lines(
    pipeline: TextPipeline,
    lines: Iterable[str],
    direction: Direction,
    translate_ids: Callable[[list[Ids]], list[Ids]],
) -> list[Translation]:
    """`translate_ids` is the model. It is called once, with the segments of all the lines."""
    sources_by_line = [pipeline.split(line, direction.source) for line in lines]
    encoded = [
        pipeline.codecs[direction.source].encode(source)
        for sources in sources_by_line
        for source in sources
        if pipeline.needs_model(source, direction)
    ]
    model_outputs = translate_ids([source.ids for source in encoded]) if encoded else []
    from_model = zip(encoded, model_outputs, strict=True)

    translations = []
    for sources in sources_by_line:
        outputs, segments = [], []
        for source in sources:
            if pipeline.needs_model(source, direction):
                encoded_source, output_ids = next(from_model)
                output = pipeline.restore(output_ids, encoded_source, direction)
                segments.append(Segment(source, output, encoded_source.ids, output_ids))
            else:
                output = pipeline.without_model(source, direction)
            outputs.append(output)
        translations.append(Translation(pipeline.join(outputs, sources, direction), segments))
    return translations
