"""Algorithm 1 on the user's own sentence pairs, with the embeddings of a saved model."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from data_prep.common.errors import UserError
from data_prep.common.normalization import normalise
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.api.translation import direction_into
from unmt_tf.config.schema import RegularizerConfig
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage.models import find_model

MAX_LINE = 5000  # characters; memory grows with the product of both lines' lengths


class Link(NamedTuple):
    """Words are what white space separates, and count from 0."""

    source: int
    target: int
    score: float  # double_cos: the higher, the surer


class _Subwords(NamedTuple):
    ids: list[int]
    words: list[int]  # the number of each one's word


def align_pairs(
    sources: Sequence[str],
    targets: Sequence[str],
    to: str | None,
    model: str | os.PathLike[str] | None,
) -> Iterator[list[Link]]:
    """Algorithm 1 links subwords, and each source word takes the best link of its own."""
    _check(sources, targets)
    folder = find_model(model)
    direction = direction_into(to, folder)
    start_tensorflow()
    import tensorflow as tf

    from unmt_tf.model.saving import load_model
    from unmt_tf.regularizers.alignment import double_cos
    from unmt_tf.regularizers.base import Side

    transformer, pipeline, _ = load_model(folder)
    x, y = transformer.embeddings.encoder_vectors(), transformer.embeddings.decoder_vectors()
    for source_line, target_line in zip(sources, targets, strict=True):
        source = _subwords(pipeline, source_line, direction.source)
        target = _subwords(pipeline, target_line, direction.target)
        best: dict[int, Link] = {}  # by source word
        if source.ids and target.ids:
            synthetic = Side.look_up(tf.constant([source.ids]), x)
            real = Side.look_up(tf.constant([target.ids]), y)
            scores = double_cos(synthetic, real, RegularizerConfig().csls_k)[0].numpy()
            for word, row in zip(source.words, scores, strict=True):
                if word not in best or row.max() > best[word].score:
                    best[word] = Link(word, target.words[row.argmax()], float(row.max()))
        yield list(best.values())


def _check(sources: Sequence[str], targets: Sequence[str]) -> None:
    if isinstance(sources, str) or isinstance(targets, str) or len(sources) != len(targets):
        raise UserError("give two lists with as many sentences each")
    for number, pair in enumerate(zip(sources, targets, strict=True), 1):
        if max(map(len, pair)) > MAX_LINE:
            raise UserError(f"line {number} has over {MAX_LINE:,} characters: split it")


def _subwords(pipeline: TextPipeline, line: str, language: int) -> _Subwords:
    """Without what the model copies through, or the punctuation that clings to a word."""
    found = _Subwords([], [])
    for number, word in enumerate(line.split()):
        tokens = pipeline.tokenizers[language].tokenize(normalise(word))
        for token in [token for token in tokens if any(map(str.isalnum, token))] or tokens:
            ids = pipeline.codecs[language].encode_token(token)
            found.ids.extend(ids)
            found.words.extend([number] * len(ids))
    return found
