"""Aligns the words of your sentence pairs by Algorithm 1 of Ai and Fang (2021).

It prints one line of links for each pair, in Pharaoh format: 0-0 1-2 links the first source word to
the first target word, and the second to the third. A word that the model does not know has no link.

python -m unmt_tf.align --to en --source pairs.de --target pairs.en > pairs.align
python -m unmt_tf.align --to en --source pairs.de --target pairs.en --scores
"""

from pathlib import Path

from absl import flags

from data_prep.common.errors import UserError
from data_prep.common.lines import aligned, raw_lines
from unmt_tf.api.alignment import align_pairs
from unmt_tf.cli.shared_flags import define_encoding_flags, define_model_flag, encoding_from


def define_flags(values: flags.FlagValues) -> None:
    """Defines the flags of `align`."""
    define_model_flag(values)
    flags.DEFINE_string("source", None, "A file with one sentence per line.", values)
    flags.DEFINE_string("target", None, "A file of their translations, line for line.", values)
    flags.DEFINE_string("to", None, "The language of --target.", values)
    flags.DEFINE_boolean("scores", False, "Also print each link's similarity (double_cos).", values)
    define_encoding_flags(values)


def run(values: flags.FlagValues) -> None:
    """Prints the links of each sentence pair."""
    if not (values.source and values.target):
        raise UserError("align needs the sentence pairs: give --source FILE and --target FILE")
    paths = [Path(name).expanduser() for name in (values.source, values.target)]
    texts = [[line.strip() for line in raw_lines(path, encoding_from(values))] for path in paths]
    sources, targets = aligned(paths, texts)
    for links in align_pairs(sources, targets, values.to, values.model):
        columns = [" ".join(f"{link.source}-{link.target}" for link in links)]
        if values.scores:
            columns.append(" ".join(f"{link.score:.3f}" for link in links))
        print(*columns, sep="\t")
