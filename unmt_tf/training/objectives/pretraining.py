"""The pre-training objectives of Table 2: XLM's masked language model, MASS and mBART."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from data_prep.stages.prepared import Prepared
from data_prep.vocabulary.symbols import BLANK, PAD
from unmt_tf.config.schema import Config
from unmt_tf.model.randomness import Randomness
from unmt_tf.model.transformer import Transformer
from unmt_tf.training.data.batches import Array, Batches, IdSentences, Purpose, Shard
from unmt_tf.training.data.masking import Masking, PackedText
from unmt_tf.training.objectives.base import Losses, Objective, Scheduled, Stream, Translated
from unmt_tf.training.objectives.likelihood import loss_by_language, token_losses

_NO_POSITION = -1  # pads a row of positions


class MaskedBatch(NamedTuple):
    """Masked rows and what to predict in them. The first half is in the first language."""

    source: Array  # [2 · batch, length]: the masked rows
    clean: Array  # [2 · batch, length]: the rows before masking
    positions: Array  # [2 · batch, most predicted]: the positions of `clean` to predict
    keys: Array  # [2 · batch]: the seed of each row's masks and dropout


class Pretraining(Objective[MaskedBatch, MaskedBatch]):
    """Trains the model to predict masked tokens, in the way that `pretraining.objective` names."""

    batches: Batches

    def __init__(self, config: Config, model: Transformer, data: Prepared) -> None:
        super().__init__(config, model)
        section = config.pretraining
        self._kind = section.objective
        self._masking = Masking(section, data.pipeline.word_boundaries())
        texts: Sequence[IdSentences] = data.real()
        buckets = config.train.buckets
        if self._kind != "mass":  # The others read running text, in rows of one length.
            whole_sentences = self._kind == "mbart"
            texts = [PackedText(text, section.window, whole_sentences) for text in data.real()]
            buckets = 1
        seed = [config.seed, Purpose.PRETRAINING]
        self.batches = Batches(texts, section.batch_tokens, buckets, seed)

    def read(self, step: int, shard: Shard) -> MaskedBatch:
        """Reads rows of text and masks each of them."""
        batch = self.batches.read(step, shard)
        clean, keys = np.concatenate(batch.ids), batch.keys.ravel()
        if self._kind == "mlm":
            clean = clean[:, :-1]  # A window ends where it was cut, and not with EOS.
        source = np.full_like(clean, PAD)
        max_predicted = self._masking.max_predicted(clean.shape[1])
        positions = np.full((len(clean), max_predicted), _NO_POSITION, np.int32)
        for row in np.flatnonzero(clean[:, 0] != PAD):
            rng = np.random.default_rng(keys[row])
            masked = self._masking.mask(clean[row][clean[row] != PAD], rng)
            source[row, : len(masked.source)] = masked.source
            positions[row, : len(masked.positions)] = masked.positions
        return MaskedBatch(source, clean, positions, keys)

    def example(self, batch: MaskedBatch, scheduled: Scheduled) -> MaskedBatch:
        return batch

    def losses(self, example: MaskedBatch, translated: Mapping[str, Translated]) -> Losses:
        """Returns the cross-entropy at the chosen positions: the encoder's for MLM, else the
        decoder's.
        """
        model, random = self._model, Randomness(example.keys, Stream.DROPOUT)
        positions = tf.maximum(example.positions, 0)
        encoded = model.encode(example.source, (0, 1), random)
        bos_length = encoded.states.shape[1] - example.source.shape[1]
        if self._kind == "mlm":
            states = tf.gather(encoded.states, bos_length + positions, batch_dims=1)
        else:
            if self._kind == "mass":  # Its decoder may not attend to the masks.
                is_mask = tf.pad(example.source == BLANK, [(0, 0), (bos_length, 0)])
                encoded = encoded._replace(mask=encoded.mask & ~is_mask)
            states = model(
                encoded, example.clean, languages=(0, 1), random=random, positions=positions
            )
        target = tf.gather(example.clean, positions, batch_dims=1)
        values = token_losses(model.embeddings, states, target, self._config.train.label_smoothing)
        names = [f"{self._kind}/{language}" for language in self._config.languages]
        losses = loss_by_language(values, example.positions != _NO_POSITION)
        return {"pretraining.weight": dict(zip(names, losses, strict=True))}

    def after_step(self, step: int) -> None:
        """Initialises the decoder from the encoder after the last step of MLM, as XLM does."""
        config = self._config
        trains_decoder = config.uses("denoising.weight") or config.uses("back_translation.weight")
        if self._kind == "mlm" and step == config.train.steps and not trains_decoder:
            self._model.copy_encoder_to_decoder()
