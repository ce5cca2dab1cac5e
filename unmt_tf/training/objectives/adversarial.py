"""+AL of Table 1: the local GAN of Yang et al. 2018, after Lample et al. 2018."""

from collections.abc import Mapping
from typing import Any

import tensorflow as tf

from unmt_tf.config.schema import Config
from unmt_tf.model.transformer import Transformer
from unmt_tf.regularizers.base import Loss
from unmt_tf.training.objectives.base import Losses, Objective, Translated
from unmt_tf.training.objectives.discriminator import Discriminator, gan_losses


class EncoderAdversary(Objective):
    """D tells the language from each state of denoising's encoder, which learns to mislead it."""

    head: Discriminator

    def __init__(self, config: Config, model: Transformer) -> None:
        super().__init__(config, model)
        section = config.adversarial
        self.head = Discriminator(config.model.width, section.hidden, section.layers)

    def losses(self, example: Any, translated: Mapping[str, Translated]) -> Losses:
        encoded = translated["denoising"].encoded
        logits = tf.split(self.head(encoded.states), 2)
        masks = tf.split(tf.cast(encoded.mask, tf.float32), 2)
        smoothing, losses = self._config.adversarial.smoothing, {}
        for index, language in enumerate(self._config.languages):
            gan, mask = gan_losses(logits[index], index, smoothing), masks[index]
            losses[f"adversarial_d/{language}"] = Loss.over(gan.discriminator, mask, adversary=True)
            losses[f"adversarial_encoder/{language}"] = Loss.over(gan.generator, mask)
        return {"adversarial.weight": losses}
