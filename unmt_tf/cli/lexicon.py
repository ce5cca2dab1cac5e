"""Writes a model's lexicon, or scores it against a dictionary by precision at 1.

python -m unmt_tf.lexicon --to en > lexicon.txt           # from the latest run's embeddings
python -m unmt_tf.lexicon --to en --initial --dictionary de-en.txt     # scores the initial lexicon
"""

import dataclasses
import json

from absl import flags

from data_prep.common.errors import UserError
from data_prep.common.lines import require_file
from data_prep.lexicon.precision import COMMON, Precision, read_dictionary
from unmt_tf.api.lexicons import read_lexicon
from unmt_tf.api.translation import folder_of_model
from unmt_tf.cli.output_flags import define_output_flags
from unmt_tf.cli.shared_flags import define_encoding_flags, encoding_from, path_of
from unmt_tf.storage.outputs import OutputFile


def define_flags(values: flags.FlagValues) -> None:
    """Defines the flags of `lexicon`."""
    text = (
        "A run, a model folder, a CTranslate2 export, or the folder that prepare prints. "
        "Default: the latest run."
    )
    flags.DEFINE_string("model", None, text, values)
    flags.DEFINE_string("to", None, "The language of the translations.", values)
    text = "Correct word pairs, as text, CSV or TSV. The score is then printed, not the lexicon."
    flags.DEFINE_string("dictionary", None, text, values)
    define_output_flags(values, "The file to write the lexicon to. Default: standard output.")
    text = "Use the lexicon that was induced before training, not the trained embeddings."
    flags.DEFINE_boolean("initial", False, text, values)
    flags.DEFINE_boolean("json", False, "Print the score as a JSON object.", values)
    define_encoding_flags(values)


def run(values: flags.FlagValues) -> None:
    """Writes the lexicon, and prints its score if a dictionary is given."""
    model, dictionary_file = path_of(values.model), path_of(values.dictionary)
    if values.json and not dictionary_file:
        raise UserError("--json prints a score, which needs --dictionary")
    inputs = {"the dictionary": dictionary_file, "the model": folder_of_model(model)}
    output = OutputFile(path_of(values.output), inputs, overwrite=values.overwrite)
    if dictionary_file:
        require_file(dictionary_file)
    lexicon = read_lexicon(model, values.to, values.initial)
    if values.output or not dictionary_file:
        lines = [f"{word}\t{translation}" for word, translation in lexicon.words.items()]
        output.write_batches([lines])
    if dictionary_file:
        languages = [lexicon.pipeline.languages[index] for index in lexicon.direction]
        dictionary = read_dictionary(dictionary_file, languages, encoding_from(values))
        score = lexicon.precision(dictionary)
        print(json.dumps(dataclasses.asdict(score)) if values.json else _describe(score))


def _describe(score: Precision) -> str:
    return (
        f"Precision at 1: {score.precision_at_1:.1%} of {score.words:,} words; "
        f"{score.common_precision_at_1:.1%} of the {min(COMMON, score.words):,} most frequent"
    )
