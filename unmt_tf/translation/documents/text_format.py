"""Plain text: one line out for each line in."""

from collections.abc import Iterator

from unmt_tf.translation.documents.base import Slot
from unmt_tf.translation.markup.plain_text import text_passages
from unmt_tf.translation.markup.spans import text_of


def slots(source: str, to: str) -> Iterator[Slot]:
    passages = list(text_passages(source.split("\n")))
    yield Slot(0, len(source), passages, lambda *lines: "\n".join(map(text_of, lines)))
