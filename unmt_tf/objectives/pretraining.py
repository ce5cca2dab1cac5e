"""The pre-training objectives of Table 2: XLM's masked language model, MASS and mBART."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from data_prep.stages import Prepared
from data_prep.text.symbols import BLANK, PAD
from unmt_tf.config.schema import Config
from unmt_tf.data.batches import STREAMS, Batches, Rows
from unmt_tf.data.masking import Masking
from unmt_tf.data.packing import Packed
from unmt_tf.data.randomness import Randomness
from unmt_tf.models.transformer import Transformer
from unmt_tf.objectives.base import DROPOUT, Losses, Objective, Translated
from unmt_tf.objectives.likelihood import by_half, token_losses

_NOTHING = -1  # a position that fills up its row


class Masked(NamedTuple):
    """The first half of the rows is in the first language."""

    source: Any  # [2 · rows, length]
    clean: Any  # [2 · rows, length]
    positions: Any  # [2 · rows, most predicted]: of `clean`
    keys: Any  # [2 · rows]


class Pretraining(Objective):
    batches: Batches

    def __init__(self, config: Config, model: Transformer, data: Prepared) -> None:
        super().__init__(config, model, data)
        own, self._kind = config.pretraining, config.pretraining.objective
        self._masking = Masking(own, data.pipeline.word_edges())
        rows: list[Rows] = [
            each if self._kind == "mass" else Packed(each, own.window, self._kind == "mbart")
            for each in data.real()
        ]
        buckets = config.train.buckets if self._kind == "mass" else 1
        seed = [config.seed, STREAMS.index("pretraining")]
        self.batches = Batches(rows, None, own.batch_tokens, buckets, seed)

    def read(self, step: int, part: int, parts: int) -> Masked:
        batch = self.batches(step, part, parts)
        clean, keys = np.concatenate(batch.ids), batch.keys.ravel()
        if self._kind == "mlm":
            clean = clean[:, :-1]  # A window ends where it was cut, and not with END.
        source = np.full_like(clean, PAD)
        most = self._masking.most_predicted(clean.shape[1])
        positions = np.full((len(clean), most), _NOTHING, np.int32)
        for row in np.flatnonzero(clean[:, 0] != PAD):
            rng = np.random.default_rng(keys[row])
            hidden, chosen = self._masking.hide(clean[row][clean[row] != PAD], rng)
            source[row, : len(hidden)], positions[row, : len(chosen)] = hidden, chosen
        return Masked(source, clean, positions, keys)

    def losses(self, example: Masked, translated: Mapping[str, Translated]) -> Losses:
        model, random = self._model, Randomness(example.keys, DROPOUT)
        positions = tf.maximum(example.positions, 0)
        encoded = model.encode(example.source, (0, 1), random)
        opening = encoded.states.shape[1] - example.source.shape[1]
        if self._kind == "mlm":
            states = tf.gather(encoded.states, opening + positions, batch_dims=1)
        else:
            if self._kind == "mass":  # Its decoder may not look at the masks.
                is_mask = tf.pad(example.source == BLANK, [(0, 0), (opening, 0)])
                encoded = encoded._replace(visible=encoded.visible & ~is_mask)
            states = model(
                encoded, example.clean, languages=(0, 1), random=random, positions=positions
            )
        target = tf.gather(example.clean, positions, batch_dims=1)
        values = token_losses(model.embeddings, states, target, self._config.train.label_smoothing)
        names = [f"{self._kind}/{language}" for language in self._config.languages]
        losses = by_half(values, example.positions != _NOTHING)
        return {"pretraining.weight": dict(zip(names, losses, strict=True))}

    def after_step(self, step: int) -> None:
        config = self._config
        trains_decoder = config.uses("denoising.weight") or config.uses("back_translation.weight")
        if self._kind == "mlm" and step == config.train.steps and not trains_decoder:
            self._model.copy_encoder_to_decoder()
