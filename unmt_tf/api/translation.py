"""Translates a stream of lines, a document or a whole folder, with a saved model or its export."""

import contextlib
import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from data_prep.common.lines import UTF8, Encoding, decoded_lines, read_bytes
from data_prep.vocabulary.pipeline_files import saved_languages
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage.exports import TEXT, is_export
from unmt_tf.storage.outputs import OutputFile
from unmt_tf.translation.detection import SAMPLE_CHARACTERS
from unmt_tf.translation.documents import MAX_BYTES, Document, warn_if_nothing_to_translate
from unmt_tf.translation.documents.base import LanguagePair
from unmt_tf.translation.documents.file_names import format_of
from unmt_tf.translation.markup.glossary import load_glossary
from unmt_tf.translation.markup.memory import load_memory
from unmt_tf.translation.markup.passage_translation import Extras
from unmt_tf.translation.markup.plain_text import text_passages
from unmt_tf.translation.markup.spans import Passage, has_letters, length_of
from unmt_tf.translation.micro_batching import micro_batches, overlapped
from unmt_tf.translation.translator import Translator, find_model_or_export
from unmt_tf.translation.user_warnings import collected_warnings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TranslatorOptions:
    """The values of the flags of the same names, which `translate` and `serve` share."""

    model: str | os.PathLike[str] | None = None
    beam: int | None = None
    glossary: Path | None = None
    device: str | None = None
    encoding: Encoding = UTF8
    glossary_encoding: Encoding = Encoding(flag="--glossary_encoding")
    is_encoding_given: bool = False  # If so, it goes before the encoding that a document declares.
    memory: Path | None = None
    mark: bool = False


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


class FileTranslator:
    """Translates files in one direction.

    The model is loaded when it is first needed, so a mistake in the glossary, the memory or a
    document is raised without that delay.
    """

    def __init__(self, to: str | None, options: TranslatorOptions) -> None:
        """`to` is the language to translate into, and `options` say how to translate."""
        self._options = options
        self._translator: Translator | None = None
        self._model = find_model_or_export(options.model)
        self._direction, labels = direction_into(to, self._model), languages_of(self._model)
        self.languages = LanguagePair(*(labels[language] for language in self._direction))
        self._glossary = load_glossary(
            options.glossary, labels, self._direction, options.glossary_encoding
        )
        self._memory = load_memory(options.memory, labels, self._direction)

    def load_model(self) -> Translator:
        """Returns the model, which the first call loads."""
        if self._translator is None:
            self._translator = load_for_a_command(self._model, self._options.device)
        return self._translator

    def translate(self, source: Path | None, format: str | None, output: OutputFile) -> None:
        """Translates a file, or standard input if `source` is None, and logs any warnings.

        `format` defaults to what the file's name shows. Plain text is translated as its lines
        arrive, and a document as a whole.
        """
        format = format or format_of(source, self.languages)
        with _warnings_about(source):
            if format == "text":
                output.write_batches(self._translated_lines(source))
            else:
                output.write_bytes(self._translated_document(source, format))

    def _translated_document(self, source: Path | None, format: str) -> bytes:
        options = self._options
        document = Document(
            read_bytes(source, MAX_BYTES),
            format,
            self.languages,
            str(source or "standard input"),
            options.encoding,
            follows_declaration=not options.is_encoding_given,
        )
        return self.load_model().translate_parsed(
            document, self._direction, options.beam, self._glossary, self._memory, options.mark
        )

    def _translated_lines(self, source: Path | None) -> Iterator[list[str]]:
        """Yields the translated lines in batches, and finally checks the language of the first."""
        translator, beam = self.load_model(), self._options.beam
        passages = text_passages(decoded_lines(source, self._options.encoding))
        sample: list[Passage] = []

        def batches() -> Iterator[list[Passage]]:
            for batch in micro_batches(passages, length=length_of):
                if sum(map(length_of, sample)) < SAMPLE_CHARACTERS:
                    sample.extend(filter(has_letters, batch))
                yield batch

        def translate(batch: list[Passage]) -> list[str]:
            extras = Extras(marks=self._options.mark)
            done = translator.translate_passages(
                batch, self._direction, beam, self._glossary, extras, self._memory
            )
            return [translation.text for translation in done]

        yield from overlapped(translate, batches())
        if source:  # An empty pipe is nothing unusual.
            warn_if_nothing_to_translate(sample)
        translator.check_language(sample, self._direction)


@contextlib.contextmanager
def _warnings_about(source: Path | None) -> Iterator[None]:
    """Logs the block's warnings with the file's name, unless the block fails."""
    with collected_warnings() as warnings:
        yield
    for warning in warnings:
        log.warning("%s%s", f"{source}: " if source else "", warning)
