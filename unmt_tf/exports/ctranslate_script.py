"""Translates with this folder alone, without TensorFlow. See README.md."""

import argparse
import functools
import signal
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from data_prep.common.errors import UserError
from data_prep.common.lines import UTF8, raw_lines
from unmt_tf.storage.exports import DEVICES
from unmt_tf.translation.ctranslate_backend import CTranslateBackend
from unmt_tf.translation.markup.glossary import Terms, load_glossaries
from unmt_tf.translation.markup.passage_translation import translate_passages
from unmt_tf.translation.markup.plain_text import text_passages
from unmt_tf.translation.markup.spans import Passage, length_of
from unmt_tf.translation.micro_batching import full_batches, micro_batches


@functools.cache
def _backend(device: str) -> CTranslateBackend:
    return CTranslateBackend(Path(__file__).parent, device)


def _translator(
    to: str, beam: int | None, terms: Terms | None, device: str
) -> Callable[[list[Passage]], list[str]]:
    backend = _backend(device)
    pipeline = backend.pipeline
    direction = pipeline.direction_into(to)
    if beam is not None and beam < 1:
        raise UserError(f"the beam must be at least 1, not {beam}")
    glossary = load_glossaries(terms, pipeline.languages)[direction.source]
    model = functools.partial(backend.translate, direction=direction, beam=beam)
    return lambda passages: [
        found.text for found in translate_passages(pipeline, passages, direction, model, glossary)
    ]


def translate(
    lines: Iterable[str],
    to: str,
    beam: int | None = None,
    *,
    glossary: Terms | None = None,
    device: str = "cpu",
) -> list[str]:
    """One line out for each line in.

    `glossary` is a file, or maps each term to its translation, or to None to keep it.
    """
    translate_batch = _translator(to, beam, glossary, device)
    batches = full_batches(text_passages(lines), length=length_of)
    return [line for batch in batches for line in translate_batch(batch)]


def main() -> None:
    parser = argparse.ArgumentParser(description="Translates UTF-8 lines from stdin to stdout.")
    parser.add_argument("to", help="the language to translate into")
    parser.add_argument("beam", nargs="?", type=int, help="1 is greedy; default: the model's own")
    parser.add_argument("--glossary", help="`source target` a line, or CSV or TSV")
    parser.add_argument("--device", choices=DEVICES, default="cpu")
    flags = parser.parse_args()
    if hasattr(signal, "SIGPIPE"):  # Ends quietly when a reader such as `head` has had enough.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        translate_batch = _translator(flags.to, flags.beam, flags.glossary, flags.device)
        for batch in micro_batches(text_passages(raw_lines(None, UTF8)), length=length_of):
            sys.stdout.buffer.writelines(f"{line}\n".encode() for line in translate_batch(batch))
            sys.stdout.buffer.flush()
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
