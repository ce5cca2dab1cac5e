"""Translates plain text, with one output line for each input line, or a document.

echo "Es werde Licht!" | python -m unmt_tf.translate --to en
python -m unmt_tf.translate --model DIR --to de --input FILE --output FILE
python -m unmt_tf.translate --to en --input page.html --glossary terms.csv

To complete a PO file that already has translations, give that file as --input. They are kept.
"""

from pathlib import Path

from absl import flags

from data_prep.common.lines import require_file
from unmt_tf.api.translation import folder_of_model, translate_file
from unmt_tf.cli.output_flags import define_output_flags
from unmt_tf.cli.shared_flags import define_translation_flags, path_of
from unmt_tf.cli.translator_flags import define_translator_flags, translator_options
from unmt_tf.storage.outputs import OutputFile
from unmt_tf.translation.documents import FORMATS, format_of


def define_flags(values: flags.FlagValues) -> None:
    """Defines the flags of `translate`."""
    define_translation_flags(values)
    flags.DEFINE_string("input", None, "The file to translate. Default: standard input.", values)
    define_output_flags(values, "The file to write, as UTF-8. Default: standard output.")
    text = "The input's format. Default: by its file name, or else text."
    flags.DEFINE_enum("format", None, FORMATS, text, values)
    define_translator_flags(values)


def run(values: flags.FlagValues) -> None:
    """Translates the input and writes the translation."""
    source, options = path_of(values.input), translator_options(values)
    if source:
        require_file(source)
    inputs = {
        "the input": source or Path("/dev/stdin"),
        "the glossary": options.glossary,
        "the model": folder_of_model(options.model),
    }
    output = OutputFile(path_of(values.output), inputs, overwrite=values.overwrite)
    format = values.format or format_of(source)
    output.write_batches(translate_file(source, format, values.to, options))
