"""The flags that `translate` and `serve` share."""

from absl import flags

from unmt_tf.api.translation import TranslatorOptions
from unmt_tf.cli.shared_flags import encoding_from, path_of
from unmt_tf.storage.exports import DEVICES


def define_translator_flags(values: flags.FlagValues) -> None:
    """After those of the model, the beam and the encoding."""
    values["model"].help = "A CTranslate2 export, a run or a model folder. Default: the latest run."
    text = "Your terms: `source target` a line, or CSV or TSV. A term alone is kept as it is."
    flags.DEFINE_string("glossary", None, text, values)
    text = "For a CTranslate2 export. Default: cpu."
    flags.DEFINE_enum("device", None, DEVICES, text, values)


def translator_options(values: flags.FlagValues) -> TranslatorOptions:
    return TranslatorOptions(
        values.model, values.beam, path_of(values.glossary), values.device, encoding_from(values)
    )
