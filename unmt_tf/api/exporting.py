"""Writes a model in a form that runs without this package."""

import os
from pathlib import Path

from data_prep.common.errors import UserError, require_extra
from data_prep.common.files import written_atomically
from data_prep.vocabulary.joint_codec import is_joint
from data_prep.vocabulary.pipeline import TextPipeline
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage.models import find_translator


def export_saved_model(folder: str | os.PathLike[str] | None, output: Path) -> None:
    model = find_translator(folder)
    if is_joint(model) or TextPipeline.load(model).tokenizer != "plain":
        raise UserError(
            f"{model} has Moses rules, the prose tokenizer or one of the papers' vocabularies, "
            "and a SavedModel holds only the default text pipeline: give --format ctranslate2"
        )
    start_tensorflow()
    from unmt_tf.exports.saved_model.writer import write_saved_model

    with written_atomically(output.resolve()) as aside:
        write_saved_model(model, aside)


def export_ctranslate2(
    folder: str | os.PathLike[str] | None, output: Path, quantization: str = "float32"
) -> None:
    model = find_translator(folder)
    require_extra("ctranslate2", "--format ctranslate2")
    start_tensorflow()
    from unmt_tf.exports.ctranslate import write_ctranslate

    with written_atomically(output.resolve()) as aside:
        write_ctranslate(model, aside, quantization)
