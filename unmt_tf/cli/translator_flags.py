"""The flags that `translate` and `serve` share."""

from absl import flags

from data_prep.common.lines import Encoding
from unmt_tf.api.translation import TranslatorOptions
from unmt_tf.cli.shared_flags import encoding_from, path_of
from unmt_tf.storage.exports import DEVICES


def define_translator_flags(values: flags.FlagValues) -> None:
    """Defines the glossary, memory and device flags. `--model` must already be defined."""
    values["model"].help = "A CTranslate2 export, a run or a model folder. Default: the latest run."
    define_glossary_and_memory_flags(values)
    text = "Where a CTranslate2 export runs. Default: cpu."
    flags.DEFINE_enum("device", None, DEVICES, text, values)


def define_glossary_and_memory_flags(values: flags.FlagValues) -> None:
    """Defines the flags for the user's own translations, which `export` has too."""
    text = (
        "Your terms and their translations: CSV or TSV whose header names the languages, or "
        "`source target` lines. A term without a translation is left as it is."
    )
    flags.DEFINE_string("glossary", None, text, values)
    text = "The encoding of the glossary. Default: utf-8."
    flags.DEFINE_string("glossary_encoding", "utf-8", text, values)
    text = (
        "Your translated sentences, which are used as they are: TMX, XLIFF, or CSV or TSV in "
        "UTF-8 whose header names the languages."
    )
    flags.DEFINE_string("memory", None, text, values)


def glossary_encoding_from(values: flags.FlagValues) -> Encoding:
    """Returns the value of `--glossary_encoding`."""
    return Encoding(values.glossary_encoding, flag="--glossary_encoding")


def translator_options(values: flags.FlagValues) -> TranslatorOptions:
    """Returns the values of the model, beam, glossary, memory, device and encoding flags."""
    return TranslatorOptions(
        model=values.model,
        beam=values.beam,
        glossary=path_of(values.glossary),
        device=values.device,
        encoding=encoding_from(values),
        glossary_encoding=glossary_encoding_from(values),
        memory=path_of(values.memory),
        is_encoding_given=bool(values["encoding"].present),
    )
