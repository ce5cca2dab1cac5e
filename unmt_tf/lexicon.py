"""Writes a model's lexicon, and scores it against a dictionary by precision at 1.

python -m unmt_tf.lexicon --to en > lexicon.txt           # of the latest run's trained embeddings
python -m unmt_tf.lexicon --to en --start --dictionary de-en.txt       # of its start
"""

import dataclasses
import json
import sys
from pathlib import Path

import numpy as np
from absl import flags

from data_prep.errors import UserError
from data_prep.files import written_aside
from data_prep.lexicon.precision import COMMON, precision_at_1, read_dictionary
from data_prep.lexicon.similarity import nearest_by_csls
from data_prep.store import Floats
from data_prep.text.codec import Codec
from data_prep.text.lines import Encoding, write_lines
from data_prep.text.pipeline import TextPipeline
from data_prep.text.tokens import GLUE
from unmt_tf.commands.options import define_encoding_flags, path_of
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


def _word_vectors(codec: Codec, table: Floats) -> tuple[list[str], Floats]:
    """A word of several pieces has their mean."""
    spelled = {word: list(ids) for word, ids in codec.spelling.items() if ids}
    return list(spelled), np.array([table[ids].mean(axis=0) for ids in spelled.values()])


def _from_embeddings(folder: Path, to: int) -> dict[str, str]:
    """Each word's nearest by CSLS, from the encoder's table to the decoder's."""
    start_tensorflow()
    from unmt_tf.models.folder import load_model

    model, pipeline, _ = load_model(folder)
    sources, x = _word_vectors(pipeline.codecs[1 - to], model.embeddings.encoder_vectors().numpy())
    targets, z = _word_vectors(pipeline.codecs[to], model.embeddings.decoder_vectors().numpy())
    return dict(zip(sources, (targets[best] for best in nearest_by_csls(x, z)[0]), strict=True))


def _plain(lexicon: dict[str, str]) -> dict[str, str]:
    """Without the marks of what touched its neighbour. The commonest form of a word decides."""
    plain: dict[str, str] = {}
    for word, best in lexicon.items():
        plain.setdefault(word.strip(GLUE), best.strip(GLUE))
    return plain


def _lexicon(values: flags.FlagValues) -> None:
    folder, source, output = map(path_of, (values.model, values.dictionary, values.output))
    if values.json and not source:
        raise UserError("--json prints scores: give --dictionary")
    if output and output.exists() and (not output.is_file() or source and output.samefile(source)):
        raise UserError(f"--output {output} is the dictionary, or no plain file: name another")
    dictionary = source and read_dictionary(
        source, Encoding(values.encoding, values.encoding_errors)
    )
    is_prepared = folder is not None and (folder / "embeddings.npy").is_file()
    folder = folder if folder and is_prepared else find_model(folder)
    pipeline = TextPipeline.load(folder)
    if values.to not in pipeline.languages:
        raise UserError(f"{folder} needs --to {' or --to '.join(pipeline.languages)}")
    to = pipeline.languages.index(values.to)
    if values.start or not (folder / CARD).exists():
        lexicon = {
            w: pipeline.glossaries[1 - to].translate(w) for w in pipeline.codecs[1 - to].words
        }
    else:
        lexicon = _from_embeddings(folder, to)
    lexicon = _plain(lexicon)
    lines = [f"{word}\t{best}" for word, best in lexicon.items()]
    if output:
        with written_aside(output.resolve()) as aside:
            write_lines(aside, lines)
    elif not dictionary:
        sys.stdout.writelines(f"{line}\n" for line in lines)
    if dictionary:
        candidates = {word.strip(GLUE) for word in pipeline.codecs[to].words}
        tokenizers = pipeline.tokenizers[1 - to], pipeline.tokenizers[to]
        score = precision_at_1(lexicon, dictionary, candidates, tokenizers)
        text = (
            f"Precision at 1: {score.precision_at_1:.1%} of {score.words:,} words; "
            f"{score.common_precision_at_1:.1%} of the commonest {min(COMMON, score.words):,}"
        )
        print(json.dumps(dataclasses.asdict(score)) if values.json else text)


if __name__ == "__main__":
    run_command(__doc__, _define, _lexicon)
