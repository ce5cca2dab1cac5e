"""Writes a model in a form that runs without this package."""

import os
from pathlib import Path

from data_prep.common.errors import UserError
from data_prep.common.lines import ONLY_UTF8, Encoding
from data_prep.vocabulary.joint_codec import is_joint
from data_prep.vocabulary.pipeline import TextPipeline
from data_prep.vocabulary.pipeline_files import saved_languages
from unmt_tf.model.startup import start_tensorflow
from unmt_tf.storage.models import find_translator
from unmt_tf.storage.outputs import OutputFolder
from unmt_tf.storage.runs import BEST, LAST, latest_run
from unmt_tf.translation.markup.glossary import load_two_way_glossary
from unmt_tf.translation.markup.memory import NO_MEMORY, read_memory
from unmt_tf.translation.presets import Presets


def default_export_folder(folder: str | os.PathLike[str] | None, format: str) -> Path:
    """Returns `exports/NAME-FORMAT`, where NAME is that of the model's run or of its own folder."""
    model = (Path(folder).expanduser() if folder else latest_run()).resolve()
    name = model.parent.name if model.name in (BEST, LAST) else model.name
    return Path("exports", f"{name}-{format}")


def export_ctranslate2(
    folder: str | os.PathLike[str] | None,
    output: Path,
    quantization: str = "float32",
    overwrite: bool = False,
    *,
    memory: Path | None = None,
    glossary: Path | None = None,
    glossary_encoding: Encoding = ONLY_UTF8,
) -> None:
    """Exports a model for CTranslate2, with a script that needs no TensorFlow.

    Args:
        folder: A run or a model folder, or None for the latest run.
        output: A new or empty folder, or an earlier export.
        quantization: The type of the weights, "float32" or "int8".
        overwrite: Whether to replace files of an earlier export that have been edited.
        memory: A file of sentence pairs for the export to hold.
        glossary: A file of terms for the export to hold, whose header names the languages.
        glossary_encoding: The encoding of that file.
    """
    export = OutputFolder(output, overwrite=overwrite)
    model = find_translator(folder)
    languages = saved_languages(model)
    presets = Presets(
        read_memory(memory, languages) if memory else NO_MEMORY,
        load_two_way_glossary(glossary, languages, glossary_encoding),
    )
    start_tensorflow()
    from unmt_tf.exports.ctranslate import write_ctranslate

    with export.written() as temporary:
        write_ctranslate(model, temporary, quantization, presets)


def export_saved_model(
    folder: str | os.PathLike[str] | None, output: Path, overwrite: bool = False
) -> None:
    """Exports a model as a TensorFlow SavedModel. The arguments are `export_ctranslate2`'s."""
    export = OutputFolder(output, overwrite=overwrite)
    model = find_translator(folder)
    if is_joint(model) or TextPipeline.load(model).tokenizer != "plain":
        raise UserError(
            f"{model} uses Moses rules, the prose tokenizer or a vocabulary that both languages "
            "share, which a SavedModel cannot hold: use --format ctranslate2"
        )
    start_tensorflow()
    from unmt_tf.exports.saved_model.writer import write_saved_model

    with export.written() as temporary:
        write_saved_model(model, temporary)
