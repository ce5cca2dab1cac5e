"""Picks the sentences of your text whose translation would teach the model the most.

It writes them into a sheet, with the model's drafts. Fill in the empty column, and give the sheet
to `train --init` as --parallel.

python -m unmt_tf.suggest --to dsb --input german.txt --sentences 500 --output sheet.csv
"""

from absl import flags

from data_prep.common.errors import UserError
from data_prep.common.lines import require_file
from unmt_tf.api.suggestion import write_suggestions
from unmt_tf.api.translation import folder_of_model
from unmt_tf.cli.output_flags import define_output_flags
from unmt_tf.cli.shared_flags import (
    define_encoding_flags,
    define_model_flag,
    encoding_from,
    path_of,
)
from unmt_tf.storage.outputs import OutputFile

_DELIMITERS = {".csv": ",", ".tsv": "\t"}


def define_flags(values: flags.FlagValues) -> None:
    """Defines the flags of `suggest`."""
    define_model_flag(values)
    flags.DEFINE_string("to", None, "The language to translate into.", values)
    text = "Plain text of the kind that you will translate. The more, the better the choice."
    flags.DEFINE_string("input", None, text, values)
    flags.DEFINE_integer("sentences", 500, "How many to pick. Default: 500.", 1, None, values)
    define_output_flags(values, "The sheet to write, as .csv or .tsv.")
    define_encoding_flags(values)


def run(values: flags.FlagValues) -> None:
    """Writes the sheet and prints its size."""
    source, sheet = path_of(values.input), path_of(values.output)
    if not (source and sheet):
        raise UserError("suggest needs --input FILE and --output SHEET.csv")
    if sheet.suffix.lower() not in _DELIMITERS:
        raise UserError(f"--output {sheet} is not the name of a sheet: end it in .csv or .tsv")
    require_file(source)
    inputs = {"the input": source, "the model": folder_of_model(values.model)}
    output = OutputFile(sheet, inputs, overwrite=values.overwrite)
    delimiter, encoding = _DELIMITERS[sheet.suffix.lower()], encoding_from(values)
    count = write_suggestions(
        values.model, values.to, source, values.sentences, output, encoding, delimiter
    )
    print(f"{sheet}: {count:,} sentences. Write their translations into the column {values.to}.")
