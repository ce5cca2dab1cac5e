"""Writes the sentences that a model would learn most from into a sheet, with their drafts."""

import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from data_prep.common.errors import UserError
from data_prep.common.lines import Encoding, raw_lines
from data_prep.common.normalization import normalise
from data_prep.corpora.sheets import write_sheet
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.api.translation import direction_into, load_for_a_command
from unmt_tf.storage.outputs import OutputFile
from unmt_tf.translation.markup.memory_matching import sentence_ends
from unmt_tf.translation.sentence_choice import most_instructive
from unmt_tf.translation.translator import find_model_or_export

MAX_SENTENCES = 1_000_000  # of the input, all of which are held in memory


def write_suggestions(
    model: str | os.PathLike[str] | None,
    to: str | None,
    source: Path,
    count: int,
    output: OutputFile,
    encoding: Encoding,
    delimiter: str = ",",
) -> int:
    """Writes up to `count` sentences of the file `source` to `output`, and returns their number."""
    folder = find_model_or_export(model)
    direction = direction_into(to, folder)
    translator = load_for_a_command(folder, None)
    pipeline = translator.pipeline
    distinct: dict[str, None] = {}
    for line in raw_lines(source, encoding):
        distinct |= dict.fromkeys(_sentences(normalise(line), pipeline, direction.source))
        if len(distinct) > MAX_SENTENCES:
            raise UserError(f"{source} has over {MAX_SENTENCES:,} sentences: give a part of it")
    sentences = list(distinct)
    chosen = [sentences[i] for i in most_instructive(pipeline, direction, sentences, count)]
    if not chosen:
        raise UserError(f"{source} has no sentence of words: give running text")
    from_label, to_label = [pipeline.languages[language] for language in direction]
    drafts = translator.translate(chosen, to_label)
    output.write_bytes(
        write_sheet(from_label, to_label, zip(chosen, drafts, strict=True), delimiter)
    )
    return len(chosen)


def _sentences(line: str, pipeline: TextPipeline, language: int) -> Iterator[str]:
    """Yields the sentences of a normalised line."""
    ends = (offsets[-1] for offsets in sentence_ends(line, pipeline.orthographies[language]))
    for start, end in itertools.pairwise([0, *ends, len(line)]):
        yield line[start:end].strip()
