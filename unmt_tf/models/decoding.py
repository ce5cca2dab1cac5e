"""Translates or scores any number of sentences of ids, in batches of like length."""

import functools
import itertools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import tensorflow as tf

from data_prep.store import Ints
from data_prep.text.symbols import PAD
from unmt_tf.data.batches import pad
from unmt_tf.models.transformer import Transformer

Sentences = Sequence[Ints | Sequence[int]]
ROWS = 256  # hypotheses decoded together
_SCORED_ROWS = 32  # fewer, since all their positions' logits are held at once
_THREADS = 2  # A batch's ops are too small to keep more than a core busy.
_IDS = tf.TensorSpec([None, None], tf.int32)


def search(
    model: Transformer, to: int, beam: int, length_penalty: float, source: tf.Tensor
) -> tf.Tensor:
    limits = model.length_limits(source, (to,))
    return model.generate(source, (to,), limits, tf.reduce_max(limits), beam, length_penalty)


def _in_batches(graph: Callable[..., tf.Tensor], size: int, *texts: Sentences) -> list[Any]:
    """What `graph` gives for each row of the `texts`."""

    def run(start: int) -> list[Any]:
        batches = [[text[row] for row in order[start : start + size]] for text in texts]
        padded = (tf.constant(pad(batch, max(map(len, batch)) + 1)) for batch in batches)
        return graph(*padded).numpy().tolist()

    order = sorted(range(len(texts[0])), key=lambda row: -len(texts[0][row]))
    with ThreadPoolExecutor(_THREADS) as pool:
        outputs = itertools.chain(*pool.map(run, range(0, len(order), size)))
    return [output for _, output in sorted(zip(order, outputs, strict=True))]


class Decoding:
    def __init__(self, model: Transformer, to: int, beam: int, length_penalty: float) -> None:
        # One graph serves every batch shape. XLA would compile for seconds on each new one.
        own = functools.partial(search, model, to, beam, length_penalty)
        graph = tf.function(lambda source: own(source), [_IDS], autograph=False)
        self._search, self._size = graph.get_concrete_function(), max(1, ROWS // beam)

    def __call__(self, sources: Sentences) -> list[list[int]]:
        """The ids of each translation, without END."""
        outputs = _in_batches(self._search, self._size, sources)
        return [ids[: len(ids) - ids.count(PAD) - 1] for ids in outputs]


class Scoring:
    def __init__(self, model: Transformer, to: int) -> None:
        @tf.function(input_signature=[_IDS, _IDS], autograph=False)
        def score(source: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
            states = model(model.encode(source, (1 - to,)), target, languages=(to,))
            logits = model.embeddings.output_layer(to).logits(
                tf.reshape(states, [-1, states.shape[2]])
            )
            columns = tf.reshape(model.embeddings.to_columns(target, (to,)), [-1])
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(columns, logits)
            return -tf.reduce_sum(
                tf.where(target != PAD, tf.reshape(losses, tf.shape(target)), 0), 1
            )

        self._score = score.get_concrete_function()

    def __call__(self, sources: Sentences, targets: Sentences) -> list[float]:
        """log P(target and END | source) of each pair."""
        return _in_batches(self._score, _SCORED_ROWS, sources, targets)
