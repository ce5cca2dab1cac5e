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
from data_prep.text.lines import Encoding, read_lines, require_file, write_lines
from data_prep.text.pipeline import saved_languages
from unmt_tf.commands.arrivals import arrivals
from unmt_tf.commands.options import define_encoding_flags, define_model_flag, path_of
from unmt_tf.commands.shell import run_command, start_tensorflow
from unmt_tf.config.schema import MOST_BEAMS
from unmt_tf.runs.models import find_translator

_WINDOW = 1000  # lines in memory at a time


def _define(values: flags.FlagValues) -> None:
    define_model_flag(values)
    flags.DEFINE_string("to", None, "The language to translate into.", values)
    flags.DEFINE_string("input", None, "A text file. Default: standard input.", values)
    flags.DEFINE_string("output", None, "Written as UTF-8. Default: standard output.", values)
    text = "Hypotheses kept in search; 1 is greedy. Default: the model's search.beam."
    flags.DEFINE_integer("beam", None, text, 1, MOST_BEAMS, values)
    define_encoding_flags(values)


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
    lines = read_lines(source, Encoding(values.encoding, values.encoding_errors))
    model = find_translator(values.model)
    if values.to not in (languages := saved_languages(model)):
        raise UserError(f"{model} needs --to {languages[0]} or --to {languages[1]}")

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
