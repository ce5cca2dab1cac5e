"""In place of stages 2 to 5: text in the vocabulary and lexicon of a trained model."""

import functools
import itertools
from pathlib import Path

import numpy as np

from data_prep.stages.cache import Notices
from data_prep.stages.sentences import Tokenized, write_real
from data_prep.store import Sentences, write_sentences
from data_prep.text.lines import stored_lines, write_lines
from data_prep.text.pipeline import TextPipeline
from data_prep.text.symbols import FIRST_PIECE

_MOST_CARRIED = 0.25  # share of the text


def write_inherited(folder: Path, corpus: Path, pipeline: TextPipeline) -> Notices:
    notices, longest = Notices(), pipeline.max_tokens
    pipeline.save(folder)
    np.save(folder / "embeddings.npy", np.zeros((pipeline.codecs[-1].ids.stop, 1), np.float32))
    for index, language in enumerate(pipeline.languages):
        tokens, lines = folder / f"tokens.{language}", stored_lines(corpus / f"train.{language}")
        text = Tokenized(tokens, pipeline.tokenizers[index])
        write_lines(tokens, (" ".join(text.tokenizer.tokenize(line)) for line in lines))
        write_real(folder, text, language, pipeline.codecs[index], longest, notices)
        translate, other = (
            functools.partial(pipeline.look_up, to=1 - index),
            pipeline.codecs[1 - index],
        )
        translations = (map(translate, each) for each in text.kept_sentences(longest))
        encoded = map(other.encode, translations, itertools.count())
        write_sentences(folder / f"start.{language}", (ids for ids, _ in encoded))
        tokens.unlink()
        carried = (Sentences(folder / f"real.{language}").ids < FIRST_PIECE).mean()
        if carried > _MOST_CARRIED:
            notices.caveats.append(
                f"{carried:.0%} of the {language} text is words that the first model cannot learn: "
                "a new run on the old and the new text together would give them a place"
            )
    return notices
