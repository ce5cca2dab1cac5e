"""Translates a large file into a parallel corpus, with scores.

After an interruption, the same command resumes.

python -m unmt_tf.synthesize --to en --input FILE --output DIR --min_round_trip 50
"""

from absl import flags

from data_prep.common.errors import UserError
from unmt_tf.api.synthesis import SynthesisOptions, synthesize
from unmt_tf.cli.shared_flags import define_translation_flags, path_of


def define_flags(values: flags.FlagValues) -> None:
    """Defines the flags of `synthesize`."""
    define_translation_flags(values)
    flags.DEFINE_string("input", None, "The text file to translate.", values)
    flags.DEFINE_string("output", None, "A new or empty folder for the corpus and scores.", values)
    text = "Leave out pairs whose mean log-probability per token is below this, such as -0.8."
    flags.DEFINE_float("min_likelihood", None, text, None, 0, values)
    text = (
        "Leave out pairs that, translated back, match their source with a chrF below this (0-100)."
    )
    flags.DEFINE_float("min_round_trip", 0, text, 0, 100, values)


def run(values: flags.FlagValues) -> None:
    """Writes the corpus and prints its size."""
    source, output = path_of(values.input), path_of(values.output)
    if not (source and output):
        raise UserError("synthesize needs --input FILE and --output DIR")
    options = SynthesisOptions(
        to=values.to,
        beam=values.beam,
        min_likelihood=values.min_likelihood,
        min_round_trip=values.min_round_trip,
        encoding=values.encoding,
        encoding_errors=values.encoding_errors,
    )
    written = synthesize(values.model, source, output, options)
    print(f"{output}: {written.pairs:,} pairs from {written.lines:,} lines")
