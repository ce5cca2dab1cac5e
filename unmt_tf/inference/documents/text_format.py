"""Plain text: one line out for each line in."""

from collections.abc import Iterator

from data_prep.text.pieces import text_of
from data_prep.text.plain_text import text_passages
from unmt_tf.inference.documents.base import Slot


def slots(source: str, to: str) -> Iterator[Slot]:
    passages = list(text_passages(source.split("\n")))
    yield Slot(0, len(source), passages, lambda *lines: "\n".join(map(text_of, lines)))
