"""fastText vectors for each language, rotated into one space."""

import sys
from collections.abc import Sequence
from pathlib import Path

import fasttext
import numpy as np

from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.similarity import normalise, unit
from data_prep.tokenization.casing import capitalised
from data_prep.vocabulary.pipeline import TextPipeline


def train_vectors(tokens: Path, forms: list[str], width: int, epochs: int) -> Floats:
    """Skip-gram vectors of `forms`, learned from a file of tokenized lines."""
    model = fasttext.train_unsupervised(
        str(tokens),
        model="skipgram",
        dim=width,
        epoch=epochs,
        minCount=2 if len(forms) > 1000 else 1,
        bucket=min(10 * len(forms), 200_000),
        thread=12,  # With fewer than 11, fastText leaves part of its matrix uninitialised.
        verbose=2 if sys.stderr.isatty() else 0,  # its own progress line
    )
    return normalise(np.array([model.get_word_vector(form) for form in forms]))


def procrustes(source: Floats, target: Floats) -> Floats:
    """The rotation W that brings `source @ W` closest to `target`."""
    u, _, vt = np.linalg.svd(source.T @ target)
    return u @ vt


def subword_embeddings(
    pipeline: TextPipeline, counts: Sequence[Ints], vectors: Sequence[Floats]
) -> Floats:
    """[ids, width]: for each id, the unit mean over the text of the words that use it.

    The words' `counts` and `vectors` go by language.
    """
    sums = np.zeros((pipeline.vocabulary_size, vectors[0].shape[1]), np.float32)
    for index, codec in enumerate(pipeline.codecs):
        known_words = zip(codec.words, counts[index], vectors[index], strict=False)
        for word, count, vector in known_words:
            lower, capital = codec.encode_token(word), codec.encode_token(capitalised(word))
            sums[list({*codec.word_ids[word], *lower, *capital})] += count * vector
    return unit(sums)
