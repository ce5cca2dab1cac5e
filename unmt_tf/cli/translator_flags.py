"""The flags that `translate` and `serve` share."""

from absl import flags

from unmt_tf.api.translation import TranslatorOptions
from unmt_tf.cli.shared_flags import encoding_from, path_of
from unmt_tf.storage.exports import DEVICES


def define_translator_flags(values: flags.FlagValues) -> None:
    """Defines `--glossary` and `--device`. `--model` must already be defined."""
    values["model"].help = "A CTranslate2 export, a run or a model folder. Default: the latest run."
    text = (
        "A file of terms and the translations that they must get: one `source target` pair per "
        "line, or CSV or TSV. A term without a translation is left as it is."
    )
    flags.DEFINE_string("glossary", None, text, values)
    text = "Where a CTranslate2 export runs: cpu or cuda. Default: cpu."
    flags.DEFINE_enum("device", None, DEVICES, text, values)


def translator_options(values: flags.FlagValues) -> TranslatorOptions:
    """Returns the values of the model, beam, glossary, device and encoding flags."""
    return TranslatorOptions(
        values.model, values.beam, path_of(values.glossary), values.device, encoding_from(values)
    )
