"""Decodes with a Transformer. Back-translation, `translate` and the SavedModel all use this."""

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
    keeps_beam: bool = False,
) -> tf.Tensor:
    """Translates `source`, with dropout off. Returns [batch, length] ids that end with EOS.

    Args:
        source: [batch, source length] ids, with an equal part for each of `directions`.
        search: The beam size and the length penalty.
        length: A fixed output length, which XLA needs. By default it is the limit for the longest
            source.
        is_wanted: [batch] booleans. The other rows come out as padding, and add no decoding steps.
        keeps_beam: Whether a beam search returns as many hypotheses as its beam holds. The result
            is then [batch, beam, length], with the best first.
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
    # Finished rows can be dropped only if the batch size is dynamic and it has no equal parts.
    shrinks = source.shape[0] is None and len(directions) == 1
    if search.beam == 1:
        columns = greedy_search(step, cache, bos, limits, length, (memory,), shrinks)
    else:
        settings = search.beam, search.length_penalty, (memory,), shrinks
        if keeps_beam:
            columns = beam_search(step, cache, bos, limits, length, *settings, kept=search.beam)
        else:
            columns = beam_search(step, cache, bos, limits, length, *settings)[:, 0]
    return model.embeddings.to_ids(columns, languages)


def cached_step(model: Transformer, languages: Sequence[int]) -> NextToken:
    """Returns a function that decodes one more token into `languages`, using the cache.

    The tokens that it takes and scores are columns of the output layer, not ids.
    """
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
