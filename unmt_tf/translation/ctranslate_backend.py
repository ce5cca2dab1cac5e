"""Translates ids with a CTranslate2 export. Each export holds a copy of this file."""

import contextlib
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import ctranslate2

from data_prep.common.cores import usable_cores
from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from data_prep.common.files import read_json
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.symbols import max_output_length
from unmt_tf.storage.exports import DEVICES, SEARCH, TEXT, named_read_errors, weights_folder
from unmt_tf.translation.backend import Ids
from unmt_tf.translation.turns import out_of_turn

_BATCH_SENTENCES = 32  # Larger batches use matrix products better, but waste more on padding.
_PARALLEL_BATCHES = 2  # One batch of a small model keeps only one core busy.
_MAX_THREADS_PER_BATCH = 4  # More threads mostly wait for each other.


class CTranslateBackend:
    """The model of an export. `pipeline` is the export's text pipeline."""

    def __init__(self, folder: Path, device: str = "cpu") -> None:
        """Opens the export in `folder`. A direction's weights are read when first needed."""
        if device not in DEVICES:
            raise UserError(f"unknown device {device!r}: choose from {', '.join(DEVICES)}")
        if device == "cuda" and not ctranslate2.get_cuda_device_count():
            raise UserError("CTranslate2 found no CUDA device: use --device cpu")
        self._folder, self._device = folder, device
        self._models: dict[Direction, ctranslate2.Translator] = {}
        self._loading = threading.Lock()
        with named_read_errors(folder):
            self.pipeline = TextPipeline.load(folder / TEXT)
            self._search = {"min_decoding_length": 0, **read_json(folder / SEARCH)}

    def translate(
        self, sources: Sequence[Ids], direction: Direction, beam: int | None = None
    ) -> list[Ids]:
        """Returns the ids of each source's translation, without EOS.

        `beam` defaults to the beam size in the export's `search.json`.
        """
        search = {"beam_size": beam} if beam else {}
        return [found[0] for found in self._run_search(sources, direction, search)]

    def alternatives(
        self, sources: Sequence[Ids], direction: Direction, count: int
    ) -> list[list[Ids]]:
        """Returns up to `count` translations of each source, with the best first."""
        return self._run_search(sources, direction, {"beam_size": count, "num_hypotheses": count})

    def token_scores(
        self, sources: Sequence[Ids], targets: Sequence[Ids], direction: Direction
    ) -> list[list[float]]:
        """Returns the log-probability of each id of each target, and then that of its EOS."""
        with self._named_failures(), out_of_turn():
            results = self._model(direction).score_batch(
                _as_text(sources),
                _as_text(targets),
                max_batch_size=_BATCH_SENTENCES,
                max_input_length=0,
            )
        return [result.log_probs for result in results]

    def _run_search(
        self, sources: Sequence[Ids], direction: Direction, settings: Mapping[str, int]
    ) -> list[list[Ids]]:
        expansion = self.pipeline.expansion[direction.target]
        # `max_output_length` counts the EOS on both sides, and CTranslate2 counts neither.
        limits = [max_output_length(len(ids) + 1, expansion) - 1 for ids in sources]
        with self._named_failures(), out_of_turn():
            results = self._model(direction).translate_batch(
                _as_text(sources),
                max_batch_size=_BATCH_SENTENCES,
                max_decoding_length=max(limits),
                max_input_length=0,
                **{**self._search, **settings},
            )
        return [
            [list(map(int, tokens[:limit])) for tokens in result.hypotheses]
            for result, limit in zip(results, limits, strict=True)
        ]

    @contextlib.contextmanager
    def _named_failures(self) -> Iterator[None]:
        try:
            yield
        except RuntimeError as error:  # CUDA's libraries are loaded only by the first call.
            reason = str(error).partition("\n")[0]
            raise UserError(f"CTranslate2 failed on the device {self._device}: {reason}") from error

    def _model(self, direction: Direction) -> ctranslate2.Translator:
        """Returns the model of one direction, and loads it on first use."""
        with self._loading, named_read_errors(self._folder):
            if direction not in self._models:
                cores = usable_cores()
                self._models[direction] = ctranslate2.Translator(
                    str(weights_folder(self._folder, self.pipeline.languages[direction.target])),
                    self._device,
                    inter_threads=min(_PARALLEL_BATCHES, cores) if self._device == "cpu" else 1,
                    intra_threads=min(max(cores // _PARALLEL_BATCHES, 1), _MAX_THREADS_PER_BATCH),
                )
            return self._models[direction]


def _as_text(sentences: Sequence[Ids]) -> list[list[str]]:
    """Returns the tokens of the export's vocabulary, which are the ids in digits."""
    return [list(map(str, ids)) for ids in sentences]
