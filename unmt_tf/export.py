"""Writes a model in a form that runs without this package.

python -m unmt_tf.export --format savedmodel --output DIR
python -m unmt_tf.export --format ctranslate2 --quantization int8 --output DIR
"""

from absl import flags

from data_prep.errors import UserError
from data_prep.extras import require_extra
from data_prep.files import written_aside
from data_prep.text.joint import is_joint
from data_prep.text.pipeline import TextPipeline
from unmt_tf.commands.options import define_model_flag, path_of
from unmt_tf.commands.shell import run_command, start_tensorflow
from unmt_tf.runs.models import find_translator


def _define(values: flags.FlagValues) -> None:
    define_model_flag(values)
    text = "savedmodel or ctranslate2. Default: savedmodel."
    flags.DEFINE_enum("format", "savedmodel", ["savedmodel", "ctranslate2"], text, values)
    text = "float32, or int8 for CTranslate2. Default: float32."
    flags.DEFINE_enum("quantization", "float32", ["float32", "int8"], text, values)
    flags.DEFINE_string("output", None, "A new or empty folder.", values)


def _export(values: flags.FlagValues) -> None:
    target = path_of(values.output)
    if not target or target.is_file() or any(target.glob("*")):
        raise UserError("export needs a new or empty folder: name one with --output")
    model, is_graph = find_translator(values.model), values.format == "savedmodel"
    if not is_graph:
        require_extra("ctranslate2", "--format ctranslate2")
    elif values.quantization != "float32":
        raise UserError("a SavedModel is float32: give --format ctranslate2 for int8")
    elif is_joint(model) or TextPipeline.load(model).tokenizer != "plain":
        raise UserError(
            f"{model} has Moses rules or one of the papers' vocabularies, and a SavedModel holds "
            "only the default text pipeline: give --format ctranslate2"
        )
    start_tensorflow()
    with written_aside(target.resolve()) as aside:
        if is_graph:
            from unmt_tf.deploy.saved_model import write_saved_model

            write_saved_model(model, aside)
        else:
            from unmt_tf.deploy.ctranslate import write_ctranslate

            write_ctranslate(model, aside, values.quantization)
    print(target)


if __name__ == "__main__":
    run_command(__doc__, _define, _export)
