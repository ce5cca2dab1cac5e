"""fastText vectors for each language, rotated into one space."""

from pathlib import Path

import fasttext
import numpy as np

from data_prep.lexicon.similarity import normalise, unit
from data_prep.lexicon.words import Words
from data_prep.store import Floats
from data_prep.text.codec import Codec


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
        verbose=0,
    )
    return normalise(np.array([model.get_word_vector(form) for form in forms]))


def procrustes(source: Floats, target: Floats) -> Floats:
    """The rotation W that brings `source @ W` closest to `target`."""
    u, _, vt = np.linalg.svd(source.T @ target)
    return u @ vt


def piece_vectors(codec: Codec, words: Words, vectors: Floats) -> Floats:
    """Each piece points to the mean of the words that use it; unused pieces stay zero."""
    pieces = np.zeros((len(codec.ids), vectors.shape[1]), np.float32)
    for number, form in enumerate(codec.words):
        pieces[np.subtract(codec.spelling[form], codec.first_id)] += (
            words.counts[number] * vectors[number]
        )
    return unit(pieces)
