"""Raw text to raw text: the one decoder behind validation, `evaluate` and `translate`."""

import itertools
import os
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import tensorflow as tf

from data_prep.errors import UserError
from data_prep.text.pipeline import TextPipeline
from unmt_tf.config.schema import MOST_BEAMS, SearchConfig
from unmt_tf.data.batches import pad
from unmt_tf.data.graph_text import GraphCodec
from unmt_tf.models.folder import load_model
from unmt_tf.models.transformer import Transformer, length_limits
from unmt_tf.runs.folder import find_model

_ROWS = 256  # hypotheses decoded together


class Translator:
    """Translates both ways between a model's two languages.

    >>> Translator.load("runs/demo-de-en-quick-small-bow-1").translate(["Es werde Licht!"], to="en")
    """

    def __init__(self, model: Transformer, pipeline: TextPipeline, search: SearchConfig) -> None:
        self._model, self._pipeline, self._search = model, pipeline, search
        self._codecs = [GraphCodec(codec) for codec in pipeline.codecs]
        self._searches: dict[tuple[int, int], tf.types.experimental.Callable] = {}

    @classmethod
    def load(cls, folder: str | os.PathLike[str] | None = None) -> "Translator":
        """From a model folder or a run folder; by default, the latest run."""
        model, pipeline, card = load_model(find_model(folder))
        return cls(model, pipeline, card.search)

    @property
    def languages(self) -> list[str]:
        return list(self._pipeline.languages)

    def translate(self, lines: Iterable[str], to: str, beam: int | None = None) -> list[str]:
        """One line out for each line in. `beam` defaults to the model's own; 1 is greedy."""
        if isinstance(lines, str):
            raise TypeError("give a list of lines, not one string")
        return list(self.stream(lines, to, beam))

    def stream(
        self, lines: Iterable[str], to: str, beam: int | None = None, window: int = 1000
    ) -> Iterator[str]:
        """As `translate`, holding `window` lines at a time."""
        if to not in self.languages:
            raise UserError(f"the model translates to {' or '.join(self.languages)}, not to {to!r}")
        beam = self._search.beam if beam is None else beam
        if not 1 <= beam <= MOST_BEAMS:
            raise UserError(f"the beam must be from 1 to {MOST_BEAMS}, not {beam}")
        language, rest = self.languages.index(to), iter(lines)
        while some := list(itertools.islice(rest, window)):
            sources = [self._pipeline.split(line) for line in some]
            outputs = iter(self._translate_tokens(list(itertools.chain(*sources)), language, beam))
            for own in sources:
                yield self._pipeline.join([next(outputs) for _ in own], own, language)

    def _translate_tokens(
        self, sources: Sequence[list[str]], to: int, beam: int
    ) -> list[list[str]]:
        if not sources:
            return []
        tokens = tf.RaggedTensor.from_row_lengths(
            list(itertools.chain(*sources)), [len(source) for source in sources]
        )
        ids, carried = (each.to_list() for each in self._codecs[1 - to].encode(tokens))
        outputs: list[list[str]] = [[] for _ in sources]
        order = np.argsort([len(each) for each in ids], kind="stable")
        for rows in np.array_split(order, -(-len(order) * beam // _ROWS)):
            source = pad([ids[row] for row in rows], len(ids[rows[-1]]) + 1)
            generated = self._search_function(to, beam)(source).numpy().tolist()
            for row, output in zip(rows, generated, strict=True):
                words = [token.decode() for token in carried[row]]
                outputs[row] = self._pipeline.restore(output, ids[row], words, to)
        return outputs

    def _search_function(self, to: int, beam: int) -> tf.types.experimental.Callable:
        """One graph for every batch shape. XLA would compile again for each."""

        def search(source: tf.Tensor) -> tf.Tensor:
            limits, penalty = length_limits(source), self._search.length_penalty
            return self._model.generate(source, (to,), limits, tf.reduce_max(limits), beam, penalty)

        if (to, beam) not in self._searches:
            signature = [tf.TensorSpec([None, None], tf.int32)]
            self._searches[to, beam] = tf.function(search, signature, autograph=False)
        return self._searches[to, beam]
