"""Raw text to raw text: the one decoder behind validation, `evaluate` and `translate`."""

import os
from collections.abc import Iterable

from data_prep.errors import UserError
from data_prep.text.own_pieces import OwnPieces
from data_prep.text.pipeline import TextPipeline
from data_prep.text.translation import Ids, Translation, translate_lines
from unmt_tf.config.schema import MOST_BEAMS, SearchConfig
from unmt_tf.data.graph_text import GraphCodec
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
        found = self.translate_in_detail(lines, self.languages.index(to), beam)
        return [each.text for each in found]

    def translate_in_detail(
        self, lines: Iterable[str], to: int, beam: int | None = None
    ) -> list[Translation]:
        """Not public: with all that the model read and wrote."""

        def decode(sources: list[Ids]) -> list[Ids]:
            if (key := (to, beam or self._search.beam)) not in self._decodings:
                self._decodings[key] = Decoding(self._model, *key, self._search.length_penalty)
            return self._decodings[key](sources)

        graph = self._graphs[1 - to]
        return translate_lines(self._pipeline, lines, to, decode, graph and graph.encode_lists)
