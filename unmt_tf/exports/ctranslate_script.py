"""Translates with this folder alone, without TensorFlow. See README.md."""

import argparse
import functools
import logging
import signal
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from data_prep.common.errors import UserError
from data_prep.common.garbage import collect_garbage_rarely
from data_prep.common.lines import ONLY_UTF8, raw_lines
from unmt_tf.evaluation.caveats import log_caveats
from unmt_tf.storage.exports import DEVICES, read_caveats
from unmt_tf.translation.ctranslate_backend import CTranslateBackend
from unmt_tf.translation.markup.glossary import Terms, load_glossary
from unmt_tf.translation.markup.memory import Sentences, load_memory
from unmt_tf.translation.markup.memory_matching import translate_with_memory
from unmt_tf.translation.markup.passage_translation import Translation, translate_passages
from unmt_tf.translation.markup.plain_text import text_passages
from unmt_tf.translation.markup.spans import Passage, length_of
from unmt_tf.translation.micro_batching import full_batches, micro_batches, overlapped
from unmt_tf.translation.presets import Presets, read_presets


@functools.cache
def _backend(device: str) -> CTranslateBackend:
    """Loads the model in this script's folder once, and warns of its caveats on stderr."""
    folder = Path(__file__).parent
    backend = CTranslateBackend(folder, device)
    log_caveats(read_caveats(folder))
    return backend


@functools.cache
def _presets() -> Presets:
    """Reads the memory and the glossary in this script's folder once."""
    return read_presets(Path(__file__).parent)


def _translator(
    to: str, beam: int | None, terms: Terms | None, sentences: Sentences | None, device: str
) -> Callable[[list[Passage]], list[str]]:
    """Returns a function that translates one batch of passages into the language `to`."""
    backend = _backend(device)
    pipeline = backend.pipeline
    direction = pipeline.direction_into(to)
    if beam is not None and beam < 1:
        raise UserError(f"the beam must be at least 1, not {beam}")
    glossary = load_glossary(terms, pipeline.languages, direction)
    glossary = glossary.over(_presets().glossaries[direction.source])
    memory = load_memory(sentences, pipeline.languages, direction).over(_presets().memory)

    def by_model(passages: Sequence[Passage]) -> list[Translation]:
        return translate_passages(pipeline, passages, direction, backend, beam, glossary)

    return lambda passages: [
        found.text
        for found in translate_with_memory(pipeline, passages, direction, memory, by_model)
    ]


def translate(
    lines: Iterable[str],
    to: str,
    beam: int | None = None,
    *,
    glossary: Terms | None = None,
    memory: Sentences | None = None,
    device: str = "cpu",
) -> list[str]:
    """Returns the translation of each line.

    Args:
        lines: Sentences or paragraphs, one in each string.
        to: The label of the language to translate into.
        beam: The beam size, where 1 is greedy search. By default it is the model's own.
        glossary: A file of terms, or a mapping from each term to its translation. A term that
            maps to None is left as it is.
        memory: A TMX, XLIFF, CSV or TSV file, or a mapping from each sentence to its translation.
        device: "cpu" or "cuda".
    """
    translate_batch = _translator(to, beam, glossary, memory, device)
    batches = full_batches(text_passages(lines), length=length_of)
    return [line for batch in batches for line in translate_batch(batch)]


def main() -> None:
    """Translates standard input to standard output."""
    parser = argparse.ArgumentParser(description="Translates UTF-8 lines from stdin to stdout.")
    parser.add_argument("to", help="the language to translate into")
    parser.add_argument("beam", nargs="?", type=int, help="the beam size; 1 is greedy search")
    parser.add_argument("--glossary", help="a `source target` pair per line, or CSV or TSV")
    parser.add_argument("--memory", help="translated sentences, as TMX, XLIFF, CSV or TSV")
    parser.add_argument("--device", choices=DEVICES, default="cpu")
    flags = parser.parse_args()
    collect_garbage_rarely()
    logging.basicConfig(format="warning: %(message)s")
    if hasattr(signal, "SIGPIPE"):  # Exit quietly when a reader such as `head` closes the pipe.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        translate_batch = _translator(
            flags.to, flags.beam, flags.glossary, flags.memory, flags.device
        )
        batches = micro_batches(text_passages(raw_lines(None, ONLY_UTF8)), length=length_of)
        for lines in overlapped(translate_batch, batches):
            sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)
            sys.stdout.buffer.flush()
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
