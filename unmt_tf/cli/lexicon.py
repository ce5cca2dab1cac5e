"""Writes a model's lexicon, and scores it against a dictionary by precision at 1.

python -m unmt_tf.lexicon --to en > lexicon.txt           # of the latest run's trained embeddings
python -m unmt_tf.lexicon --to en --initial --dictionary de-en.txt     # of its initial lexicon
"""

import dataclasses
import json
import sys
from pathlib import Path

from absl import flags

from data_prep.common.errors import UserError
from data_prep.common.files import written_atomically
from data_prep.common.lines import write_lines
from data_prep.lexicon.precision import COMMON, Precision, read_dictionary
from unmt_tf.api.lexicons import read_lexicon
from unmt_tf.cli.shared_flags import define_encoding_flags, encoding_from, path_of


def define_flags(values: flags.FlagValues) -> None:
    for name, text in [
        ("model", "A run, a model, or the folder that prepare prints. Default: the latest run."),
        ("to", "The language of the translations."),
        ("dictionary", "A file of `source target` lines. Scores then take the place of the words."),
        ("output", "A file for the lexicon. Default: standard output."),
    ]:
        flags.DEFINE_string(name, None, text, values)
    flags.DEFINE_boolean("initial", False, "Take the lexicon induced before training.", values)
    flags.DEFINE_alias("start", "initial", values)
    flags.DEFINE_boolean("json", False, "Print the scores as a JSON object.", values)
    define_encoding_flags(values)


def run(values: flags.FlagValues) -> None:
    dictionary_file, output = path_of(values.dictionary), path_of(values.output)
    if values.json and not dictionary_file:
        raise UserError("--json prints scores: give --dictionary")
    if output and output.exists():
        _check_replaceable(output, dictionary_file)
    dictionary = read_dictionary(dictionary_file, encoding_from(values)) if dictionary_file else []
    lexicon = read_lexicon(path_of(values.model), values.to, values.initial)
    lines = [f"{word}\t{translation}" for word, translation in lexicon.words.items()]
    if output:
        with written_atomically(output.resolve()) as aside:
            write_lines(aside, lines)
    elif not dictionary:
        sys.stdout.writelines(f"{line}\n" for line in lines)
    if dictionary:
        score = lexicon.precision(dictionary)
        print(json.dumps(dataclasses.asdict(score)) if values.json else _describe(score))


def _check_replaceable(output: Path, dictionary_file: Path | None) -> None:
    if not output.is_file() or (dictionary_file and output.samefile(dictionary_file)):
        raise UserError(f"--output {output} is the dictionary, or no plain file: name another")


def _describe(score: Precision) -> str:
    return (
        f"Precision at 1: {score.precision_at_1:.1%} of {score.words:,} words; "
        f"{score.common_precision_at_1:.1%} of the commonest {min(COMMON, score.words):,}"
    )
