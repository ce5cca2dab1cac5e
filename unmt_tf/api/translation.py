"""Translates a stream of lines, or a document, with a saved model or its export."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from data_prep.common.lines import UTF8, Encoding, raw_lines
from data_prep.vocabulary.pipeline import saved_languages
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage.exports import TEXT, is_export
from unmt_tf.translation.documents import MAX_CHARACTERS, Document
from unmt_tf.translation.markup.glossary import load_glossary
from unmt_tf.translation.markup.passage_translation import Translation
from unmt_tf.translation.markup.plain_text import text_passages
from unmt_tf.translation.markup.spans import Passage, length_of
from unmt_tf.translation.micro_batching import micro_batches
from unmt_tf.translation.translator import Translator, find_model_or_export


@dataclass(frozen=True)
class TranslatorOptions:
    """The values of the flags of the same names, which `translate` and `serve` share."""

    model: str | os.PathLike[str] | None = None
    beam: int | None = None
    glossary: Path | None = None
    device: str | None = None
    encoding: Encoding = UTF8
    glossary_encoding: Encoding = Encoding(flag="--glossary_encoding")


def folder_of_model(flag: str | os.PathLike[str] | None) -> Path | None:
    """Returns the folder that `--model` names, or else the latest run, or None without either."""
    if flag:
        return Path(flag).expanduser()
    from unmt_tf.storage.runs import latest_run  # An export starts sooner without this import.

    try:
        return latest_run()
    except UserError:
        return None


def languages_of(model: Path) -> list[str]:
    """Returns the two language labels of a model folder, an export or prepared data."""
    return saved_languages(model / TEXT if is_export(model) else model)


def direction_into(to: str | None, model: Path) -> Direction:
    """Returns the direction whose target is `to`, which must be one of the model's languages."""
    languages = languages_of(model)
    if to not in languages:
        raise UserError(f"{model} needs --to {' or --to '.join(languages)}")
    return Direction.into(languages.index(to))


def load_for_a_command(model: Path, device: str | None) -> Translator:
    """Loads a translator, and starts TensorFlow with the commands' settings if it needs that."""
    if not (is_export(model) or device):
        start_tensorflow()
    return Translator.load(model, device=device)


def translate_file(
    source: Path | None, format: str, to: str | None, options: TranslatorOptions
) -> Iterator[list[str]]:
    """Returns the lines of the translation, in batches.

    Plain text is translated lazily, as its lines arrive. A document is translated at once, as one
    batch. Mistakes in the glossary or in a document are raised before the model is loaded.

    Args:
        source: The file to translate, or None for standard input.
        format: "text", or one of the document formats.
        to: The language to translate into.
        options: The model and how to use it.
    """
    model = find_model_or_export(options.model)
    direction, languages = direction_into(to, model), languages_of(model)
    glossary = load_glossary(options.glossary, languages, direction, options.glossary_encoding)
    lines = raw_lines(source, options.encoding)
    document = None
    if format != "text":
        name = str(source or "standard input")
        document = Document(_read_document(lines), format, languages[direction.target], name)
    translator = load_for_a_command(model, options.device)

    def translate(passages: list[Passage]) -> list[Translation]:
        return translator.translate_passages(passages, direction, options.beam, glossary)

    if document is None:
        batches = micro_batches(text_passages(lines), length=length_of)
        return ([found.text for found in translate(batch)] for batch in batches)
    written = document.written_with([found.spans for found in translate(document.passages)])
    return iter([written.removesuffix("\n").split("\n") if written else []])


def _read_document(lines: Iterator[str]) -> str:
    """Joins the lines, but stops reading once the text is too long to be accepted as a document."""
    kept, length = [], 0
    for line in lines:
        kept.append(line)
        length += len(line)
        if length > MAX_CHARACTERS:
            break
    return "".join(kept)
