"""Trains word vectors with fastText, and derives the model's subword embeddings from them."""

import sys
from collections.abc import Sequence
from pathlib import Path

import fasttext
import numpy as np

from data_prep.common.id_arrays import Floats, Ints
from data_prep.lexicon.similarity import normalise, unit
from data_prep.tokenization.casing import capitalised
from data_prep.vocabulary.pipeline import TextPipeline

# This does not depend on the number of cores. Each fastText thread fills a tenth of the input
# matrix at the start, so with fewer than 11 threads a part of it stays uninitialised.
_THREADS = 12


def train_vectors(tokens: Path, forms: list[str], width: int, epochs: int) -> Floats:
    """Trains skip-gram vectors on a file of tokenized lines, and returns those of `forms`.

    The result is [forms, width] and normalised. It differs from run to run, because fastText's
    threads update the vectors without locks.
    """
    model = fasttext.train_unsupervised(
        str(tokens),
        model="skipgram",
        dim=width,
        epoch=epochs,
        minCount=2 if len(forms) > 1000 else 1,
        bucket=min(10 * len(forms), 200_000),
        thread=_THREADS,
        verbose=2 if sys.stderr.isatty() else 0,  # Level 2 shows fastText's progress line.
    )
    return normalise(np.array([model.get_word_vector(form) for form in forms]))


def subword_embeddings(
    pipeline: TextPipeline, counts: Sequence[Ints], vectors: Sequence[Floats]
) -> Floats:
    """Returns [vocabulary size, width] unit embeddings for the ids of `pipeline`.

    An id's embedding is the mean vector of the words that contain it, weighted by their counts.
    `counts` and `vectors` have an item for each language, in the order of its codec's words.
    """
    sums = np.zeros((pipeline.vocabulary_size, vectors[0].shape[1]), np.float32)
    for index, codec in enumerate(pipeline.codecs):
        # The counts and vectors go on to rare words, which the codec lacks.
        known_words = zip(codec.words, counts[index], vectors[index], strict=False)
        for word, count, vector in known_words:
            # A cased vocabulary has other ids for the word's usual, lower-case and capital forms.
            lower, capital = codec.encode_token(word), codec.encode_token(capitalised(word))
            used_ids = list({*codec.word_ids[word], *lower, *capital})
            sums[used_ids] += count * vector
    return unit(sums)
