"""Translates a large file into a parallel corpus, with scores. The same command resumes.

python -m unmt_tf.synthesize --to en --input FILE --output DIR --min_round_trip 50
"""

import itertools
import math
from collections.abc import Iterator

from absl import flags
from tqdm import tqdm

from data_prep.errors import UserError
from data_prep.files import sha256
from data_prep.text.lines import read_lines, require_file
from data_prep.text.pipeline import saved_languages
from unmt_tf.commands.arrivals import MOST_CHARACTERS
from unmt_tf.commands.options import define_translation_flags, encoding_from, path_of, target_of
from unmt_tf.commands.shell import run_command, start_tensorflow
from unmt_tf.runs.aligned import AlignedFiles
from unmt_tf.runs.folder import held
from unmt_tf.runs.models import WEIGHTS, find_translator

_WINDOW = 1000  # lines between two saves
_SETTINGS = ("to", "beam", "min_likelihood", "min_round_trip", "encoding", "encoding_errors")


def _define(values: flags.FlagValues) -> None:
    define_translation_flags(values)
    flags.DEFINE_string("input", None, "A text file.", values)
    flags.DEFINE_string("output", None, "A folder for the two texts and their scores.", values)
    text = "Leaves out pairs whose mean log-probability a token is lower, such as -0.8."
    flags.DEFINE_float("min_likelihood", None, text, None, 0, values)
    text = "Leaves out pairs whose round trip has a lower chrF, from 0 to 100."
    flags.DEFINE_float("min_round_trip", 0, text, 0, 100, values)


def _windows(lines: Iterator[str]) -> Iterator[list[str]]:
    window, size = [], 0
    for line in lines:
        window.append(line)
        if (size := size + len(line)) > MOST_CHARACTERS or len(window) == _WINDOW:
            yield window
            window, size = [], 0
    yield window


def _synthesize(values: flags.FlagValues) -> None:
    source, folder = path_of(values.input), path_of(values.output)
    if not (source and folder):
        raise UserError("synthesize needs --input FILE and --output DIR")
    require_file(source)
    if not source.is_file():
        raise UserError(f"{source} can be read only once: save the text to a file first")
    model = find_translator(values.model)
    to, languages = target_of(values, model), saved_languages(model)
    total = sum(1 for _ in read_lines(source, encoding_from(values)))  # A bad line shows at once.
    job = {name: values[name].value for name in _SETTINGS}
    job |= {"model": sha256(model / WEIGHTS), "input": sha256(source)}
    names = [f"corpus.{languages[1 - to]}", f"corpus.{languages[to]}", "scores.tsv"]
    least = -math.inf if values.min_likelihood is None else values.min_likelihood
    with held(folder, "name another folder with --output"):
        files = AlignedFiles(folder, names, job)
        start_tensorflow()
        from unmt_tf.deploy.pairs import PairMaker

        make = PairMaker(model, to, values.beam)
        unread = itertools.islice(read_lines(source, encoding_from(values)), files.read, None)
        with tqdm(initial=files.read, total=total, unit=" lines") as bar:
            for lines in _windows(unread):
                numbered = zip(itertools.count(files.read + 1), lines, make(lines))
                rows = [
                    (line, translation, f"{number}\t{likelihood:.4f}\t{round_trip:.2f}")
                    for number, line, (translation, likelihood, round_trip) in numbered
                    if line and likelihood >= least and round_trip >= values.min_round_trip
                ]
                files.append(rows, len(lines))
                bar.update(len(lines))
    print(f"{folder}: {files.written:,} pairs from {total:,} lines")


if __name__ == "__main__":
    run_command(__doc__, _define, _synthesize)
