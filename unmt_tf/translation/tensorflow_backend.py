"""Translates or scores any number of sentences of ids, in batches of similar length."""

import dataclasses
import itertools
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import tensorflow as tf

from data_prep.common.direction import Direction
from data_prep.vocabulary.symbols import EOS
from unmt_tf.config.schema import SearchConfig
from unmt_tf.model.batch_layout import Sentence, pad
from unmt_tf.model.transformer import Transformer
from unmt_tf.search.generation import GREEDY, generate
from unmt_tf.translation.turns import out_of_turn

BATCH_HYPOTHESES = 256  # Decoding more at once is faster, and takes more memory.
_SCORING_BATCH = 32  # Scoring holds the logits of all positions at once, so its batches are small.
_THREADS = 2  # Batches run side by side, since one is too small to keep two cores busy.
_IDS = tf.TensorSpec([None, None], tf.int32)
_TRACING = threading.Lock()  # Keras layers must not be traced by two threads at once.

Graph = Callable[..., tf.Tensor]


class TensorFlowBackend:
    """Runs a Keras model and its search as TensorFlow graphs.

    One graph serves every batch shape. It does not use XLA, which would compile for seconds on
    each new shape.
    """

    def __init__(self, model: Transformer, search: SearchConfig = GREEDY) -> None:
        self._model, self._search = model, search
        self._search_graphs: dict[tuple[Direction, int, bool], Graph] = {}
        self._scoring_graphs: dict[Direction, Graph] = {}

    def translate(
        self, sources: Sequence[Sentence], direction: Direction, beam: int | None = None
    ) -> list[list[int]]:
        """Returns the ids of each translation, without EOS. `beam` defaults to the search's."""
        outputs = self._run_search(sources, direction, beam or self._search.beam, keeps_beam=False)
        return [ids[: ids.index(EOS)] for ids in outputs]

    def alternatives(
        self, sources: Sequence[Sentence], direction: Direction, count: int
    ) -> list[list[list[int]]]:
        """Returns up to `count` translations of each source, with the best first."""
        beams = self._run_search(sources, direction, count, keeps_beam=True)
        return [[ids[: ids.index(EOS)] for ids in beam if EOS in ids] for beam in beams]

    def token_scores(
        self, sources: Sequence[Sentence], targets: Sequence[Sentence], direction: Direction
    ) -> list[list[float]]:
        """Returns the log-probability of each id of each target, and then that of its EOS."""
        if direction not in self._scoring_graphs:
            self._scoring_graphs[direction] = _trace(
                lambda source, target: self._log_probability(source, target, direction), _IDS, _IDS
            )
        rows = _run_in_batches(self._scoring_graphs[direction], _SCORING_BATCH, sources, targets)
        return [row[: len(target) + 1] for row, target in zip(rows, targets, strict=True)]

    def _run_search(
        self, sources: Sequence[Sentence], direction: Direction, beam: int, keeps_beam: bool
    ) -> list[Any]:
        search, key = dataclasses.replace(self._search, beam=beam), (direction, beam, keeps_beam)
        if key not in self._search_graphs:
            self._search_graphs[key] = _trace(
                lambda ids: generate(self._model, ids, [direction], search, keeps_beam=keeps_beam),
                _IDS,
            )
        return _run_in_batches(self._search_graphs[key], max(1, BATCH_HYPOTHESES // beam), sources)

    def _log_probability(
        self, source: tf.Tensor, target: tf.Tensor, direction: Direction
    ) -> tf.Tensor:
        """Returns [batch, length] log-probabilities, given the padded ids of both sides."""
        model, languages = self._model, (direction.target,)
        states = model(model.encode(source, (direction.source,)), target, languages=languages)
        output_layer = model.embeddings.output_layer(direction.target)
        logits = output_layer.logits(tf.reshape(states, [-1, states.shape[2]]))
        columns = tf.reshape(model.embeddings.to_columns(target, languages), [-1])
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(columns, logits)
        return -tf.reshape(losses, tf.shape(target))


def _trace(function: Graph, *signature: tf.TensorSpec) -> Graph:
    with _TRACING:
        return tf.function(function, signature, autograph=False).get_concrete_function()


def _run_in_batches(graph: Graph, batch_size: int, *texts: Sequence[Sentence]) -> list[Any]:
    """Returns the output of `graph` for each sentence, in the order of the input.

    The `texts` are aligned, and `graph` gets one padded batch from each of them.
    """
    longest_first = sorted(range(len(texts[0])), key=lambda index: -len(texts[0][index]))

    def run(start: int) -> list[Any]:
        indices = longest_first[start : start + batch_size]
        batches = (tf.constant(pad([text[index] for index in indices])) for text in texts)
        return graph(*batches).numpy().tolist()

    with out_of_turn(), ThreadPoolExecutor(_THREADS) as pool:
        outputs = itertools.chain(*pool.map(run, range(0, len(longest_first), batch_size)))
    return [output for _, output in sorted(zip(longest_first, outputs, strict=True))]
