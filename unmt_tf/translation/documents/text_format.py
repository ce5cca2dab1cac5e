"""Plain text, in which each line is translated on its own and gives one line of output."""

from collections.abc import Iterator

from unmt_tf.translation.documents.base import LanguagePair, Slot
from unmt_tf.translation.markup.plain_text import text_passages
from unmt_tf.translation.markup.spans import text_of


def find_slots(source: str, languages: LanguagePair) -> Iterator[Slot]:
    """Yields one slot for the whole text, with a passage for each line."""
    passages = list(text_passages(source.split("\n")))
    yield Slot(0, len(source), passages, lambda *lines: "\n".join(map(text_of, lines)))
