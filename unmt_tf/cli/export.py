"""Writes a model in a form that runs without this package.

python -m unmt_tf.export --format savedmodel --output DIR
python -m unmt_tf.export --format ctranslate2 --quantization int8 --output DIR
"""

from absl import flags

from data_prep.common.errors import UserError
from unmt_tf.api.exporting import export_ctranslate2, export_saved_model
from unmt_tf.cli.shared_flags import define_model_flag, path_of


def define_flags(values: flags.FlagValues) -> None:
    define_model_flag(values)
    text = "savedmodel or ctranslate2. Default: savedmodel."
    flags.DEFINE_enum("format", "savedmodel", ["savedmodel", "ctranslate2"], text, values)
    text = "float32, or int8 for CTranslate2. Default: float32."
    flags.DEFINE_enum("quantization", "float32", ["float32", "int8"], text, values)
    flags.DEFINE_string("output", None, "A new or empty folder.", values)


def run(values: flags.FlagValues) -> None:
    output = path_of(values.output)
    if not output or output.is_file() or any(output.glob("*")):
        raise UserError("export needs a new or empty folder: name one with --output")
    if values.format == "ctranslate2":
        export_ctranslate2(values.model, output, values.quantization)
    elif values.quantization == "float32":
        export_saved_model(values.model, output)
    else:
        raise UserError("a SavedModel is float32: give --format ctranslate2 for int8")
    print(output)
