"""+AL of Table 1: the local GAN of Yang et al. 2018, after Lample et al. 2018."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from data_prep.stages import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.models.transformer import Transformer
from unmt_tf.objectives.base import Losses, Objective, Translated
from unmt_tf.objectives.discriminator import Discriminator, both_players
from unmt_tf.regularizers.base import Loss


class EncoderAdversary(Objective):
    """D tells the language from each state of denoising's encoder, which learns to mislead it."""

    head: Discriminator

    def __init__(self, config: Config, model: Transformer, data: Prepared) -> None:
        super().__init__(config, model, data)
        own = config.adversarial
        self.head = Discriminator(config.model.width, own.hidden, own.layers)

    def losses(self, example: Any, translated: Mapping[str, Translated]) -> Losses:
        states, visible = translated["denoising"].encoded
        halves = tf.split(self.head(states), 2), tf.split(tf.cast(visible, tf.float32), 2)
        losses = {}
        for index, (logits, mask) in enumerate(zip(*halves, strict=True)):
            of_d, of_encoder = both_players(logits, index, self._config.adversarial.smoothing)
            language = self._config.languages[index]
            losses[f"adversarial_d/{language}"] = Loss.over(of_d, mask, adversary=True)
            losses[f"adversarial_encoder/{language}"] = Loss.over(of_encoder, mask)
        return {"adversarial.weight": losses}
