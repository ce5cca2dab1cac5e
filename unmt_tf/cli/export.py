"""Writes a model in a form that runs without this package, and prints its folder.

python -m unmt_tf.export --output DIR                      # for CTranslate2
python -m unmt_tf.export --quantization int8 --output DIR  # smaller and faster
python -m unmt_tf.export --format savedmodel --output DIR  # for TensorFlow; plain sentences only
python -m unmt_tf.export --memory FILE --glossary FILE     # with your own translations
"""

from absl import flags

from data_prep.common.errors import UserError
from unmt_tf.api.exporting import default_export_folder, export_ctranslate2, export_saved_model
from unmt_tf.cli.output_flags import define_output_flags
from unmt_tf.cli.shared_flags import define_model_flag, path_of
from unmt_tf.cli.translator_flags import define_glossary_and_memory_flags, glossary_encoding_from


def define_flags(values: flags.FlagValues) -> None:
    """Defines the flags of `export`."""
    define_model_flag(values)
    text = "A SavedModel keeps no layout or markup. Default: ctranslate2."
    flags.DEFINE_enum("format", "ctranslate2", ["ctranslate2", "savedmodel"], text, values)
    text = "The type of the weights. Only CTranslate2 has int8. Default: float32."
    flags.DEFINE_enum("quantization", "float32", ["float32", "int8"], text, values)
    text = "A new or empty folder, or an earlier export. Default: exports/RUN-FORMAT."
    define_output_flags(values, text)
    values["overwrite"].help = "Replace an earlier export even if you have edited its files."
    define_glossary_and_memory_flags(values)
    values["glossary"].help = "Terms for the export to hold: CSV or TSV that names the languages."
    values["memory"].help += " Whoever gets the export can read them."


def run(values: flags.FlagValues) -> None:
    """Exports the model and prints the export's folder."""
    if values.format == "savedmodel" and values.quantization != "float32":
        raise UserError("a SavedModel cannot be quantized: use --format ctranslate2 for int8")
    if values.format == "savedmodel" and (values.memory or values.glossary):
        raise UserError("a SavedModel cannot hold a memory or a glossary: use --format ctranslate2")
    output = path_of(values.output) or default_export_folder(values.model, values.format)
    if values.format == "ctranslate2":
        export_ctranslate2(
            values.model,
            output,
            values.quantization,
            values.overwrite,
            memory=path_of(values.memory),
            glossary=path_of(values.glossary),
            glossary_encoding=glossary_encoding_from(values),
        )
    else:
        export_saved_model(values.model, output, values.overwrite)
    print(output)
