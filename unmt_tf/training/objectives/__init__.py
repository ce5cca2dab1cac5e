"""The objectives. Each gives one or more terms of the loss, which `step.py` adds up as in Eq. 6.

`BackTranslation` gives both L_bt and L_reg, since they use the same sentence pairs.
"""

from data_prep.stages.prepared import Prepared
from unmt_tf.config.regularizers import NO_REGULARIZER
from unmt_tf.config.schema import Config
from unmt_tf.model.transformer import Transformer
from unmt_tf.training.data.cached_pairs import CachedPairs, SourceCache
from unmt_tf.training.data.pairs import LexiconPairs, LivePairs, Pairs
from unmt_tf.training.objectives.adversarial import EncoderAdversary
from unmt_tf.training.objectives.agreement import AGREEMENTS
from unmt_tf.training.objectives.back_translation import BackTranslation
from unmt_tf.training.objectives.base import AnyObjective
from unmt_tf.training.objectives.denoising import Denoising
from unmt_tf.training.objectives.parallel import Parallel
from unmt_tf.training.objectives.pretraining import Pretraining


def build_objectives(
    config: Config, model: Transformer, data: Prepared, cache: SourceCache | None = None
) -> dict[str, AnyObjective]:
    """Returns the objectives that have a weight in the config, and those that they need, by name.

    `cache` is where back-translations may be stored. Without it, they are made inside the step.
    """
    objectives: dict[str, AnyObjective] = {}
    regularizes = config.reg.name != NO_REGULARIZER and config.uses("reg.weight")
    if config.uses("pretraining.weight"):
        objectives["pretraining"] = Pretraining(config, model, data)
    if config.uses("denoising.weight") or config.uses("adversarial.weight"):
        objectives["denoising"] = Denoising(config, model, data)
    if config.is_supervised:
        objectives["parallel"] = Parallel(config, model, data)
    if config.uses("back_translation.weight") or regularizes:
        pairs = _build_pairs(config, model, data, cache)
        objectives["back_translation"] = BackTranslation(config, model, data, pairs)
    if config.uses("adversarial.weight"):
        objectives["adversarial"] = EncoderAdversary(config, model)
    if config.uses("agreement.weight"):
        objectives["agreement"] = AGREEMENTS[config.agreement.form](config, model, data)
    return objectives


def _build_pairs(
    config: Config, model: Transformer, data: Prepared, cache: SourceCache | None
) -> Pairs:
    """Returns the source of synthetic pairs that `back_translation.mode` asks for."""
    if config.back_translation.word_by_word == 1:
        return LexiconPairs(config, data)
    if config.back_translation.mode == "live" or cache is None:
        return LivePairs(config, data, model)
    return CachedPairs(config, data, model, cache)
