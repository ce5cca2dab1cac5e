"""Writes a model's lexicon, and scores it against a dictionary by precision at 1.

python -m unmt_tf.lexicon --to en > lexicon.txt           # of the latest run's trained embeddings
python -m unmt_tf.lexicon --to en --start --dictionary de-en.txt       # of its start
"""

import dataclasses
import json
import sys

from absl import flags

from data_prep.errors import UserError
from data_prep.files import written_aside
from data_prep.lexicon.precision import COMMON, Precision, precision_at_1, read_dictionary
from data_prep.text.lines import write_lines
from data_prep.text.pipeline import TextPipeline
from data_prep.text.tokens import GLUE
from unmt_tf.commands.options import define_encoding_flags, encoding_from, path_of, target_of
from unmt_tf.commands.shell import run_command, start_tensorflow
from unmt_tf.runs.models import CARD, find_model


def _define(values: flags.FlagValues) -> None:
    for name, text in [
        ("model", "A run, a model, or the folder that prepare prints. Default: the latest run."),
        ("to", "The language of the translations."),
        ("dictionary", "A file of `source target` lines. Scores then take the place of the words."),
        ("output", "A file for the lexicon. Default: standard output."),
    ]:
        flags.DEFINE_string(name, None, text, values)
    flags.DEFINE_boolean("start", False, "Take the lexicon that training started from.", values)
    flags.DEFINE_boolean("json", False, "Print the scores as a JSON object.", values)
    define_encoding_flags(values)


def plain(lexicon: dict[str, str]) -> dict[str, str]:
    """Without the marks of what touched its neighbour. The commonest form of a word decides."""
    words: dict[str, str] = {}
    for word, best in lexicon.items():
        words.setdefault(word.strip(GLUE), best.strip(GLUE))
    return words


def precision(
    lexicon: dict[str, str], dictionary: list[tuple[str, str]], pipeline: TextPipeline, to: int
) -> Precision:
    candidates = {word.strip(GLUE) for word in pipeline.codecs[to].words}
    tokenizers = pipeline.tokenizers[1 - to], pipeline.tokenizers[to]
    return precision_at_1(lexicon, dictionary, candidates, tokenizers)


def _lexicon(values: flags.FlagValues) -> None:
    folder, source, output = map(path_of, (values.model, values.dictionary, values.output))
    if values.json and not source:
        raise UserError("--json prints scores: give --dictionary")
    if output and output.exists() and (not output.is_file() or source and output.samefile(source)):
        raise UserError(f"--output {output} is the dictionary, or no plain file: name another")
    dictionary = source and read_dictionary(source, encoding_from(values))
    is_prepared = folder is not None and (folder / "embeddings.npy").is_file()
    folder = folder if folder and is_prepared else find_model(folder)
    pipeline, to = TextPipeline.load(folder), target_of(values, folder)
    if values.start or not (folder / CARD).exists():
        translate = pipeline.glossaries[1 - to].translate
        lexicon = {word: translate(word) for word in pipeline.codecs[1 - to].words}
    else:
        start_tensorflow()
        from unmt_tf.models.folder import load_model
        from unmt_tf.models.lexicon import learned_lexicon

        lexicon = learned_lexicon(load_model(folder)[0], pipeline, to)
    lexicon = plain(lexicon)
    lines = [f"{word}\t{best}" for word, best in lexicon.items()]
    if output:
        with written_aside(output.resolve()) as aside:
            write_lines(aside, lines)
    elif not dictionary:
        sys.stdout.writelines(f"{line}\n" for line in lines)
    if dictionary:
        score = precision(lexicon, dictionary, pipeline, to)
        text = (
            f"Precision at 1: {score.precision_at_1:.1%} of {score.words:,} words; "
            f"{score.common_precision_at_1:.1%} of the commonest {min(COMMON, score.words):,}"
        )
        print(json.dumps(dataclasses.asdict(score)) if values.json else text)


if __name__ == "__main__":
    run_command(__doc__, _define, _lexicon)
