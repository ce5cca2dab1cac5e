"""Translates ids with a CTranslate2 export. Each export holds a copy of this file."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path

import ctranslate2

from data_prep.common.direction import Direction
from data_prep.common.errors import UserError
from data_prep.common.files import read_json
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.symbols import max_output_length
from unmt_tf.storage.exports import DEVICES, SEARCH, TEXT, damage_named
from unmt_tf.translation.markup.passage_translation import Ids

_BATCH = 32  # sentences
_WORKERS = 2  # batches at a time; a small model's batch keeps only one core busy
_MAX_THREADS = 4  # of a worker


class CTranslateBackend:
    def __init__(self, folder: Path, device: str = "cpu") -> None:
        """Each direction's weights are read when they are first needed."""
        if device not in DEVICES:
            raise UserError(f"unknown device {device!r}: choose from {', '.join(DEVICES)}")
        if device == "cuda" and not ctranslate2.get_cuda_device_count():
            raise UserError("CTranslate2 finds no CUDA device: use the device cpu")
        self._folder, self._device = folder, device
        self._models: dict[Direction, ctranslate2.Translator] = {}
        self._loading = threading.Lock()
        with damage_named(folder):
            self.pipeline = TextPipeline.load(folder / TEXT)
            self._search = {"min_decoding_length": 0, **read_json(folder / SEARCH)}

    def translate(
        self, sources: Sequence[Ids], direction: Direction, beam: int | None = None
    ) -> list[Ids]:
        """The ids of each translation, without EOS."""
        expansion = self.pipeline.expansion[direction.target]
        limits = [max_output_length(len(ids) + 1, expansion) - 1 for ids in sources]  # less EOS
        model = self._model(direction)
        try:
            results = model.translate_batch(
                [list(map(str, ids)) for ids in sources],
                max_batch_size=_BATCH,
                max_decoding_length=max(limits),
                max_input_length=0,
                **self._search | ({"beam_size": beam} if beam else {}),
            )
        except RuntimeError as error:  # CUDA's libraries are loaded only now.
            reason = str(error).partition("\n")[0]
            raise UserError(f"CTranslate2 fails on the device {self._device}: {reason}") from error
        return [
            list(map(int, result.hypotheses[0][:limit]))
            for result, limit in zip(results, limits, strict=True)
        ]

    def _model(self, direction: Direction) -> ctranslate2.Translator:
        with self._loading, damage_named(self._folder):
            if direction not in self._models:
                cores = os.cpu_count() or 1
                self._models[direction] = ctranslate2.Translator(
                    str(self._folder / f"to_{self.pipeline.languages[direction.target]}"),
                    self._device,
                    inter_threads=min(_WORKERS, cores) if self._device == "cpu" else 1,
                    intra_threads=min(max(cores // _WORKERS, 1), _MAX_THREADS),
                )
            return self._models[direction]
