"""Decoding with a Transformer: the one path of back-translation, `translate` and the SavedModel."""

from collections.abc import Sequence

import tensorflow as tf

from data_prep.common.direction import Direction
from unmt_tf.config.schema import SearchConfig
from unmt_tf.model.basic import shape_of
from unmt_tf.model.stacks import Cache, Memory
from unmt_tf.model.transformer import Transformer
from unmt_tf.search.beam import beam_search
from unmt_tf.search.greedy import NextToken, greedy_search

GREEDY = SearchConfig(beam=1)


def generate(
    model: Transformer,
    source: tf.Tensor,
    directions: Sequence[Direction],
    search: SearchConfig = GREEDY,
    length: int | None = None,
    is_wanted: tf.Tensor | None = None,
) -> tf.Tensor:
    """[batch, length] ids of translations, closed by EOS, with dropout off.

    source: [batch, source length] ids, in an equal part for each of `directions`.
    length: a fixed one, as XLA needs. By default, that which the longest source allows.
    is_wanted: [batch]. The other rows come out as padding, and cost no decoding step.
    """
    source_languages = [direction.source for direction in directions]
    languages = [direction.target for direction in directions]
    limits = model.max_output_lengths(source, languages)
    if length is None:
        length = tf.reduce_max(limits)
    else:
        limits = tf.minimum(limits, length)
    if is_wanted is not None:
        limits = tf.where(is_wanted, limits, 0)

    batch_size = shape_of(source)[0]
    memory = model.decoder.project_memory(model.encode(source, source_languages), languages)
    step = cached_step(model, languages)
    cache = model.decoder.empty_cache(batch_size * search.beam, length)
    bos = model.bos(batch_size, languages)
    # Several directions must keep their equal parts of the batch.
    shrinks = source.shape[0] is None and len(directions) == 1
    if search.beam == 1:
        columns = greedy_search(step, cache, bos, limits, length, (memory,), shrinks)
    else:
        settings = search.beam, search.length_penalty
        columns = beam_search(step, cache, bos, limits, length, *settings, (memory,), shrinks)
    return model.embeddings.to_ids(columns, languages)


def cached_step(model: Transformer, languages: Sequence[int]) -> NextToken:
    """One decoding step into `languages`. Its tokens are columns of the output layer."""
    output_layers = [model.embeddings.output_layer(language) for language in languages]

    def step(
        last: tf.Tensor, position: tf.Tensor, cache: Cache, memory: Memory
    ) -> tuple[tf.Tensor, Cache]:
        ids = model.embeddings.to_ids(last, languages)[:, None]
        states, cache = model.decoder(ids, position[None], memory, languages=languages, cache=cache)
        parts = tf.split(states[:, 0], len(languages))
        logits = [layer.logits(part) for layer, part in zip(output_layers, parts, strict=True)]
        return tf.concat(logits, axis=0), cache

    return step
