"""The lexicon that a model's embeddings hold."""

import numpy as np

from data_prep.common.direction import Direction
from data_prep.common.id_arrays import Floats
from data_prep.lexicon.similarity import nearest_by_csls
from data_prep.vocabulary.codec import Codec
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.model.transformer import Transformer


def _word_vectors(codec: Codec, embeddings: Floats) -> tuple[list[str], Floats]:
    """A word of several subwords has their mean."""
    words = [word for word, ids in codec.word_ids.items() if ids]
    return words, np.array([embeddings[list(codec.word_ids[word])].mean(axis=0) for word in words])


def learned_lexicon(
    model: Transformer, pipeline: TextPipeline, direction: Direction
) -> dict[str, str]:
    """Each word's nearest by CSLS, from the encoder's embeddings to the decoder's."""
    embeddings, codecs = model.embeddings, pipeline.codecs
    sources, x = _word_vectors(codecs[direction.source], embeddings.encoder_vectors().numpy())
    targets, z = _word_vectors(codecs[direction.target], embeddings.decoder_vectors().numpy())
    nearest, _ = nearest_by_csls(x, z)
    return {source: targets[best] for source, best in zip(sources, nearest, strict=True)}
