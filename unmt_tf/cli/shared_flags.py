"""The flags that several commands take."""

from pathlib import Path
from typing import Any

from absl import flags

from data_prep.common.lines import Encoding
from data_prep.corpora import BUILT_IN
from data_prep.corpora.formats import FORMS
from unmt_tf.config.files import choices
from unmt_tf.config.regularizers import register_if_file
from unmt_tf.config.request import AUTO, DEFAULT_RECIPE, SIZES, Request
from unmt_tf.config.schema import MAX_BEAM

_KEY_OF_FLAG = {
    "pair": "pair",
    "seed": "seed",
    "minutes": "train.minutes",
    "init": "train.init",
    "corpus": "data.corpus",
    "mirror": "data.mirror",
    "mono": "data.mono",
    "mono_format": "data.mono_format",
    "dev": "data.dev",
    "test": "data.test",
    "dictionary": "data.dictionary",
    "parallel": "data.parallel",
    "via": "data.via",
    "encoder": "data.encoder",
    "vectors": "data.vectors",
    "pretrained": "data.pretrained",
    "encoding": "data.encoding",
    "encoding_errors": "data.encoding_errors",
}


def path_of(flag: str | None) -> Path | None:
    """Returns the path that a flag gives, with `~` expanded, or None if it is empty."""
    return Path(flag).expanduser() if flag else None


def define_model_flag(values: flags.FlagValues) -> None:
    text = "A run folder or a model folder. Default: the latest run started from here."
    flags.DEFINE_string("model", None, text, values)


def define_encoding_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_string(
        "encoding", "utf-8", "The encoding of your text files. Default: utf-8.", values
    )
    text = "With replace, bytes that are invalid in that encoding are replaced. Default: strict."
    flags.DEFINE_enum("encoding_errors", "strict", ["strict", "replace"], text, values)


def define_data_flags(values: flags.FlagValues) -> None:
    """Defines the flags that the runs of a table have in common: the text, `--size` and `--set`."""
    for name, text in [
        ("pair", "Two language labels, in either order. Default: de-en."),
        ("size", f"{' or '.join(SIZES)}. Default: small, or paper with --corpus wmt."),
        ("corpus", f"{', '.join(BUILT_IN)}. Default: demo."),
        ("mirror", "A folder or URL that holds a copy of the built-in corpus."),
    ]:
        flags.DEFINE_string(name, None, text, values)
    for name, text in [
        ("mono", "LANGUAGE=FILE, a folder or a quoted glob: your own text, instead of --corpus."),
        ("mono_format", f"[LANGUAGE=]FORMAT: {FORMS}. Default: by each file's name."),
        ("dev", "LANGUAGE=FILE: parallel text to validate on. Optional."),
        ("test", "LANGUAGE=FILE: parallel text for the final scores. Optional."),
        ("set", "KEY=VALUE: overrides a config key, as in train.steps=100."),
    ]:
        flags.DEFINE_multi_string(name, [], text, values)
    define_encoding_flags(values)


def define_config_flags(values: flags.FlagValues) -> None:
    """Defines the flags that describe a run, which `request_from` reads."""
    for name, text in [
        ("reg", f"The regularizer: {', '.join(choices('reg'))}, or FILE.py:CLASS. Default: bow."),
        (
            "recipe",
            f"The method: {', '.join(choices('recipe'))}, or a YAML file. Default: {AUTO}, which "
            "chooses one for your text.",
        ),
        (
            "init",
            "A run or model folder to continue from. Without --mono, it learns corrections.",
        ),
        ("dictionary", "Words and their translations: CSV or TSV with a header, or two columns."),
        ("via", "The label of a relative of the small language, which --parallel is in."),
        ("encoder", "A multilingual BERT or XLM-R for the lexicon: a folder or a Hub name."),
        ("pretrained", "XLM, MASS or XLM-R weights: a .pth file, a folder or a Hub name."),
    ]:
        flags.DEFINE_string(name, None, text, values)
    text = "Parallel text to train on: a TMX, XLIFF, CSV or TSV file, or LANGUAGE=FILE. Optional."
    flags.DEFINE_multi_string("parallel", [], text, values)
    text = "LANGUAGE=FILE: a .vec file that initializes the embeddings. Optional."
    flags.DEFINE_multi_string("vectors", [], text, values)
    text = "The seed of the weights, batches and noise. Default: 1."
    flags.DEFINE_integer("seed", None, text, 0, None, values)
    text = "Fits the number of steps to this time on this machine, preparation included."
    flags.DEFINE_float("minutes", None, text, 0, None, values)
    define_data_flags(values)


def request_from(values: flags.FlagValues) -> Request:
    """Returns the request that the parsed flags make. Flags left at their default are absent."""
    given: dict[str, Any] = {name: values[name].value for name in values if values[name].present}
    return Request(
        recipe=given.get("recipe", DEFAULT_RECIPE),
        size=values.size,
        reg=register_if_file(values.reg) if isinstance(given.get("reg"), str) else None,
        values={key: given[flag] for flag, key in _KEY_OF_FLAG.items() if flag in given},
        assignments=values.set,
    )


def define_translation_flags(values: flags.FlagValues) -> None:
    """Defines the flags of the commands that translate with a saved model."""
    define_model_flag(values)
    flags.DEFINE_string("to", None, "The language to translate into.", values)
    text = "The width of beam search; 1 is greedy. Default: the model's search.beam."
    flags.DEFINE_integer("beam", None, text, 1, MAX_BEAM, values)
    define_encoding_flags(values)


def encoding_from(values: flags.FlagValues) -> Encoding:
    return Encoding(values.encoding, values.encoding_errors)
