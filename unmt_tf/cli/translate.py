"""Translates raw text, one line out for each line in.

echo "Es werde Licht!" | python -m unmt_tf.translate --to en
python -m unmt_tf.translate --model DIR --to de --input FILE --output FILE
"""

import itertools
import sys
from pathlib import Path

from absl import flags

from data_prep.errors import UserError
from data_prep.files import written_aside
from data_prep.text.lines import read_lines, require_file, write_lines
from unmt_tf.api.translation import translate_stream
from unmt_tf.cli.shared_flags import define_translation_flags, encoding_from, path_of


def define_flags(values: flags.FlagValues) -> None:
    define_translation_flags(values)
    flags.DEFINE_string("input", None, "A text file. Default: standard input.", values)
    flags.DEFINE_string("output", None, "Written as UTF-8. Default: standard output.", values)


def run(values: flags.FlagValues) -> None:
    source, output = path_of(values.input), path_of(values.output)
    _check_files(source, output)
    if output and output.exists() and output.samefile("/dev/stdout"):
        output = None  # The shell may have opened it to append.
    lines = read_lines(source, encoding_from(values))
    batches = translate_stream(values.model, lines, values.to, values.beam)
    if output is None:
        for batch in batches:
            sys.stdout.writelines(f"{line}\n" for line in batch)
            sys.stdout.flush()
    elif output.exists() and not output.is_file():  # A device or a pipe cannot be replaced.
        write_lines(output, itertools.chain.from_iterable(batches))
    else:
        with written_aside(output.resolve()) as aside:
            write_lines(aside, itertools.chain.from_iterable(batches))


def _check_files(source: Path | None, output: Path | None) -> None:
    if source:
        require_file(source)
    if output and output.is_dir():
        raise UserError(f"--output {output} is a folder: name a file")
    if output and output.is_file() and output.samefile(source or "/dev/stdin"):
        raise UserError(f"--output {output} is the input, which would be lost: name another file")
