"""Translates raw text, one line out for each line in, or a document.

echo "Es werde Licht!" | python -m unmt_tf.translate --to en
python -m unmt_tf.translate --model DIR --to de --input FILE --output FILE
python -m unmt_tf.translate --to en --input page.html --glossary terms.csv
"""

import itertools
import sys
from pathlib import Path

from absl import flags

from data_prep.common.errors import UserError
from data_prep.common.files import written_atomically
from data_prep.common.lines import require_file, write_lines
from unmt_tf.api.translation import translate_file
from unmt_tf.cli.shared_flags import define_translation_flags, path_of
from unmt_tf.cli.translator_flags import define_translator_flags, translator_options
from unmt_tf.translation.documents import FORMATS, format_of


def define_flags(values: flags.FlagValues) -> None:
    define_translation_flags(values)
    flags.DEFINE_string("input", None, "A text file. Default: standard input.", values)
    flags.DEFINE_string("output", None, "Written as UTF-8. Default: standard output.", values)
    text = f"{', '.join(FORMATS)}. Default: by the name of --input, or else text."
    flags.DEFINE_enum("format", None, FORMATS, text, values)
    define_translator_flags(values)


def run(values: flags.FlagValues) -> None:
    source, output = path_of(values.input), path_of(values.output)
    _check_files(source, output, path_of(values.glossary))
    if output and output.exists() and output.samefile("/dev/stdout"):
        output = None  # The shell may have opened it to append.
    format = values.format or format_of(source)
    batches = translate_file(source, format, values.to, translator_options(values))
    if output is None:
        for batch in batches:
            sys.stdout.writelines(f"{line}\n" for line in batch)
            sys.stdout.flush()
    elif output.exists() and not output.is_file():  # A device or a pipe cannot be replaced.
        write_lines(output, itertools.chain.from_iterable(batches))
    else:
        with written_atomically(output.resolve()) as aside:
            write_lines(aside, itertools.chain.from_iterable(batches))


def _check_files(source: Path | None, output: Path | None, glossary: Path | None) -> None:
    if source:
        require_file(source)
    if output and output.is_dir():
        raise UserError(f"--output {output} is a folder: name a file")
    if output and output.is_file() and output.samefile(source or "/dev/stdin"):
        raise UserError(f"--output {output} is the input, which would be lost: name another file")
    if output and output.is_file() and glossary and glossary.exists() and output.samefile(glossary):
        raise UserError(
            f"--output {output} is the glossary, which would be lost: name another file"
        )
