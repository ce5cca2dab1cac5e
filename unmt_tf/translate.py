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
from unmt_tf.commands.arrivals import arrivals
from unmt_tf.commands.options import define_translation_flags, encoding_from, path_of, target_of
from unmt_tf.commands.shell import run_command, start_tensorflow
from unmt_tf.runs.models import find_translator

_WINDOW = 1000  # lines in memory at a time


def _define(values: flags.FlagValues) -> None:
    define_translation_flags(values)
    flags.DEFINE_string("input", None, "A text file. Default: standard input.", values)
    flags.DEFINE_string("output", None, "Written as UTF-8. Default: standard output.", values)


def _check_files(source: Path | None, target: Path | None) -> None:
    if source:
        require_file(source)
    if target and target.is_dir():
        raise UserError(f"--output {target} is a folder: name a file")
    if target and target.is_file() and target.samefile(source or "/dev/stdin"):
        raise UserError(f"--output {target} is the input, which would be lost: name another file")


def _translate(values: flags.FlagValues) -> None:
    source, target = path_of(values.input), path_of(values.output)
    _check_files(source, target)
    if target and target.exists() and target.samefile("/dev/stdout"):
        target = None  # The shell may have opened it to append.
    lines = read_lines(source, encoding_from(values))
    model = find_translator(values.model)
    target_of(values, model)

    start_tensorflow()
    from unmt_tf.translator import Translator

    translator = Translator.load(model)
    batches = (
        translator.translate(some, values.to, values.beam) for some in arrivals(lines, _WINDOW)
    )
    if target is None:
        for batch in batches:
            sys.stdout.writelines(f"{line}\n" for line in batch)
            sys.stdout.flush()
    elif target.exists() and not target.is_file():  # A device or a pipe cannot be replaced.
        write_lines(target, itertools.chain.from_iterable(batches))
    else:
        with written_aside(target.resolve()) as aside:
            write_lines(aside, itertools.chain.from_iterable(batches))


if __name__ == "__main__":
    run_command(__doc__, _define, _translate)
