"""Extracts a word-for-word lexicon from a trained model's embeddings."""

from typing import TYPE_CHECKING

import numpy as np

from data_prep.common.direction import Direction
from data_prep.common.id_arrays import Floats
from data_prep.lexicon.similarity import nearest_by_csls
from data_prep.vocabulary.codec import Codec
from data_prep.vocabulary.pipeline import TextPipeline

if TYPE_CHECKING:  # The lexicon of an export needs no TensorFlow.
    from unmt_tf.model.transformer import Transformer


def learned_lexicon(
    model: "Transformer", pipeline: TextPipeline, direction: Direction
) -> dict[str, str]:
    """Returns the translation of each known source word, according to the model's embeddings."""
    encoder, decoder = model.embeddings.encoder_vectors(), model.embeddings.decoder_vectors()
    return lexicon_from_embeddings(encoder.numpy(), decoder.numpy(), pipeline, direction)


def lexicon_from_embeddings(
    encoder: Floats, decoder: Floats, pipeline: TextPipeline, direction: Direction
) -> dict[str, str]:
    """Returns the nearest target word by CSLS for each known source word, most frequent first.

    Source words are looked up in the [ids, width] matrix `encoder`, and target words in `decoder`.
    A model that edits drafts never reads a source word, so the lexicon of its drafts is returned.
    """
    if pipeline.has_reliable_lexicon:
        translate = pipeline.lexicons[direction.source].translate
        return {word: translate(word) for word in pipeline.codecs[direction.source].words}
    sources, source_vectors = _word_vectors(pipeline.codecs[direction.source], encoder)
    targets, target_vectors = _word_vectors(pipeline.codecs[direction.target], decoder)
    nearest, _ = nearest_by_csls(source_vectors, target_vectors)
    return {source: targets[best] for source, best in zip(sources, nearest, strict=True)}


def _word_vectors(codec: Codec, embeddings: Floats) -> tuple[list[str], Floats]:
    """Returns the known words, and for each the mean embedding of its subwords."""
    words = [word for word, ids in codec.word_ids.items() if ids]
    return words, np.array([embeddings[list(codec.word_ids[word])].mean(axis=0) for word in words])
