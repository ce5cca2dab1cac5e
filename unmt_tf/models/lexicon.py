"""The lexicon that a model's embeddings hold."""

import numpy as np

from data_prep.lexicon.similarity import nearest_by_csls
from data_prep.store import Floats
from data_prep.text.codec import Codec
from data_prep.text.pipeline import TextPipeline
from unmt_tf.models.transformer import Transformer


def _word_vectors(codec: Codec, table: Floats) -> tuple[list[str], Floats]:
    """A word of several pieces has their mean."""
    spelled = {word: list(ids) for word, ids in codec.spelling.items() if ids}
    return list(spelled), np.array([table[ids].mean(axis=0) for ids in spelled.values()])


def learned_lexicon(model: Transformer, pipeline: TextPipeline, to: int) -> dict[str, str]:
    """Each word's nearest by CSLS, from the encoder's table to the decoder's."""
    sources, x = _word_vectors(pipeline.codecs[1 - to], model.embeddings.encoder_vectors().numpy())
    targets, z = _word_vectors(pipeline.codecs[to], model.embeddings.decoder_vectors().numpy())
    return dict(zip(sources, (targets[best] for best in nearest_by_csls(x, z)[0]), strict=True))
