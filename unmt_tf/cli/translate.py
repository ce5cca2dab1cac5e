"""Translates plain text, with one output line for each input line, or a document or a folder.

echo "Es werde Licht!" | python -m unmt_tf.translate --to en
python -m unmt_tf.translate --model DIR --to de --input FILE --output FILE
python -m unmt_tf.translate --to en --input page.html --glossary terms.csv --memory memory.tmx
python -m unmt_tf.translate --to en --input site --output site-en

To complete a PO or XLIFF file that already has translations, give it as --input. They are kept.
A PO file whose header names the model's other language is translated from its own translations.
"""

import dataclasses
from pathlib import Path

from absl import flags

from data_prep.common.errors import UserError
from data_prep.common.lines import require_file
from unmt_tf.api.folder_translation import translate_folder
from unmt_tf.api.translation import FileTranslator, folder_of_model
from unmt_tf.cli.output_flags import define_output_flags
from unmt_tf.cli.shared_flags import define_translation_flags, path_of
from unmt_tf.cli.translator_flags import define_translator_flags, translator_options
from unmt_tf.storage.outputs import OutputFile
from unmt_tf.translation.documents import FORMATS
from unmt_tf.translation.markup.memory import corrections_file


def define_flags(values: flags.FlagValues) -> None:
    """Defines the flags of `translate`."""
    define_translation_flags(values)
    text = "The file or folder to translate. Default: standard input."
    flags.DEFINE_string("input", None, text, values)
    define_output_flags(values, "The file or folder to write. Default: standard output.")
    text = "The input's format. Default: by its file name, or else text."
    flags.DEFINE_enum("format", None, FORMATS, text, values)
    flags.DEFINE_boolean("mark", False, "Put doubtful words between ⟦ and ⟧.", values)
    define_translator_flags(values)


def run(values: flags.FlagValues) -> None:
    """Translates the input and writes the translation."""
    source = path_of(values.input)
    options = dataclasses.replace(translator_options(values), mark=values.mark)
    destination = path_of(values.output)
    inputs = {"the glossary": options.glossary, "the model": folder_of_model(options.model)}
    if options.memory:
        inputs["the memory"] = options.memory
        inputs["the memory's sheet of corrections"] = corrections_file(options.memory)
    if source and source.is_dir():
        if destination is None:
            raise UserError(f"{source} is a folder: name another with --output")
        if values.format:
            raise UserError(f"the names of the files in {source} give their formats: omit --format")
        files = FileTranslator(values.to, options)
        translate_folder(files, source, destination, inputs, values.overwrite)
        return
    if source:
        require_file(source)
    inputs = {"the input": source or Path("/dev/stdin"), **inputs}
    output = OutputFile(destination, inputs, overwrite=values.overwrite)
    FileTranslator(values.to, options).translate(source, values.format, output)
