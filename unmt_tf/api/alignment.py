"""Aligns the words of a user's sentence pairs by Algorithm 1, with a saved model's embeddings."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from data_prep.common.errors import UserError
from data_prep.common.normalization import normalise
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.api.translation import direction_into
from unmt_tf.config.schema import RegularizerConfig
from unmt_tf.evaluation.caveats import log_caveats
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage.models import find_model

MAX_LINE = 5000  # Characters. Memory grows with the product of the two lines' lengths.


class Link(NamedTuple):
    """A link between two words, by their positions from 0. White space separates words."""

    source: int
    target: int
    score: float  # The words' similarity, `double_cos`. Higher means more confident.


class _Subwords(NamedTuple):
    """The subwords of one line."""

    ids: list[int]
    words: list[int]  # for each subword, the position of the word that it is part of


def align_pairs(
    sources: Sequence[str],
    targets: Sequence[str],
    to: str | None,
    model: str | os.PathLike[str] | None,
) -> Iterator[list[Link]]:
    """Yields the links of each sentence pair, one for each source word that the model knows.

    Algorithm 1 links subwords, so a word takes the link of its best-scoring subword.

    Args:
        sources: Raw sentences.
        targets: The translation of each source.
        to: The language of `targets`.
        model: A run or a model folder, or None for the latest run.
    """
    _check_pairs(sources, targets)
    folder = find_model(model)
    direction = direction_into(to, folder)
    start_tensorflow()
    import tensorflow as tf

    from unmt_tf.model.saving import load_model
    from unmt_tf.regularizers.alignment import double_cos
    from unmt_tf.regularizers.base import Side

    transformer, pipeline, card = load_model(folder)
    log_caveats(card.caveats)
    encoder_vectors = transformer.embeddings.encoder_vectors()
    decoder_vectors = transformer.embeddings.decoder_vectors()
    for source_line, target_line in zip(sources, targets, strict=True):
        source = _subwords(pipeline, source_line, direction.source)
        target = _subwords(pipeline, target_line, direction.target)
        best: dict[int, Link] = {}  # by source word
        if source.ids and target.ids:
            synthetic = Side.look_up(tf.constant([source.ids]), encoder_vectors)
            real = Side.look_up(tf.constant([target.ids]), decoder_vectors)
            scores = double_cos(synthetic, real, RegularizerConfig().csls_k)[0].numpy()
            for word, row in zip(source.words, scores, strict=True):
                if word not in best or row.max() > best[word].score:
                    best[word] = Link(word, target.words[row.argmax()], float(row.max()))
        yield list(best.values())


def _check_pairs(sources: Sequence[str], targets: Sequence[str]) -> None:
    if isinstance(sources, str) or isinstance(targets, str) or len(sources) != len(targets):
        raise UserError("sources and targets must be two lists with the same number of sentences")
    for number, pair in enumerate(zip(sources, targets, strict=True), 1):
        if max(map(len, pair)) > MAX_LINE:
            raise UserError(f"line {number} has over {MAX_LINE:,} characters: split it")


def _subwords(pipeline: TextPipeline, line: str, language: int) -> _Subwords:
    """Returns the subwords of a line, without unknown words or punctuation attached to a word."""
    found = _Subwords([], [])
    for number, word in enumerate(line.split()):
        tokens = pipeline.tokenizers[language].tokenize(normalise(word))
        without_punctuation = [token for token in tokens if any(map(str.isalnum, token))]
        for token in without_punctuation or tokens:
            ids = pipeline.codecs[language].encode_token(token)
            found.ids.extend(ids)
            found.words.extend([number] * len(ids))
    return found
