"""Raw text to raw text: the one decoder behind validation, `evaluate` and `translate`."""

import itertools
import os
from collections.abc import Iterable, Sequence

import tensorflow as tf

from data_prep.errors import UserError
from data_prep.text.own_pieces import OwnPieces
from data_prep.text.pipeline import TextPipeline
from unmt_tf.config.schema import MOST_BEAMS, SearchConfig
from unmt_tf.data.graph_text import GraphCodec
from unmt_tf.metrics.faults import Stretch
from unmt_tf.models.decoding import Decoding
from unmt_tf.models.folder import load_model
from unmt_tf.models.transformer import Transformer
from unmt_tf.runs.models import find_translator


class Translator:
    """Translates both ways between a model's two languages.

    >>> Translator.load("runs/demo-de-en-quick-small-bow-1").translate(["Es werde Licht!"], to="en")
    """

    def __init__(self, model: Transformer, pipeline: TextPipeline, search: SearchConfig) -> None:
        self._model, self._pipeline, self._search = model, pipeline, search
        self._graphs = [
            GraphCodec(c) if isinstance(c, OwnPieces) else None for c in pipeline.codecs
        ]
        self._decodings: dict[tuple[int, int], Decoding] = {}

    @classmethod
    def load(cls, folder: str | os.PathLike[str] | None = None) -> "Translator":
        """From a model folder or a run folder; by default, the latest run."""
        model, pipeline, card = load_model(find_translator(folder))
        return cls(model, pipeline, card.search)

    @property
    def languages(self) -> list[str]:
        return list(self._pipeline.languages)

    def translate(self, lines: Iterable[str], to: str, beam: int | None = None) -> list[str]:
        """One line out for each line in. `beam` defaults to the model's own; 1 is greedy."""
        if isinstance(lines, str):
            raise TypeError("give a list of lines, not one string")
        if to not in self.languages:
            raise UserError(f"the model translates to {' or '.join(self.languages)}, not to {to!r}")
        if beam is not None and not 1 <= beam <= MOST_BEAMS:
            raise UserError(f"the beam must be from 1 to {MOST_BEAMS}, not {beam}")
        return self.translate_in_detail(lines, self.languages.index(to), beam)[0]

    def translate_in_detail(
        self, lines: Iterable[str], language: int, beam: int | None = None
    ) -> tuple[list[str], list[Stretch]]:
        """For validation, and not public: the lines, and all that the model read and wrote."""
        pipeline = self._pipeline
        sources = [pipeline.split(line, 1 - language) for line in lines]
        decoded = [each for own in sources for each in own if pipeline.needs_model(each, language)]
        written = self._translate_tokens(decoded, language, beam or self._search.beam)
        outputs = iter(written)

        def output(source: list[str]) -> list[str]:
            if pipeline.needs_model(source, language):
                return next(outputs)
            return pipeline.without_model(source, language)

        joined = [pipeline.join(list(map(output, own)), own, language) for own in sources]
        return joined, list(zip(decoded, written, strict=True))

    def _translate_tokens(
        self, sources: Sequence[list[str]], to: int, beam: int
    ) -> list[list[str]]:
        if not sources:
            return []
        ids, carried = self._encode(sources, 1 - to)
        if (to, beam) not in self._decodings:
            self._decodings[to, beam] = Decoding(self._model, to, beam, self._search.length_penalty)
        outputs = self._decodings[to, beam](ids)
        return [self._pipeline.restore(*own, to) for own in zip(outputs, ids, carried, strict=True)]

    def _encode(
        self, sources: Sequence[list[str]], language: int
    ) -> tuple[list[list[int]], list[list[str]]]:
        """The ids of each source, and its tokens to carry over."""
        if (graph := self._graphs[language]) is None:
            encoded = list(map(self._pipeline.codecs[language].encode, sources))
            return [ids for ids, _ in encoded], [carried for _, carried in encoded]
        tokens = tf.RaggedTensor.from_row_lengths(
            list(itertools.chain(*sources)), [len(source) for source in sources]
        )
        ids, carried = (each.to_list() for each in graph.encode(tokens))
        return ids, [[token.decode() for token in own] for own in carried]
