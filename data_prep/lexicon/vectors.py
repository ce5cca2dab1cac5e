"""fastText vectors for each language, rotated into one space."""

from pathlib import Path

import fasttext
import numpy as np

from data_prep.lexicon.similarity import normalise
from data_prep.lexicon.words import Words
from data_prep.store import Floats
from data_prep.text.casing import capitalised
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
    """For each of the language's ids, the sum over the text of the words that use it."""
    pieces = np.zeros((len(codec.ids), vectors.shape[1]), np.float32)
    for word, count, vector in zip(codec.words, words.counts, vectors, strict=False):
        spellings = codec.spelling[word], codec.spell(word), codec.spell(capitalised(word))
        pieces[[each - codec.ids.start for each in set().union(*spellings)]] += count * vector
    return pieces
