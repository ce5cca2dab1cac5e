"""The terms of the training loss."""

from data_prep.stages import Prepared
from unmt_tf.config.schema import Config
from unmt_tf.models.transformer import Transformer
from unmt_tf.objectives.adversarial import EncoderAdversary
from unmt_tf.objectives.agreement import AGREEMENTS
from unmt_tf.objectives.back_translation import BackTranslation
from unmt_tf.objectives.base import Objective
from unmt_tf.objectives.denoising import Denoising
from unmt_tf.objectives.pretraining import Pretraining


def build_objectives(config: Config, model: Transformer, data: Prepared) -> dict[str, Objective]:
    """Those that the config gives a weight, and those whose examples they need."""
    regularizes = config.reg.name != "none" and config.uses("reg.weight")
    kinds = {
        "pretraining": (Pretraining, False),
        "denoising": (Denoising, config.uses("adversarial.weight")),
        "back_translation": (BackTranslation, regularizes),
        "adversarial": (EncoderAdversary, False),
        "agreement": (AGREEMENTS[config.agreement.form], False),
    }
    return {
        name: kind(config, model, data)
        for name, (kind, is_needed) in kinds.items()
        if is_needed or config.uses(f"{name}.weight")
    }
